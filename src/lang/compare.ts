// Python's ordering.
import { equals, isNumber, PyError, PyObject, toNumber, Tuple, typeName, type Value } from './values.ts';

/** Negative, zero or positive, and NaN for values without an order. Throws TypeError where Python's `<` does. */
export function compare(left: Value, right: Value, operator = '<'): number {
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if ((isNumber(left) || typeof left === 'boolean') && (isNumber(right) || typeof right === 'boolean')) {
    const a = typeof left === 'bigint' ? left : toNumber(left);
    const b = typeof right === 'bigint' ? right : toNumber(right);
    if (a < b) return -1;
    if (a > b) return 1;
    return Number.isNaN(a) || Number.isNaN(b) ? NaN : 0;
  }
  if (Array.isArray(left) && Array.isArray(right) && left instanceof Tuple === right instanceof Tuple) {
    for (let index = 0; index < left.length && index < right.length; index++) {
      if (!equals(left[index]!, right[index]!)) return compare(left[index]!, right[index]!, operator);
    }
    return left.length - right.length;
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) return Buffer.compare(left, right);
  const forward = left instanceof PyObject ? left.compare?.(right) : undefined;
  if (forward !== undefined) return forward;
  const backward = right instanceof PyObject ? right.compare?.(left) : undefined;
  if (backward !== undefined) return -backward;
  throw new PyError('TypeError', `'${operator}' is not supported between '${typeName(left)}' and '${typeName(right)}'`);
}

/** By code point. JavaScript's own order is by UTF-16 unit, which puts emoji before U+E000 to U+FFFF. */
export function compareText(left: string, right: string): number {
  const shorter = Math.min(left.length, right.length);
  for (let index = 0; index < shorter; index++) {
    if (left.charCodeAt(index) !== right.charCodeAt(index)) return left.codePointAt(index)! - right.codePointAt(index)!;
  }
  return left.length - right.length;
}
