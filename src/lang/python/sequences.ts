// Iterating, measuring, slicing and sorting, and Python's lazy sequences.
import { compare } from '../compare.ts';
import { Dict, equals, isInt, PyObject, Tuple, tuple, typeName, type Value } from '../values.ts';
import { asInt, expected, refuse, valueError } from './arguments.ts';
import { checkItemCount } from './limits.ts';

const SURROGATE = /[\ud800-\udfff]/;

/** Something to index by code point: the text itself when that is the same thing. */
export function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

export function isIterable(value: Value): boolean {
  if (value instanceof PyObject) return value.iterate !== undefined;
  return typeof value === 'string' || Array.isArray(value) || value instanceof Dict || value instanceof Uint8Array;
}

/** As in Python, a list is followed while it changes. A dict gives the keys that it had at the start. */
export function iterate(value: Value): Iterable<Value> {
  if (Array.isArray(value) || typeof value === 'string' || value instanceof Uint8Array) return value;
  if (value instanceof Dict) return [...value.keys()];
  if (value instanceof PyObject && value.iterate) return value.iterate();
  return refuse(`cannot loop over ${typeName(value)}`, value);
}

/** Always a new list. */
export function toList(value: Value): Value[] {
  if (Array.isArray(value)) return value.slice();
  const items: Value[] = [];
  for (const item of iterate(value)) checkItemCount(items.push(item));
  return items;
}

export function lengthOf(value: Value): number {
  if (typeof value === 'string') return codePoints(value).length;
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Dict) return value.size;
  return value instanceof PyObject && value.length ? value.length() : refuse(`${typeName(value)} has no length`, value);
}

/** Stable in both directions, as Python's is. */
export function sorted(items: Value[], key: (item: Value) => Value = (item) => item, reverse = false): Value[] {
  const keyed = items.map((item) => ({ item, key: key(item) }));
  keyed.sort((a, b) => (reverse ? compare(b.key, a.key) : compare(a.key, b.key)));
  return keyed.map(({ item }) => item);
}

/** The first position, the end and the step of a slice of something this long. */
export function sliceBounds(length: number, start: Value, stop: Value, step: Value = null): [number, number, number] {
  const stride = step === null ? 1 : asInt(step);
  if (stride === 0) throw valueError('the step of a slice cannot be zero');
  const [lowest, highest] = stride > 0 ? [0, length] : [-1, length - 1];
  const clamp = (bound: Value, absent: number) => {
    if (bound === null) return absent;
    const position = asInt(bound);
    return Math.max(lowest, Math.min(highest, position < 0 ? position + length : position));
  };
  return [clamp(start, stride > 0 ? lowest : highest), clamp(stop, stride > 0 ? highest : lowest), stride];
}

function pick<T>(items: ArrayLike<T>, start: Value, stop: Value, step: Value): T[] {
  const [from, to, stride] = sliceBounds(items.length, start, stop, step);
  const picked: T[] = [];
  for (let at = from; stride > 0 ? at < to : at > to; at += stride) picked.push(items[at]!);
  return picked;
}

export function slice(value: Value, start: Value, stop: Value, step: Value): Value {
  if (typeof value === 'string') return pick(codePoints(value), start, stop, step).join('');
  if (value instanceof Tuple) return tuple(pick(value, start, stop, step));
  if (Array.isArray(value)) return pick(value, start, stop, step);
  if (value instanceof Uint8Array) return Buffer.from(pick(value, start, stop, step));
  if (!(value instanceof Range)) return expected('text or a list to slice', value);
  const [from, to, stride] = sliceBounds(value.length(), start, stop, step);
  return new Range(value.start + from * value.step, value.start + to * value.step, value.step * stride);
}

/** A list as far as JSON, YAML and execution functions are concerned. */
export abstract class Collection extends PyObject {
  abstract override iterate(): Iterable<Value>;

  override toData(): Value {
    return toList(this);
  }
}

export class Range extends Collection {
  readonly typeName = 'range';

  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step: number,
  ) {
    super();
  }

  override length(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }

  *iterate(): Iterable<Value> {
    for (let index = 0, count = this.length(); index < count; index++) yield this.start + index * this.step;
  }

  override getItem(key: Value): Value | undefined {
    if (!isInt(key)) return undefined;
    const index = Number(key) < 0 ? Number(key) + this.length() : Number(key);
    return index >= 0 && index < this.length() ? this.start + index * this.step : undefined;
  }

  override getAttribute(name: string): Value | undefined {
    return name === 'start' || name === 'stop' || name === 'step' ? this[name] : undefined;
  }

  override equals(other: Value): boolean {
    return other instanceof Range && equals(toList(this), toList(other));
  }

  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? '' : `, ${this.step}`})`;
  }
}

/** Works out its items as they are asked for, and gives each only once. */
export class Lazy extends Collection {
  readonly typeName = 'generator';
  readonly #items: Iterator<Value>;

  constructor(items: Iterable<Value>) {
    super();
    this.#items = items[Symbol.iterator]();
  }

  iterate(): Iterable<Value> {
    // Without `return`, so that a reader who stops early leaves the rest for the next one.
    return { [Symbol.iterator]: () => ({ next: () => this.#items.next() }) };
  }

  override repr(): string {
    return '<generator object>';
  }
}
