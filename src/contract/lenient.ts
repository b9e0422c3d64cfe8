// Parameters for values that formulas write in several ways.
import { str } from '../lang/repr.ts';
import { asList, isNumber, isTruthy, toNumber, type Value } from '../lang/values.ts';
import { p, Param } from './params.ts';

/** Salt's `is_true`: of all texts, only "true" and positive whole numbers are true. */
export function readSwitch(value: Value): boolean {
  if (typeof value === 'string') return /^(true|0*[1-9]\d*)$/i.test(value.trim());
  return isNumber(value) ? toNumber(value) > 0 : isTruthy(value);
}

/** Undefined when left out or None. */
export const optionalSwitch = new Param('True or False', (value) =>
  value === null ? undefined : readSwitch(value),
).optional();

/** Empty when left out, None or False. */
export const textOrNothing = new Param('text', (value) => (value === false ? '' : p.text.read(value))).default('');

export const commaList = new Param('a list, or text with commas between the items', (value) => {
  if (value === null) return undefined;
  const items = typeof value === 'string' ? value.split(',') : asList(value === false ? null : value).map(str);
  return items.map((item) => item.trim()).filter(Boolean);
});
