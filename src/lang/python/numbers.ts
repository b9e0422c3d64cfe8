// Reading, rounding and writing numbers exactly as Python does.
import { float, int, isFloat, isInt, toNumber, type Value, type WholeFloat } from '../values.ts';
import { asFloat, valueError } from './arguments.ts';
import { checkTextLength } from './limits.ts';

export type Numeric = number | bigint | boolean | WholeFloat;

const PREFIX_BASES = new Map(Object.entries({ '0b': 2, '0o': 8, '0x': 16 }));
/** Python refuses longer ones too, since reading them takes quadratic time. */
const MAX_INT_DIGITS = 4300;
/** No float has more decimal places than this. */
const MAX_DECIMALS = 1100;

/** `int(text, base)`, or undefined where that raises. */
export function parseInteger(text: string, base = 10): number | bigint | undefined {
  if (base === 10 && /^\d{1,15}$/.test(text)) return Number(text);
  const [, sign, body = ''] = /^([+-]?)(\w+)$/.exec(text.trim().toLowerCase()) ?? [];
  const named = PREFIX_BASES.get(body.slice(0, 2));
  const hasPrefix = named !== undefined && (base === 0 || base === named);
  const radix = hasPrefix ? named : base || 10;
  const digits = hasPrefix ? body.slice(2).replace(/^_/, '') : body;
  if (radix < 2 || radix > 36 || digits.length > MAX_INT_DIGITS || !/^[^_]+(_[^_]+)*$/.test(digits)) return undefined;
  if (base === 0 && !hasPrefix && /^0.*[1-9]/.test(digits)) return undefined;
  let result = 0n;
  for (const character of digits.replaceAll('_', '')) {
    const digit = parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    result = result * BigInt(radix) + BigInt(digit);
  }
  return int(sign === '-' ? -result : result);
}

/** `float(text)`, or undefined where that raises. */
export function parseDecimal(text: string): number | undefined {
  const plain = text
    .trim()
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(plain)) return Number(plain);
  if (/^[+-]?inf(inity)?$/.test(plain)) return plain.startsWith('-') ? -Infinity : Infinity;
  return /^[+-]?nan$/.test(plain) ? NaN : undefined;
}

/** `int(number)`. */
export function truncate(value: Value): number | bigint {
  if (typeof value === 'bigint') return value;
  const number = asFloat(value);
  if (!Number.isFinite(number)) throw valueError('infinity and NaN cannot become whole numbers');
  return int(Math.trunc(number));
}

export function isWhole(value: Value): value is number | bigint | boolean {
  return isInt(value) || typeof value === 'boolean';
}

/** The exact value of a finite float's magnitude, as a fraction. */
export function exactRatio(value: number): [numerator: bigint, denominator: bigint] {
  let [scaled, denominator] = [Math.abs(value), 1n];
  while (!Number.isInteger(scaled)) [scaled, denominator] = [scaled * 2, denominator * 2n];
  return [BigInt(scaled), denominator];
}

function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const [quotient, twiceRest] = [numerator / denominator, (numerator % denominator) * 2n];
  return twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** The digits of the magnitude times 10^places. JavaScript's `toFixed` rounds ties up; Python rounds them to even. */
function scaledDigits(value: number, places: number): string {
  checkTextLength(places);
  if (places > MAX_DECIMALS) return scaledDigits(value, MAX_DECIMALS) + '0'.repeat(places - MAX_DECIMALS);
  const [numerator, denominator] = exactRatio(value);
  const scale = 10n ** BigInt(Math.abs(places));
  return String(
    places >= 0 ? divideToEven(numerator * scale, denominator) : divideToEven(numerator, denominator * scale),
  );
}

/** The magnitude with this many decimal places. */
export function fixed(value: number, places: number): string {
  const digits = scaledDigits(value, places).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** The first `count` significant digits of the magnitude, and the power of ten of the first. */
export function significant(value: number, count: number): [digits: string, exponent: number] {
  const exponent = Number(value.toExponential(20).split('e')[1]);
  const digits = scaledDigits(value, count - 1 - exponent).padStart(count, '0');
  return digits.length > count ? [digits.slice(0, count), exponent + 1] : [digits, exponent];
}

export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

/** `round(value, places)`. */
export function round(value: Numeric, places: number): Value {
  const bounded = Math.max(-MAX_DECIMALS, Math.min(MAX_DECIMALS, places));
  if (isWhole(value) && !isFloat(value)) {
    const whole = BigInt(value);
    const scale = 10n ** BigInt(Math.max(0, -bounded));
    return int(whole < 0n ? -divideToEven(-whole, scale) * scale : divideToEven(whole, scale) * scale);
  }
  const number = toNumber(value);
  if (!Number.isFinite(number)) return number;
  return float(Number(`${isNegative(number) ? '-' : ''}${scaledDigits(number, bounded)}e${-bounded}`));
}
