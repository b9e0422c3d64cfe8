// The types of YAML 1.1 as Salt reads them: a leading zero is not octal, and dates stay text.
import { Dict, float, int, MAX_WRITTEN_DIGITS, tuple, type Value } from '../values.ts';

export const CORE_PREFIX = 'tag:yaml.org,2002:';

const WORDS = new Map<string, Value>([
  ['', null],
  ['~', null],
]);
for (const [word, value] of Object.entries({
  null: null,
  yes: true,
  true: true,
  on: true,
  no: false,
  false: false,
  off: false,
})) {
  for (const form of [word, word.toUpperCase(), word[0]!.toUpperCase() + word.slice(1)]) WORDS.set(form, value);
}

const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const TIMESTAMP =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;

/** The value of a scalar that has neither quotes nor a tag. */
export function resolvePlain(text: string): Value {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (text.charCodeAt(0) > 0x39) return text;
  if (INTEGER.test(text)) return readInteger(text) ?? text;
  return FLOAT.test(text) ? (readFloat(text) ?? text) : text;
}

/** Whether some YAML 1.1 reader would take this text, unquoted, for anything but text. */
export function looksTyped(text: string): boolean {
  return (
    WORDS.has(text) || text === '<<' || text === '=' || [INTEGER, FLOAT, TIMESTAMP].some((form) => form.test(text))
  );
}

export const isOverlongInteger = (text: string) => text.length > MAX_WRITTEN_DIGITS && INTEGER.test(text);

function readInteger(text: string): Value | undefined {
  const match = /^([-+]?)(0b[01]+|0x[\da-fA-F]+|\d+(?::\d+)*)$/.exec(text.replaceAll('_', '').trim());
  if (!match || text.length > MAX_WRITTEN_DIGITS) return undefined;
  const [, sign, digits = ''] = match;
  if (!sign && digits.length < 16 && !digits.includes(':')) return Number(digits);
  // Salt drops leading zeros only when no sign stands before them.
  const isOctal = sign !== '' && /^0[0-7]+$/.test(digits);
  const size = isOctal ? BigInt(`0o${digits}`) : digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return int(sign === '-' ? -size : size);
}

function readFloat(text: string): Value | undefined {
  const match = /^([-+]?)(?:\.?(inf)|\.?(nan)|((?:\d+:)*(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))$/.exec(
    text.replaceAll('_', '').trim().toLowerCase(),
  );
  if (!match) return undefined;
  const [, sign, infinite, notANumber, digits = ''] = match;
  if (notANumber) return NaN;
  const parts = digits.split(':').reverse();
  const size = infinite ? Infinity : parts.reduce((sum, part, place) => sum + Number(part) * 60 ** place, 0);
  return float(sign === '-' ? -size : size);
}

function readBoolean(text: string): Value | undefined {
  const word = WORDS.get(text.toLowerCase());
  return typeof word === 'boolean' ? word : undefined;
}

function readPairs(node: Value): Value[] | undefined {
  if (!Array.isArray(node) || !node.every((item) => item instanceof Dict && item.size === 1)) return undefined;
  return node.flatMap((item) => [...(item as Dict)].map(tuple));
}

type Conversion = (node: Value) => Value | undefined;

function fromText(read: (text: string) => Value | undefined): Conversion {
  return (node) => (typeof node === 'string' ? read(node) : undefined);
}

const asText = fromText((text) => text);

/** What each tag makes of a scalar's text or of a collection; undefined if it does not fit. */
export const TAGS: ReadonlyMap<string, Conversion> = new Map(
  Object.entries<Conversion>({
    str: asText,
    'python/unicode': asText,
    timestamp: asText,
    int: fromText(readInteger),
    float: fromText(readFloat),
    bool: fromText(readBoolean),
    null: fromText(() => null),
    binary: fromText((text) => Buffer.from(text.replace(/[^\dA-Za-z+/=]/g, ''), 'base64')),
    seq: (node) => (Array.isArray(node) ? node : undefined),
    map: (node) => (node instanceof Dict ? node : undefined),
    omap: (node) => (node instanceof Dict ? node : readPairs(node)),
    pairs: readPairs,
    set: (node) => (node instanceof Dict ? [...node.keys()] : undefined),
  }).map(([name, conversion]) => [CORE_PREFIX + name, conversion]),
);
