// Values as lines of JSON, as python/_brine/wire.py reads and writes them.
import { PySet } from '../../lang/python/sets.ts';
import {
  Dict,
  float,
  int,
  isFloat,
  PyObject,
  toNumber,
  Tuple,
  tuple,
  type Value,
  WholeFloat,
} from '../../lang/values.ts';

export function dumpLine(value: Value): string {
  return `${JSON.stringify(encode(value))}\n`;
}

export function loadLine(line: string): Value {
  return decode(JSON.parse(line));
}

function encode(value: Value): unknown {
  if (typeof value === 'bigint' || (Number.isInteger(value) && !Number.isSafeInteger(value)))
    return { int: String(BigInt(value as number | bigint)) };
  if (value instanceof WholeFloat || (typeof value === 'number' && isFloat(value)))
    return { float: Object.is(toNumber(value), -0) ? '-0' : String(toNumber(value)) };
  if (value === null || typeof value !== 'object') return value;
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString('base64') };
  if (value instanceof PySet) return { set: value.iterate().map(encode) };
  if (value instanceof PyObject) return encode(value.toData());
  if (value instanceof Dict) return { dict: Array.from(value, (pair) => pair.map(encode)) };
  return value instanceof Tuple ? { tuple: value.map(encode) } : value.map(encode);
}

function decode(data: unknown): Value {
  if (data === null || typeof data !== 'object') return data as Value;
  if (Array.isArray(data)) return data.map(decode);
  const [[tag, content]] = Object.entries(data) as [[string, unknown]];
  if (typeof content === 'string') {
    if (tag === 'int') return int(BigInt(content));
    if (tag === 'float') return float(Number(content));
    if (tag === 'bytes') return Buffer.from(content, 'base64');
  } else if (Array.isArray(content)) {
    const items = content.map(decode);
    if (tag === 'tuple') return tuple(items);
    if (tag === 'set') return new PySet(items);
    if (tag === 'dict' || tag === 'ordered')
      return Object.assign(new Dict(items as [Value, Value][]), { isOrdered: tag === 'ordered' });
  }
  throw new TypeError(`there is no type '${tag}'`);
}

/** A dict's value for a key, where the other end has promised a dict. */
export function field(value: Value | undefined, key: string): Value {
  return value instanceof Dict ? (value.get(key) ?? null) : null;
}

/** Cuts a stream into lines. */
export class Lines {
  #parts: Buffer[] = [];
  /** Of the line that is not yet complete. */
  size = 0;

  add(chunk: Buffer): string[] {
    const lines: string[] = [];
    let rest = chunk;
    for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
      lines.push(Buffer.concat([...this.#parts, rest.subarray(0, end)]).toString());
      [this.#parts, this.size, rest] = [[], 0, rest.subarray(end + 1)];
    }
    this.#parts.push(rest);
    this.size += rest.length;
    return lines;
  }
}
