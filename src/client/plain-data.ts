// Between Python's values and the objects that JavaScript programs use.
import { str } from '../lang/repr.ts';
import { Dict, int, PyObject, type Value, WholeFloat } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import type { Data } from './public.js';

/** Members that are undefined are left out, and a Map keeps its order and its keys' types. */
export function toValue(data: unknown): Value {
  if (data === undefined || data === null) return null;
  if (typeof data === 'string' || typeof data === 'number' || typeof data === 'boolean') return data;
  if (typeof data === 'bigint') return int(data);
  if (data instanceof Uint8Array || data instanceof Dict || data instanceof WholeFloat || data instanceof PyObject)
    return data;
  if (Array.isArray(data)) return data.map(toValue);
  if (data instanceof Date) return data.toISOString();
  if (typeof data !== 'object') throw new BrineError('argument.invalid', `a ${typeof data} cannot be sent`);
  const entries: [unknown, unknown][] = data instanceof Map ? [...data] : Object.entries(data);
  return new Dict(entries.flatMap(([key, item]) => (item === undefined ? [] : [[toValue(key), toValue(item)]])));
}

export function toData(value: Value): Data {
  if (value instanceof WholeFloat) return value.value;
  if (value instanceof PyObject) return toData(value.toData());
  if (Array.isArray(value)) return value.map(toData);
  return value instanceof Dict
    ? Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toData(item)]))
    : value;
}
