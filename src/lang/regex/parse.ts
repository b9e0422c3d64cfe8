// Reads a Python regular expression into a tree.
import { PyError } from '../values.ts';

/** Python's own values, since users pass them as numbers. */
export const RegexFlag = { IGNORECASE: 2, LOCALE: 4, MULTILINE: 8, DOTALL: 16, UNICODE: 32, VERBOSE: 64, ASCII: 256 };

export type Range = readonly [from: number, to: number];

export type Node =
  /** `categories` holds letters such as the `d` of `\d`. */
  | { kind: 'set'; isNegated: boolean; ranges: Range[]; categories: string[]; flags: number }
  | { kind: 'anchor'; symbol: string; flags: number }
  | { kind: 'sequence' | 'choice'; items: Node[] }
  | { kind: 'capture'; index: number; body: Node }
  | { kind: 'look'; operator: string; body: Node }
  | { kind: 'atomic'; body: Node }
  | { kind: 'repeat'; min: number; max: number; isLazy: boolean; body: Node }
  | { kind: 'reference'; index: number; flags: number };

export interface ParsedRegex {
  readonly root: Node;
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
}

const FLAG_LETTERS = new Map(Object.entries({ i: 2, L: 4, m: 8, s: 16, u: 32, x: 64, a: 256 }));
export const CONTROL_ESCAPES = new Map(Object.entries({ a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 }));
const MAX_DEPTH = 200;

export function regexError(reason: string): PyError {
  return new PyError('re.error', reason);
}

export function parseRegex(pattern: string, flags: number): ParsedRegex {
  return new Parser(pattern).parse(flags);
}

class Parser {
  #position = 0;
  #groupCount = 0;
  #depth = 0;
  readonly #names = new Map<string, number>();
  readonly #closed = new Set<number>();

  constructor(private readonly pattern: string) {}

  parse(given: number): ParsedRegex {
    // Before Python 3.11 these could stand anywhere, and older trees have them in the middle.
    let flags = given;
    for (const [, letters] of this.pattern.matchAll(/\\[^]|\[\^?\]?(?:\\[^]|[^\]\\])*\]|\(\?([aimsux]+)\)/g)) {
      flags |= flagsOf(letters ?? '');
    }
    const root = this.#choice(flags);
    if (this.#position < this.pattern.length) throw this.#error("')' closes no group");
    return { root, groupCount: this.#groupCount, groupNames: this.#names };
  }

  #error(reason: string): PyError {
    return regexError(`invalid regular expression '${this.pattern}': ${reason}, at position ${this.#position}`);
  }

  /** Consumes what a sticky expression matches here. */
  #take(expected: RegExp): RegExpExecArray | null {
    expected.lastIndex = this.#position;
    const match = expected.exec(this.pattern);
    if (match) this.#position = expected.lastIndex;
    return match;
  }

  #choice(flags: number): Node {
    const items = [this.#sequence(flags)];
    while (this.#take(/\|/y)) items.push(this.#sequence(flags));
    return items.length === 1 ? items[0]! : { kind: 'choice', items };
  }

  #sequence(flags: number): Node {
    const items: Node[] = [];
    let canRepeat = false;
    while (this.#position < this.pattern.length && !'|)'.includes(this.pattern[this.#position]!)) {
      if (flags & RegexFlag.VERBOSE && this.#take(/[ \t-\r]+|#[^\n]*/y)) continue;
      if (this.#take(/\(\?#(?:\\[^]|[^)\\])*\)|\(\?[aimsux]+\)/y)) continue;
      const repeat = this.#take(/(?:([*+?])|\{(?!\})(\d*)(,?)(\d*)\})([?+]?)/y);
      if (repeat && !canRepeat) throw this.#error('there is nothing to repeat');
      items.push(repeat ? this.#repeat(items.pop()!, repeat) : this.#atom(flags));
      canRepeat = !repeat && items.at(-1)!.kind !== 'anchor';
    }
    return { kind: 'sequence', items };
  }

  #repeat(body: Node, [, symbol, low, comma, high, manner]: RegExpExecArray): Node {
    const min = symbol ? Number(symbol === '+') : Number(low);
    const upper = symbol ? (symbol === '?' ? '1' : '') : comma ? high : low;
    const max = upper ? Number(upper) : Infinity;
    if (min > max) throw this.#error('the least count is above the greatest');
    const repeat: Node = { kind: 'repeat', min, max, isLazy: manner === '?', body };
    return manner === '+' ? { kind: 'atomic', body: repeat } : repeat;
  }

  #atom(flags: number): Node {
    const anchor = this.#take(/[$^]|\\([AZbB])/y);
    if (anchor) return { kind: 'anchor', symbol: anchor[1] ?? anchor[0], flags };
    if (this.#take(/\(/y)) return this.#group(flags);
    if (this.#take(/\[/y)) return this.#set(flags);
    if (this.#take(/\./y)) {
      const ranges: Range[] = flags & RegexFlag.DOTALL ? [] : [[10, 10]];
      return { kind: 'set', isNegated: true, ranges, categories: [], flags };
    }
    const reference = this.#take(/\\(?![0-7]{3})([1-9]\d?)/y);
    if (reference) return this.#reference(Number(reference[1]), flags);
    const member = this.#member();
    return typeof member === 'string'
      ? { kind: 'set', isNegated: false, ranges: [], categories: [member], flags }
      : { kind: 'set', isNegated: false, ranges: [[member, member]], categories: [], flags };
  }

  #reference(index: number | undefined, flags: number): Node {
    if (index === undefined || !this.#closed.has(index)) throw this.#error('a reference names no finished group');
    return { kind: 'reference', index, flags };
  }

  #group(flags: number): Node {
    const reference = this.#take(/\?P=([^)]*)\)/y);
    if (reference) return this.#reference(this.#names.get(reference[1]!), flags);
    const look = this.#take(/\?(<?[=!])/y);
    if (look) return { kind: 'look', operator: look[1]!, body: this.#body(flags) };
    if (this.#take(/\?>/y)) return { kind: 'atomic', body: this.#body(flags) };
    const scoped = this.#take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) {
      const cleared = flagsOf(scoped[2] ?? '') | (scoped[1]!.includes('u') ? RegexFlag.ASCII : 0);
      return this.#body((flags | flagsOf(scoped[1]!)) & ~cleared);
    }
    if (this.#take(/\?\(/y)) throw this.#error('conditional groups are not supported');
    const name = this.#take(/\?P<([\p{ID_Start}_]\p{ID_Continue}*)>/uy)?.[1];
    if (name === undefined && this.#take(/\?/y)) throw this.#error("what follows '(?' is not a known kind of group");
    if (name !== undefined && this.#names.has(name)) throw this.#error(`two groups are named '${name}'`);
    const index = ++this.#groupCount;
    if (name !== undefined) this.#names.set(name, index);
    const body = this.#body(flags);
    this.#closed.add(index);
    return { kind: 'capture', index, body };
  }

  #body(flags: number): Node {
    if (++this.#depth > MAX_DEPTH) throw this.#error(`groups nest more than ${MAX_DEPTH} deep`);
    const body = this.#choice(flags);
    if (!this.#take(/\)/y)) throw this.#error("a '(' is never closed");
    this.#depth--;
    return body;
  }

  #set(flags: number): Node {
    const isNegated = this.#take(/\^/y) !== null;
    const [ranges, categories]: [Range[], string[]] = [[], []];
    do {
      if (this.#position >= this.pattern.length) throw this.#error("a '[' is never closed");
      const from = this.#member();
      const to = this.#take(/-(?=[^\]])/y) ? this.#member() : undefined;
      if (typeof from === 'string' && to === undefined) categories.push(from);
      else if (typeof from === 'number' && typeof to !== 'string' && from <= (to ?? from))
        ranges.push([from, to ?? from]);
      else throw this.#error('a range of characters is out of order');
    } while (!this.#take(/\]/y));
    return { kind: 'set', isNegated, ranges, categories, flags };
  }

  /** A code point, or the letter of a category. */
  #member(): number | string {
    if (!this.#take(/\\/y)) return this.#take(/[^]/uy)![0].codePointAt(0)!;
    const hex = this.#take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y);
    if (hex) return parseInt(hex[0].slice(1), 16);
    const octal = this.#take(/[0-3][0-7]{2}|[0-7]{1,2}(?![0-7])/y);
    if (octal) return parseInt(octal[0], 8);
    const character = this.#take(/[^]/uy)?.[0];
    if (character === undefined) throw this.#error('it ends in a backslash');
    if ('dDsSwW'.includes(character)) return character;
    if (character === 'N') throw this.#error('characters by name (\\N) are not supported');
    const control = CONTROL_ESCAPES.get(character);
    if (control === undefined && /[a-z\d]/i.test(character)) throw this.#error(`\\${character} is not a known escape`);
    return control ?? character.codePointAt(0)!;
  }
}

function flagsOf(letters: string): number {
  return [...letters].reduce((flags, letter) => flags | FLAG_LETTERS.get(letter)!, 0);
}
