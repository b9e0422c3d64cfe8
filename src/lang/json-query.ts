// JMESPath queries over Brine's values.
import jmespath from 'jmespath';
import { valueError } from './python/arguments.ts';
import { str } from './repr.ts';
import { Dict, int, isNumber, PyObject, toNumber, type Value } from './values.ts';

export function queryJson(data: Value, expression: string): Value {
  // The library works on plain objects. A list or a dict that it selects whole comes back as the original.
  const originals = new Map<unknown, Value>();
  const toPlain = (value: Value): unknown => {
    if (value instanceof PyObject) return toPlain(value.toData());
    if (isNumber(value)) return toNumber(value);
    if (!Array.isArray(value) && !(value instanceof Dict))
      return value instanceof Uint8Array ? Buffer.from(value).toString() : value;
    const copy = Array.isArray(value)
      ? value.map(toPlain)
      : Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toPlain(item)]));
    originals.set(copy, value);
    return copy;
  };
  const toValue = (plain: unknown): Value => {
    if (typeof plain === 'number') return Number.isInteger(plain) ? int(plain) : plain;
    if (typeof plain === 'string' || typeof plain === 'boolean') return plain;
    // A key such as `constructor` finds what every JavaScript object inherits.
    if (typeof plain !== 'object' || plain === null || plain === Object.prototype) return null;
    if (originals.has(plain)) return originals.get(plain)!;
    return Array.isArray(plain)
      ? plain.map(toValue)
      : new Dict(Object.entries(plain).map(([key, item]) => [key, toValue(item)]));
  };
  const input = toPlain(data);
  try {
    return toValue(jmespath.search(input, expression));
  } catch (error) {
    throw error instanceof Error && !(error instanceof RangeError)
      ? valueError(`the query is invalid: ${error.message}`)
      : error;
  }
}
