// Cuts a template into text and the tokens of its tags, and applies white space control.
import { parseInteger } from '../python/numbers.ts';
import { SPACE, strip } from '../python/text.ts';
import { SourceError } from '../source.ts';
import { float, type Value } from '../values.ts';
import { keyOf, type Syntax } from './syntax.ts';

export interface Token {
  readonly kind: 'text' | 'print' | 'tag' | 'close' | 'name' | 'operator' | 'string' | 'number' | 'end';
  readonly text: string;
  readonly line: number;
  readonly value?: Value;
}

const BLANK = `[${SPACE}]*`;
const BLANKS = new RegExp(BLANK, 'y');
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const ASCII_NAME = /[a-zA-Z_]\w*(?![\w\x80-\uffff])/y;
const STRING = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy;
const OPERATOR = /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y;
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|.)/gs;
const SIMPLE_ESCAPES = new Map(
  Object.entries({
    '\n': '',
    '\\': '\\',
    "'": "'",
    '"': '"',
    a: '\x07',
    b: '\b',
    f: '\f',
    n: '\n',
    r: '\r',
    t: '\t',
    v: '\v',
  }),
);

type Patterns = ReturnType<typeof patternsFor>;
const knownPatterns = new Map<string, Patterns>();

function patternsFor(syntax: Syntax) {
  const literally = (text: string) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  const closing = (mark: string) =>
    `\\+${literally(mark)}|-${literally(mark)}${BLANK}|${literally(mark)}${syntax.trim_blocks ? '\\n?' : ''}`;
  const [blockStart, blockEnd, printEnd] = [
    syntax.block_start_string,
    syntax.block_end_string,
    syntax.variable_end_string,
  ].map(literally);
  const openers = [
    ['tag', '', syntax.block_start_string],
    ['print', '', syntax.variable_start_string],
    ['comment', '', syntax.comment_start_string],
    ['lineTag', '(?<![^\\n])[ \\t\\v]*', syntax.line_statement_prefix],
    ['lineComment', '(?<![^\\S\\n])[^\\S\\n]*', syntax.line_comment_prefix],
  ] as const;
  const alternatives = openers
    .filter(([, , mark]) => mark !== '')
    .sort((a, b) => b[2].length - a[2].length)
    .map(([kind, before, mark]) => `(?<${kind}>${before}${literally(mark)})`);
  return {
    open: new RegExp(`(?:${alternatives.join('|')})(?<sign>[-+]?)`, 'g'),
    raw: new RegExp(`\\s*raw\\s*(?:-${blockEnd}${BLANK}|${blockEnd})`, 'y'),
    rawEnd: new RegExp(`${blockStart}([-+]?)\\s*endraw\\s*(?:${closing(syntax.block_end_string)})`, 'g'),
    comment: new RegExp(closing(syntax.comment_end_string), 'g'),
    lineComment: /[^\n]*/y,
    tag: new RegExp(closing(syntax.block_end_string), 'y'),
    print: new RegExp(`-${printEnd}${BLANK}|${printEnd}`, 'y'),
    lineTag: /\s*(?:\n|$)/y,
  };
}

export function tokenize(source: string, file: string, syntax: Syntax): Token[] {
  const key = keyOf(syntax);
  if (!knownPatterns.has(key)) knownPatterns.set(key, patternsFor(syntax));
  let text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (!syntax.keep_trailing_newline && text.endsWith('\n')) text = text.slice(0, -1);
  return new Lexer(text, file, syntax, knownPatterns.get(key)!).tokens();
}

class Lexer {
  readonly #tokens: Token[] = [];
  #at = 0;
  #line = 1;
  #nextNewline: number;

  constructor(
    private readonly source: string,
    private readonly file: string,
    private readonly syntax: Syntax,
    private readonly patterns: Patterns,
  ) {
    this.#nextNewline = source.indexOf('\n');
  }

  tokens(): Token[] {
    const { patterns } = this;
    for (let open = this.#find(patterns.open); open; open = this.#find(patterns.open)) {
      const { tag, print, comment, lineTag, sign } = open.groups!;
      this.#text(open.index, sign, print === undefined);
      this.#at = open.index;
      const line = this.#currentLine();
      this.#at += open[0].length;
      if (print) this.#tag('print', patterns.print, line);
      else if (lineTag) this.#tag('tag', patterns.lineTag, line);
      else if (comment) this.#comment(line);
      else if (!tag) this.#take(patterns.lineComment);
      else if (this.#take(patterns.raw)) this.#raw(line);
      else this.#tag('tag', patterns.tag, line);
    }
    this.#text(this.source.length, '', false);
    this.#at = this.source.length;
    this.#add('end', '');
    return this.#tokens;
  }

  #currentLine(): number {
    for (; this.#nextNewline >= 0 && this.#nextNewline < this.#at; this.#line++) {
      this.#nextNewline = this.source.indexOf('\n', this.#nextNewline + 1);
    }
    return this.#line;
  }

  #fail(reason: string, line = this.#currentLine()): never {
    throw new SourceError('jinja', reason, { file: this.file, line });
  }

  #find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.source);
  }

  #take(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    const isFound = pattern.test(this.source);
    if (isFound) this.#at = pattern.lastIndex;
    return isFound;
  }

  #add(kind: Token['kind'], text: string, value?: Value, line = this.#currentLine()): void {
    this.#tokens.push({ kind, text, line, value });
  }

  #withNewlines(text: string): string {
    return this.syntax.newline_sequence === '\n' ? text : text.replaceAll('\n', this.syntax.newline_sequence);
  }

  /** The text from here up to a tag that opens with this sign. */
  #text(end: number, sign: string | undefined, mayUnindent: boolean): void {
    let text = this.source.slice(this.#at, end);
    if (sign === '-') {
      text = strip(text, 'right');
    } else if (sign !== '+' && mayUnindent && this.syntax.lstrip_blocks) {
      const lineStart = text.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || this.#at === 0 || this.source[this.#at - 1] === '\n';
      if (startsLine && strip(text.slice(lineStart)) === '') text = text.slice(0, lineStart);
    }
    if (text !== '') this.#add('text', this.#withNewlines(text));
  }

  #comment(line: number): void {
    if (!this.#take(this.patterns.comment)) this.#fail('a comment is never closed', line);
  }

  #raw(line: number): void {
    const end = this.#find(this.patterns.rawEnd) ?? this.#fail("'raw' is never closed with 'endraw'", line);
    this.#text(end.index, end[1], true);
    this.#at = end.index + end[0].length;
  }

  #tag(kind: 'tag' | 'print', closer: RegExp, line: number): void {
    this.#add(kind, '', undefined, line);
    const expected: string[] = [];
    for (;;) {
      const start = this.#at;
      const here = this.#currentLine();
      if (expected.length === 0 && this.#take(closer)) return this.#add('close', '', undefined, here);
      if (start >= this.source.length) this.#fail('a tag is never closed', line);
      const code = this.source.charCodeAt(start);
      if ((code <= 32 || code > 127) && this.#take(BLANKS) && this.#at > start) continue;
      const tokenKind = this.#word();
      const text = this.source.slice(start, this.#at);
      if (tokenKind === 'operator') this.#balance(text, expected);
      this.#add(
        tokenKind,
        text,
        tokenKind === 'string' || tokenKind === 'number' ? this.#literal(text) : undefined,
        here,
      );
    }
  }

  #word(): Token['kind'] {
    if (this.#take(ASCII_NAME)) return 'name';
    if (this.#take(OPERATOR)) return 'operator';
    if (this.#take(STRING)) return 'string';
    if (this.#take(FLOAT) || this.#take(INTEGER)) return 'number';
    if (this.#take(/[\p{XID_Start}_]\p{XID_Continue}*/uy)) return 'name';
    const character = this.source[this.#at]!;
    return this.#fail(`'"`.includes(character) ? 'a quoted text is never closed' : `unexpected '${character}'`);
  }

  #balance(operator: string, expected: string[]): void {
    const opened = '([{'.indexOf(operator);
    if (opened >= 0) expected.push(')]}'[opened]!);
    else if (')]}'.includes(operator)) {
      const wanted = expected.pop();
      if (wanted !== operator) this.#fail(`unexpected '${operator}'${wanted ? `; expected '${wanted}'` : ''}`);
    }
  }

  #literal(text: string): Value {
    if (text[0] !== '"' && text[0] !== "'") {
      if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
      if (/^[\d_]+[.eE]/.test(text)) return float(Number(text.replaceAll('_', '')));
      return parseInteger(text, /^\d+$/.test(text) ? 10 : 0) ?? this.#fail('a number is too long');
    }
    return this.#withNewlines(text.slice(1, -1)).replace(ESCAPE, (whole, escape: string) => {
      if (/^[0-7]/.test(escape)) return String.fromCodePoint(parseInt(escape, 8));
      if (!/^[xuUN]/.test(escape)) return SIMPLE_ESCAPES.get(escape) ?? whole;
      const code = parseInt(escape.slice(1), 16);
      return code <= 0x10ffff
        ? String.fromCodePoint(code)
        : this.#fail(`the escape '\\${escape[0]}' is incomplete or not supported`);
    });
  }
}
