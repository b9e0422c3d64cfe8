// The types that a setting can have.
import { isIP } from 'node:net';
import { str } from '../lang/repr.ts';
import { Dict, isNumber, toNumber, type Value } from '../lang/values.ts';

export interface Setting<T> {
  readonly expects: string;
  readonly fallback: Value;
  /** Returns undefined for a value of the wrong type. */
  read(value: Value): T | undefined;
}

export function define<T>(expects: string, read: Setting<T>['read']): (fallback: Value) => Setting<T> {
  return (fallback) => ({ expects, fallback, read });
}

const readText = (value: Value) => (typeof value === 'string' || isNumber(value) ? str(value) : undefined);

function readTexts(value: Value): string[] | undefined {
  const items = (Array.isArray(value) ? value : [value]).map(readText);
  return items.every((item) => item !== undefined) ? items : undefined;
}

function readAmount(value: Value): number | undefined {
  const amount = isNumber(value) ? toNumber(value) : typeof value === 'string' && value.trim() ? Number(value) : NaN;
  return amount >= 0 && Number.isFinite(amount) ? amount : undefined;
}

function readRoots(value: Value): Map<string, string[]> | undefined {
  if (!(value instanceof Dict)) return undefined;
  const roots = new Map<string, string[]>();
  for (const [name, given] of value) {
    const folders = given === null ? [] : readTexts(given);
    if (!folders) return undefined;
    roots.set(str(name), folders);
  }
  return roots;
}

function isNetwork(text: string): boolean {
  const [, address = '', bits = '0'] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

export const flag = define('True or False', (value) =>
  typeof value === 'boolean' ? value : value === 0 || value === 1 ? value === 1 : undefined,
);
export const text = define('text', readText);
export const optionalText = define('text', (value) => (value === null ? null : readText(value)))(null);
export const texts = define('text or a list of texts', readTexts);
export const amount = define('a number that is not negative', readAmount);
export const port = define('a port from 1 to 65535', (value) => {
  const number = readAmount(value);
  return number && Number.isInteger(number) && number <= 65535 ? number : undefined;
});
export const networks = define('a list of addresses or networks such as 10.0.0.0/8', (value) => {
  const items = readTexts(value);
  return items?.every(isNetwork) ? items : undefined;
});
export const list = define('a list', (value) => (Array.isArray(value) ? value : undefined));
export const mapping = define('a dict', (value) => (value instanceof Dict ? value : undefined))(new Dict());
export const counts = define('a dict of numbers', (value) => {
  const entries =
    value instanceof Dict ? Array.from(value, ([name, count]) => [str(name), readAmount(count)] as const) : undefined;
  return entries?.every(([, count]) => count !== undefined) ? new Map(entries) : undefined;
})(new Dict());
export const roots = define('a dict from environment to a list of folders', readRoots);
export const anything = define<Value>('a value', (value) => value);

export function oneOf<const Choice extends string>(
  fallback: NoInfer<Choice>,
  choices: readonly Choice[],
): Setting<Choice> {
  const read = (value: Value) => choices.find((choice) => choice === str(value).toLowerCase());
  return { expects: `one of ${choices.join(', ')}`, fallback, read };
}
