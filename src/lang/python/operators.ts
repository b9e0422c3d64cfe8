// Python's arithmetic and its `in`.
import {
  Dict,
  equals,
  float,
  int,
  isNumber,
  type MaybePromise,
  PyError,
  PyObject,
  toNumber,
  Tuple,
  tuple,
  typeName,
  type Value,
} from '../values.ts';
import { asBytes, asFloat, asInt, expected, refuse, valueError } from './arguments.ts';
import { percentFormat } from './format.ts';
import { checkItemCount, checkTextLength, limitExceeded, MAX_INT_BITS, repeatText } from './limits.ts';
import { isNegative, isWhole, type Numeric } from './numbers.ts';
import { isIterable, iterate } from './sequences.ts';
import { DictView, isSetLike, toSet } from './sets.ts';

export type Arithmetic = '+' | '-' | '*' | '/' | '//' | '%' | '**';

export function isNumeric(value: Value): value is Numeric {
  return isNumber(value) || typeof value === 'boolean';
}

export function calculate(operator: Arithmetic, left: Value, right: Value): Value {
  if (isNumeric(left) && isNumeric(right)) {
    if (operator !== '+' && operator !== '-' && operator !== '*') refuseZero(operator, toNumber(left), toNumber(right));
    if (
      operator === '/' &&
      isWhole(left) &&
      isWhole(right) &&
      (typeof left === 'bigint' || typeof right === 'bigint')
    ) {
      return float(divideBig(BigInt(left), BigInt(right)));
    }
    const staysWhole =
      isWhole(left) && isWhole(right) && operator !== '/' && (operator !== '**' || toNumber(right) >= 0);
    return staysWhole
      ? wholeResult(operator, left, right)
      : float(floatResult(operator, toNumber(left), toNumber(right)));
  }
  let result: Value | undefined;
  if (operator === '+') result = concatenate(left, right);
  else if (operator === '*') result = isWhole(left) ? repeat(right, left) : repeat(left, right);
  else if (operator === '%' && typeof left === 'string') result = percentFormat(left, right);
  else if (operator === '-' && canSubtract(left, right)) result = toSet(left).difference(toSet(right));
  return (
    result ?? refuse(`'${operator}' is not supported between ${typeName(left)} and ${typeName(right)}`, left, right)
  );
}

function refuseZero(operator: Arithmetic, left: number, right: number): void {
  if (operator === '**' ? left === 0 && right < 0 : right === 0)
    throw new PyError('ZeroDivisionError', 'division by zero');
}

function wholeResult(operator: Arithmetic, left: number | bigint | boolean, right: number | bigint | boolean): Value {
  if (typeof left === 'number' && typeof right === 'number' && operator !== '**' && operator !== '//') {
    const quick = floatResult(operator, left, right);
    if (Number.isSafeInteger(quick)) return quick + 0;
  }
  const [a, b] = [BigInt(left), BigInt(right)];
  if (operator === '+') return int(a + b);
  if (operator === '-') return int(a - b);
  if (operator === '*' || operator === '**') {
    const bits = operator === '*' ? bitLength(a) + bitLength(b) : (bitLength(a) - 1) * Number(b);
    if (bits > MAX_INT_BITS) throw limitExceeded(`a number would have more than ${MAX_INT_BITS} bits`);
    return int(operator === '*' ? a * b : a ** b);
  }
  const rest = ((a % b) + b) % b;
  return int(operator === '%' ? rest : (a - rest) / b);
}

/** Rounds once, at the end. Making floats of the two first would round twice. */
function divideBig(a: bigint, b: bigint): number {
  const places = 40 + String(b).length;
  return a === 0n ? Number(a) / Number(b) : Number(`${(a * 10n ** BigInt(places)) / b}e-${places}`);
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;
}

function floatResult(operator: Arithmetic, a: number, b: number): number {
  switch (operator) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '%': {
      const rest = a % b;
      if (rest === 0) return b < 0 ? -0 : 0;
      return rest < 0 === b < 0 ? rest : rest + b;
    }
    case '//': {
      const rest = a % b;
      const inexact = (a - rest) / b - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0);
      const quotient = inexact - Math.floor(inexact) > 0.5 ? Math.ceil(inexact) : Math.floor(inexact);
      return quotient === 0 ? (isNegative(a / b) ? -0 : 0) : quotient;
    }
    case '**': {
      const power = a === 1 ? 1 : a ** b;
      if (!Number.isFinite(power) && Number.isFinite(a + b))
        throw valueError('the power is too large, or not a real number');
      return power;
    }
  }
}

function concatenate(left: Value, right: Value): Value | undefined {
  if (typeof left === 'string' && typeof right === 'string') {
    checkTextLength(left.length + right.length);
    return left + right;
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    checkTextLength(left.length + right.length);
    return Buffer.concat([left, right]);
  }
  if (!Array.isArray(left) || !Array.isArray(right) || left instanceof Tuple !== right instanceof Tuple)
    return undefined;
  checkItemCount(left.length + right.length);
  const items = left.concat(right);
  return left instanceof Tuple ? tuple(items) : items;
}

function repeat(value: Value, count: Value): Value | undefined {
  if (!isWhole(count)) return undefined;
  const times = Math.max(0, Number(count));
  if (typeof value === 'string') return repeatText(value, times);
  if (value instanceof Uint8Array) return Buffer.from(repeatText(asBytes(value).toString('latin1'), times), 'latin1');
  if (!Array.isArray(value)) return undefined;
  checkItemCount(value.length * times);
  const items = Array.from({ length: value.length * times }, (_, index) => value[index % value.length]!);
  return value instanceof Tuple ? tuple(items) : items;
}

function canSubtract(left: Value, right: Value): boolean {
  const isView = (value: Value) => value instanceof DictView && isSetLike(value);
  return (
    (isSetLike(left) && isSetLike(right)) || ((isView(left) || isView(right)) && isIterable(left) && isIterable(right))
  );
}

export function negate(value: Value): Value {
  return isWhole(value) ? int(-BigInt(value)) : float(-asFloat(value));
}

export function contains(container: Value, item: Value): MaybePromise<boolean> {
  if (typeof container === 'string') {
    return container.includes(typeof item === 'string' ? item : expected("text on the left of 'in' with a text", item));
  }
  if (container instanceof Dict) return container.has(hashable(item));
  if (container instanceof Uint8Array)
    return asBytes(container).includes(item instanceof Uint8Array ? asBytes(item) : asInt(item));
  if (container instanceof PyObject && container.contains) return container.contains(item);
  if (!isIterable(container)) refuse(`'in' cannot look into ${typeName(container)}`, container);
  for (const each of iterate(container)) if (equals(each, item)) return true;
  return false;
}

/** A strictly undefined value objects to being compared, and so to being a key. */
export function hashable(key: Value): Value {
  if (key instanceof PyObject) key.equals?.(null);
  return key;
}
