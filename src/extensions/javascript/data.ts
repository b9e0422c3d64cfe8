// Between Brine's values and the plain data that JavaScript extensions work with.
import type { Data, DataObject } from '../../../types/extension.d.ts';
import { str } from '../../lang/repr.ts';
import { Dict, int, PyObject, type Value, WholeFloat } from '../../lang/values.ts';

export function toData(value: Value): Data {
  if (value instanceof WholeFloat) return value.value;
  if (value instanceof PyObject) return toData(value.toData());
  if (value instanceof Dict) return toObject(value);
  return Array.isArray(value) ? value.map(toData) : value;
}

export function toObject(value: Dict): DataObject {
  return Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toData(item)]));
}

/** Takes whatever can be copied out of a thread. */
export function fromData(data: unknown): Value {
  if (typeof data === 'bigint' || (typeof data === 'number' && Number.isInteger(data))) return int(data);
  if (data === null || typeof data !== 'object') return (data ?? null) as Value;
  if (data instanceof Uint8Array) return data;
  if (data instanceof Date) return data.toISOString();
  if (Array.isArray(data) || data instanceof Set) return Array.from(data, fromData);
  const entries: [unknown, unknown][] = data instanceof Map ? [...data] : Object.entries(data);
  return new Dict(
    entries.flatMap(([key, item]) => (item === undefined ? [] : [[fromData(key), fromData(item)] as const])),
  );
}
