// JSON as Python's json module reads and writes it.
import { compare } from './compare.ts';
import { floatRepr } from './repr.ts';
import { SourceError, type SourceText } from './source.ts';
import {
  Dict,
  float,
  int,
  MAX_WRITTEN_DIGITS,
  isFloat,
  isNumber,
  PyError,
  PyObject,
  toNumber,
  typeName,
  type Value,
} from './values.ts';

export const MAX_JSON_DEPTH = 500;

export interface JsonOptions {
  /** Spaces, or the text, per level. Without it the output is one line. */
  readonly indent?: number | string | undefined;
  readonly sortKeys?: boolean | undefined;
  /** True unless given, as in Python. Salt's own `dumps` passes false. */
  readonly ensureAscii?: boolean | undefined;
  /** Between items, and after a key. */
  readonly separators?: readonly [item: string, key: string] | undefined;
}

export function dumpJson(value: Value, options: JsonOptions = {}): string {
  const { indent, sortKeys = false, ensureAscii = true } = options;
  const step = typeof indent === 'number' ? ' '.repeat(Math.max(0, indent)) : indent;
  const [afterItem, afterKey] = options.separators ?? [step === undefined ? ', ' : ',', ': '];
  const quote = (text: string) =>
    ensureAscii ? JSON.stringify(text).replace(/[^\0-~]/g, escapeUnit) : JSON.stringify(text);

  const enclose = (open: string, items: string[], close: string, depth: number): string => {
    if (step === undefined || items.length === 0) return open + items.join(afterItem) + close;
    const margin = `\n${step.repeat(depth)}`;
    return open + margin + step + items.join(afterItem + margin + step) + margin + close;
  };

  const write = (item: Value, depth: number): string => {
    if (typeof item === 'string') return quote(item);
    if (item instanceof Uint8Array) return quote(Buffer.from(item).toString());
    if (item instanceof PyObject) return write(item.toData(), depth);
    if (!Array.isArray(item) && !(item instanceof Dict)) return writeScalar(item);
    if (depth >= MAX_JSON_DEPTH) {
      throw new PyError('ValueError', `the data contains itself, or is nested more than ${MAX_JSON_DEPTH} levels deep`);
    }
    if (Array.isArray(item)) {
      const items = item.map((each) => write(each, depth + 1));
      return enclose('[', items, ']', depth);
    }
    const entries = sortKeys ? [...item].sort(([a], [b]) => compare(a, b)) : [...item];
    const members = entries.map(([key, each]) => quote(keyText(key)) + afterKey + write(each, depth + 1));
    return enclose('{', members, '}', depth);
  };
  return write(value, 0);
}

function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function keyText(key: Value): string {
  if (typeof key === 'string') return key;
  if (key instanceof Uint8Array) return Buffer.from(key).toString();
  return key instanceof PyObject ? keyText(key.toData()) : writeScalar(key);
}

function writeScalar(value: Value): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (!isNumber(value)) throw new PyError('TypeError', `a ${typeName(value)} cannot be a key in JSON`);
  const number = toNumber(value);
  if (!isFloat(value)) return String(value);
  return Number.isFinite(number) ? floatRepr(number) : String(number);
}

const SPACE = /[ \t\r\n]*/y;
const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const WORD = /null|true|false|NaN|-?Infinity/y;
const STRING_STOP = /["\\\0-\x1f]/g;
const WORDS = new Map<string, Value>(
  Object.entries({ null: null, true: true, false: false, NaN, Infinity, '-Infinity': -Infinity }),
);

/** Keeps the order of keys, big integers, and the difference between `1` and `1.0`. */
export function loadJson(source: SourceText): Value {
  return new JsonReader(source).document();
}

class JsonReader {
  readonly #text: string;
  #at: number;

  constructor(private readonly source: SourceText) {
    this.#text = source.text;
    this.#at = source.text.startsWith('\ufeff') ? 1 : 0;
  }

  document(): Value {
    const value = this.#value(0);
    if (this.#peek() !== undefined) this.#fail('there is more text after the JSON value');
    return value;
  }

  #fail(reason: string): never {
    const line = this.#text.slice(0, this.#at).split('\n').length;
    throw new SourceError('json', reason, this.source.origin(line));
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #peek(): string | undefined {
    if (this.#text.charCodeAt(this.#at) <= 32) this.#match(SPACE);
    return this.#text[this.#at];
  }

  #skip(mark: string): boolean {
    const isThere = this.#peek() === mark;
    if (isThere) this.#at++;
    return isThere;
  }

  #value(depth: number): Value {
    const first = this.#peek();
    if (first === '"') return this.#string();
    if (first === '[' || first === '{') {
      if (depth >= MAX_JSON_DEPTH) this.#fail(`JSON is nested more than ${MAX_JSON_DEPTH} levels deep`);
      this.#at++;
      return first === '[' ? this.#list(depth + 1) : this.#dict(depth + 1);
    }
    const number = this.#match(NUMBER);
    if (number) {
      if (number[1] ?? number[2]) return float(Number(number[0]));
      if (number[0].length > MAX_WRITTEN_DIGITS)
        this.#fail(`a whole number has more than ${MAX_WRITTEN_DIGITS} digits`);
      return int(number[0].length < 16 ? Number(number[0]) : BigInt(number[0]));
    }
    const word = this.#match(WORD) ?? this.#fail('expected a JSON value');
    return WORDS.get(word[0]) ?? null;
  }

  #list(depth: number): Value[] {
    const items: Value[] = [];
    if (this.#skip(']')) return items;
    do items.push(this.#value(depth));
    while (this.#skip(','));
    return this.#skip(']') ? items : this.#fail("expected ',' or ']' in a JSON list");
  }

  #dict(depth: number): Dict {
    const members = new Dict();
    if (this.#skip('}')) return members;
    do {
      if (this.#peek() !== '"') this.#fail('expected a JSON key in double quotes');
      const key = this.#string();
      if (!this.#skip(':')) this.#fail("expected ':' after a JSON key");
      members.set(key, this.#value(depth));
    } while (this.#skip(','));
    return this.#skip('}') ? members : this.#fail("expected ',' or '}' in a JSON object");
  }

  #string(): string {
    const start = this.#at++;
    for (let stop = this.#match(STRING_STOP)?.[0]; stop !== '"'; stop = this.#match(STRING_STOP)?.[0]) {
      if (stop === '\\') {
        this.#at++;
        continue;
      }
      this.#at = start;
      this.#fail('a JSON string is not closed, or holds a control character');
    }
    try {
      return JSON.parse(this.#text.slice(start, this.#at)) as string;
    } catch {
      return this.#fail('a JSON string holds an invalid escape');
    }
  }
}
