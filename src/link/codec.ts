// MessagePack, for protocol messages and for users' values. A message carries values as bytes of their own, so the
// master can store and pass on a result without reading it.
import { addExtension, Packr } from 'msgpackr/pack';
import { Unpackr } from 'msgpackr/unpack';
import { Dict, int, PyObject, tuple, type Value, WholeFloat } from '../lang/values.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { describeBytes, MAX_VALUE_DEPTH } from './limits.ts';

const WHOLE_FLOAT_EXTENSION = 1;

addExtension({
  Class: WholeFloat,
  type: WHOLE_FLOAT_EXTENSION,
  pack({ value }: WholeFloat) {
    const bytes = Buffer.alloc(8);
    bytes.writeDoubleBE(value);
    return bytes;
  },
  unpack: (bytes: Uint8Array) => new WholeFloat(Buffer.from(bytes).readDoubleBE()),
});

// Without structured cloning nothing decoded can refer to itself or be larger than a fixed multiple of its bytes.
const options = { useRecords: false, structuredClone: false, useBigIntExtension: true, variableMapSize: true };
const packer = new Packr(options);
const messageReader = new Unpackr({ ...options, mapsAsObjects: true });
const valueReader = new Unpackr({ ...options, mapsAsObjects: false });

export function encodeMessage(message: unknown): Buffer {
  return packer.pack(message);
}

export function decodeMessage(bytes: Uint8Array): unknown {
  return messageReader.unpack(bytes);
}

/** Tuples become lists, as they do in Salt, except as the keys of a dict. */
export function encodeValue(value: Value): Uint8Array {
  return packer.pack(toWire(value, 0));
}

/** Refuses here, by name, what the other side would drop the connection for. */
export function encodeWithin(value: Value, maxBytes: number, what: string): Uint8Array {
  const bytes = encodeValue(value);
  if (bytes.length <= maxBytes) return bytes;
  throw new BrineError(
    'limit.exceeded',
    `${what}, ${describeBytes(bytes.length)}, is over the limit of ${describeBytes(maxBytes)}`,
  );
}

export function decodeValue(bytes: Uint8Array): Value {
  try {
    return fromWire(valueReader.unpack(bytes), 0);
  } catch (error) {
    throw new BrineError('argument.invalid', `the data is malformed: ${messageOf(error).slice(0, 100)}`);
  }
}

export function decodeDict(bytes: Uint8Array): Dict {
  const value = decodeValue(bytes);
  if (value instanceof Dict) return value;
  throw new BrineError('argument.invalid', 'the data is malformed: expected a dict');
}

function deeper(depth: number): number {
  if (depth < MAX_VALUE_DEPTH) return depth + 1;
  throw new BrineError('limit.exceeded', `the data is nested more than ${MAX_VALUE_DEPTH} deep`);
}

function toWire(value: Value, depth: number): unknown {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => toWire(item, deeper(depth)));
  if (value instanceof PyObject) return toWire(value.toData(), deeper(depth));
  if (!(value instanceof Dict)) return value;
  const map = new Map<unknown, unknown>();
  value.forEach((item, key) => map.set(toWire(key, deeper(depth)), toWire(item, deeper(depth))));
  return map;
}

function fromWire(data: unknown, depth: number): Value {
  if (data === null || typeof data === 'string' || typeof data === 'boolean' || typeof data === 'number') return data;
  if (typeof data === 'bigint') return int(data);
  if (data instanceof Uint8Array) return data;
  if (data instanceof WholeFloat && Number.isInteger(data.value)) return data;
  if (Array.isArray(data)) return Array.from(data, (item) => fromWire(item, deeper(depth)));
  if (!(data instanceof Map)) throw new Error('it holds a type that is not a value');
  const result = new Dict();
  data.forEach((item, key) => result.set(asKey(fromWire(key, deeper(depth))), fromWire(item, deeper(depth))));
  return result;
}

function asKey(key: Value): Value {
  return Array.isArray(key) ? tuple(key.map(asKey)) : key;
}
