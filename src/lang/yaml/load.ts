// Reads YAML as Salt's loader does. That is libyaml's dialect of YAML 1.1, which ignores indentation inside brackets
// and quotes. Templates' output depends on it, and the JavaScript libraries, which follow YAML 1.2, refuse it.
import type { SourceText } from '../source.ts';
import { MAX_WRITTEN_DIGITS, type Value } from '../values.ts';
import { Cursor } from './cursor.ts';
import { recordLines } from './locations.ts';
import { type Key, MappingBuilder, MERGE } from './mapping.ts';
import { readBlock, readPlain, readQuoted } from './scalars.ts';
import { CORE_PREFIX, isOverlongInteger, resolvePlain, TAGS } from './types.ts';

export const MAX_DEPTH = 200;
/** How much longer a document would be with every alias written out. */
export const MAX_ALIAS_CHARACTERS = 10_000_000;

/** One document. An empty one is None. An alias gives the very value of its anchor, not a copy. */
export function loadYaml(source: SourceText, maxAliasCharacters = MAX_ALIAS_CHARACTERS): Value {
  return new Reader(new Cursor(source), maxAliasCharacters).document();
}

/** A node's anchor and tag, with the reader's measures at its start. */
interface Properties {
  anchor?: string | undefined;
  tag?: string | undefined;
  readonly line: number;
  readonly start: number;
  readonly outerDeepest: number;
}

interface Anchored {
  readonly value: Value;
  readonly characters: number;
  readonly height: number;
}

const ANCHOR = /[&*]([\w-]+)(?=[\s?:,\]}%@`]|$)/y;
const TAG = /!<([^\s>]+)>|(![\w-]*!|!)([\w\-;/?:@&=+$.%!~*'()]*)(?=[\s,]|$)/y;
const DIRECTIVE = /%(?:YAML[ \t]+1\.[12]|TAG[ \t]+(!(?:[\w-]*!)?)[ \t]+(\S+))(?=\s)/y;
const UNEXPECTED_COLON = "a ': ' is not allowed here; quote text that holds one, and check the indentation";

class Reader {
  /** Undefined while the anchor's node is being read. */
  readonly #anchors = new Map<string, Anchored | undefined>();
  readonly #handles = new Map([
    ['!', '!'],
    ['!!', CORE_PREFIX],
  ]);
  #aliasCharacters = 0;
  #depth = 0;
  #deepest = 0;

  constructor(
    private readonly cursor: Cursor,
    private readonly maxAliasCharacters: number,
  ) {}

  document(): Value {
    const cursor: Cursor = this.cursor;
    cursor.skipSpace();
    while (cursor.peek() === '%' && cursor.column === 0) {
      const [, handle, prefix] =
        cursor.match(DIRECTIVE) ?? cursor.fail("a line that starts with '%' must be a YAML directive");
      if (handle && prefix) this.#handles.set(handle, prefix);
      cursor.skipSpace();
    }
    if (cursor.atMarker('---')) cursor.take(3);
    const value = this.#blockNode(-1, false, false);
    for (cursor.skipSpace(); cursor.atMarker('...'); cursor.skipSpace()) cursor.take(3);
    if (cursor.atMarker('---')) cursor.fail('a second document starts here, and only one is allowed');
    if (cursor.peek() !== '') this.#failAfterNode();
    return value;
  }

  /**
   * `isCompact` allows a collection to start on the current line, as after `- `.
   * `isMappingPart` allows a list whose dashes are level with the keys of its mapping.
   */
  #blockNode(parentIndent: number, isCompact: boolean, isMappingPart: boolean): Value {
    const { cursor } = this;
    // Properties on lines of their own belong to the node; those on the line of a first key belong to that key.
    let outer: Properties | undefined;
    for (;;) {
      cursor.skipSpace();
      const { column, line, startsLine } = cursor;
      const first = cursor.peek();
      const isItem = first === '-' && cursor.isBlank(1);
      const mayBeLevel = isItem ? isMappingPart : first === '|' || first === '>';
      const isOutside = startsLine && (column < parentIndent || (column === parentIndent && !mayBeLevel));
      if (isOutside || cursor.atDocumentEnd()) return this.#scalar('', true, outer);
      const mayOpen = startsLine || (isCompact && !outer);
      if (isItem && !mayOpen)
        cursor.fail("a list cannot start on the line of its key; quote text that starts with '- '");
      if (isItem) return this.#finish(this.#blockList(column), outer);
      if (mayOpen && cursor.atIndicator('?')) return this.#finish(this.#blockMapping(column), outer);

      const own = this.#properties(false);
      if (own && cursor.line > line) {
        outer = this.#combine(outer, own);
      } else if (cursor.peek() === '|' || cursor.peek() === '>') {
        return this.#scalar(readBlock(cursor, parentIndent), false, this.#combine(outer, own));
      } else if (mayOpen && outer && this.#isKeyAhead(own)) {
        return this.#finish(this.#blockMapping(column, this.#inlineNode(column, false, own)), outer);
      } else {
        const node = this.#inlineNode(parentIndent, false, this.#combine(outer, own));
        return mayOpen && this.#atColon(line) ? this.#blockMapping(column, node) : asValue(node);
      }
    }
  }

  /** Looks ahead without reading, for the rare case in which it decides whose the properties are. */
  #isKeyAhead(own: Properties | undefined): boolean {
    const { cursor } = this;
    const { position, line, lineStart, contentLine } = cursor;
    const first = cursor.peek();
    if (first === '"' || first === "'") readQuoted(cursor, first);
    else if (first === '*') cursor.match(ANCHOR);
    else if (first === '[' || first === '{') return false;
    else if (!own || !cursor.atIndicator(':')) readPlain(cursor, Infinity, false);
    const isKey = this.#atColon(line);
    Object.assign(cursor, { position, line, lineStart, contentLine });
    return isKey;
  }

  /** Whether the node that began on `line` is followed, on that line, by the colon that makes it a key. */
  #atColon(line: number): boolean {
    const { cursor } = this;
    if (cursor.line !== line) return false;
    while (cursor.peek() === ' ' || cursor.peek() === '\t') cursor.position++;
    return cursor.atIndicator(':');
  }

  #blockList(indent: number): Value {
    const { cursor } = this;
    const items: Value[] = [];
    const lines: number[] = [];
    this.#descend();
    do {
      lines.push(cursor.line);
      cursor.take();
      items.push(this.#blockNode(indent, true, false));
    } while (this.#hasNextEntry(indent) && cursor.atIndicator('-'));
    this.#depth--;
    recordLines(items, cursor.source, lines);
    return items;
  }

  #blockMapping(indent: number, firstKey?: Key): Value {
    const { cursor } = this;
    const mapping = new MappingBuilder(cursor);
    this.#descend();
    let key = firstKey;
    do {
      const { line } = cursor;
      if (key === undefined && cursor.atIndicator('?')) {
        cursor.take();
        key = this.#blockNode(indent, true, true);
        const hasValue = this.#hasNextEntry(indent) && cursor.atIndicator(':');
        if (hasValue) cursor.take();
        mapping.add(key, hasValue ? this.#blockNode(indent, true, true) : null, line);
      } else {
        if (key === undefined) key = this.#blockKey(indent);
        cursor.take();
        mapping.add(key, this.#blockNode(indent, false, true), line);
      }
      key = undefined;
    } while (this.#hasNextEntry(indent));
    this.#depth--;
    return mapping.finish();
  }

  #blockKey(indent: number): Key {
    const { cursor } = this;
    const { line } = cursor;
    if (cursor.atIndicator('-')) cursor.fail('a list item stands among the keys of a mapping; check the indentation');
    const key = this.#inlineNode(indent, false, this.#properties(false));
    if (!this.#atColon(line)) cursor.fail("expected a key and ': ' here; check the colon and the indentation", line);
    return key;
  }

  #hasNextEntry(indent: number): boolean {
    const { cursor } = this;
    cursor.skipSpace();
    if (cursor.atDocumentEnd()) return false;
    if (!cursor.startsLine || cursor.column > indent) this.#failAfterNode();
    return cursor.column === indent;
  }

  #failAfterNode(): never {
    const cursor: Cursor = this.cursor;
    if (cursor.atIndicator(':')) cursor.fail(UNEXPECTED_COLON);
    if (!cursor.startsLine) cursor.fail('unexpected text after a complete value; quote the whole value');
    cursor.fail('this line does not belong to the mapping or list above it; check the indentation');
  }

  /** An alias, a scalar without `|` or `>`, or a collection in brackets. */
  #inlineNode(parentIndent: number, inFlow: boolean, properties: Properties | undefined): Key {
    const cursor: Cursor = this.cursor;
    const first = cursor.peek();
    if (first === '[') return this.#finish(this.#flowList(), properties);
    if (first === '{') return this.#finish(this.#flowMapping(), properties);
    if (first === '"' || first === "'") return this.#scalar(readQuoted(cursor, first), false, properties);
    if (first === '*' && !properties) return this.#alias();
    const isIndicator = '-?:'.includes(first) && (cursor.isBlank(1) || (inFlow && first !== '-'));
    if (isIndicator || ',]}&*!|>%@`'.includes(first) || cursor.atDocumentEnd()) {
      if (properties && (':,]}'.includes(first) || cursor.atDocumentEnd())) return this.#scalar('', true, properties);
      cursor.fail(first === ':' ? UNEXPECTED_COLON : `a value cannot start with '${first}' here; put it in quotes`);
    }
    const text = readPlain(cursor, parentIndent, inFlow);
    return text === '<<' && !properties ? MERGE : this.#scalar(text, true, properties);
  }

  #flowList(): Value {
    const { cursor } = this;
    const [items, lines]: [Value[], number[]] = [[], []];
    this.#flowEntries(']', (key, value, line) => {
      lines.push(line);
      if (value === undefined) return void items.push(asValue(key));
      const pair = new MappingBuilder(cursor);
      pair.add(key, value, line);
      items.push(pair.finish());
    });
    recordLines(items, cursor.source, lines);
    return items;
  }

  #flowMapping(): Value {
    const mapping = new MappingBuilder(this.cursor);
    this.#flowEntries('}', (key, value, line) => mapping.add(key, value ?? null, line));
    return mapping.finish();
  }

  #flowEntries(closer: string, add: (key: Key, value: Value | undefined, line: number) => void): void {
    const { cursor } = this;
    const firstLine = cursor.line;
    const next = (): string => {
      cursor.skipSpace(true);
      if (cursor.atDocumentEnd()) cursor.fail(`the bracket that opens here has no '${closer}'`, firstLine);
      return cursor.peek();
    };
    const node = (): Key => this.#inlineNode(-1, true, this.#properties(true));
    this.#descend();
    cursor.take();
    while (next() !== closer) {
      const { line } = cursor;
      const isExplicit = cursor.peek() === '?';
      if (isExplicit) cursor.take();
      const key = isExplicit && `:,${closer}`.includes(next()) ? null : node();
      let value: Value | undefined = isExplicit ? null : undefined;
      if (next() === ':' && (isExplicit || cursor.line === line)) {
        cursor.take();
        value = `,${closer}`.includes(next()) ? null : asValue(node());
      }
      add(key, value, line);
      if (next() === ',') cursor.take();
      else if (cursor.peek() !== closer)
        cursor.fail(`expected ',' or '${closer}' for the bracket of line ${cursor.source.origin(firstLine).line}`);
    }
    cursor.take();
    this.#depth--;
  }

  #descend(): void {
    this.#reach(++this.#depth);
  }

  #reach(depth: number): void {
    if (depth > MAX_DEPTH) this.cursor.fail(`values are nested more than ${MAX_DEPTH} deep`);
    if (depth > this.#deepest) this.#deepest = depth;
  }

  #alias(): Value {
    const cursor: Cursor = this.cursor;
    const name =
      cursor.match(ANCHOR)?.[1] ?? cursor.fail("'*' starts an alias; put text that starts with it in quotes");
    const anchored = this.#anchors.get(name);
    if (!anchored)
      cursor.fail(
        `the alias '${name}' ${this.#anchors.has(name) ? 'is inside its own anchor' : 'has no anchor before it'}`,
      );
    this.#reach(this.#depth + anchored.height);
    this.#aliasCharacters += anchored.characters;
    if (this.#aliasCharacters > this.maxAliasCharacters)
      cursor.fail(`aliases expand to more than ${this.maxAliasCharacters} characters`);
    return anchored.value;
  }

  /** Reads an anchor and a tag, and the space after them. Outside brackets it stops at the first new line. */
  #properties(inFlow: boolean): Properties | undefined {
    const cursor: Cursor = this.cursor;
    if (cursor.peek() !== '&' && cursor.peek() !== '!') return undefined;
    const { line, position } = cursor;
    const properties: Properties = { line, start: position + this.#aliasCharacters, outerDeepest: this.#deepest };
    this.#deepest = this.#depth;
    while (inFlow || cursor.line === line) {
      if (cursor.peek() === '&' && properties.anchor === undefined) {
        properties.anchor =
          cursor.match(ANCHOR)?.[1] ?? cursor.fail("'&' starts an anchor; put text that starts with it in quotes");
        if (this.#anchors.has(properties.anchor)) cursor.fail(`the anchor '${properties.anchor}' is defined twice`);
        this.#anchors.set(properties.anchor, undefined);
      } else if (cursor.peek() === '!' && properties.tag === undefined) {
        const [, whole, handle = '', suffix] =
          cursor.match(TAG) ?? cursor.fail("'!' starts a tag; put text that starts with it in quotes");
        properties.tag = whole ?? (this.#handles.get(handle) ?? handle) + suffix;
      } else break;
      cursor.skipSpace(inFlow);
    }
    return properties;
  }

  #combine(outer: Properties | undefined, inner: Properties | undefined): Properties | undefined {
    if (!outer || !inner) return outer ?? inner;
    if ((outer.anchor && inner.anchor) || (outer.tag && inner.tag))
      this.cursor.fail('a value has two anchors or two tags', inner.line);
    return { ...outer, anchor: outer.anchor ?? inner.anchor, tag: outer.tag ?? inner.tag };
  }

  #scalar(text: string, isPlain: boolean, properties: Properties | undefined): Value {
    const isResolved = properties?.tag === undefined ? isPlain : properties.tag === '!' && !(isPlain && text === '');
    if (isResolved && isOverlongInteger(text))
      this.cursor.fail(`a whole number has more than ${MAX_WRITTEN_DIGITS} digits; put text in quotes`);
    return this.#finish(isResolved ? resolvePlain(text) : text, properties);
  }

  #finish(node: Value, properties: Properties | undefined): Value {
    if (!properties) return node;
    const { anchor, tag, line, start, outerDeepest } = properties;
    const value = tag === undefined || tag === '!' ? node : this.#convert(node, tag, line);
    const characters = this.cursor.position + this.#aliasCharacters - start;
    if (anchor !== undefined) this.#anchors.set(anchor, { value, characters, height: this.#deepest - this.#depth });
    this.#deepest = Math.max(this.#deepest, outerDeepest);
    return value;
  }

  #convert(node: Value, tag: string, line: number): Value {
    const shown = tag.replace(CORE_PREFIX, '!!');
    const convert =
      TAGS.get(tag) ?? this.cursor.fail(`the tag '${shown}' is unknown; put text that starts with '!' in quotes`, line);
    const value = convert(node);
    return value === undefined ? this.cursor.fail(`the value does not fit its tag '${shown}'`, line) : value;
  }
}

function asValue(node: Key): Value {
  return node === MERGE ? '<<' : node;
}
