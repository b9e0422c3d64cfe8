// The methods of str and bytes.
import { decodeText, encodeText } from '../encodings.ts';
import { isTruthy, PyError, Tuple, tuple, type Value } from '../values.ts';
import {
  asBytes,
  asInt,
  asText,
  expected,
  method,
  type Native,
  settled,
  table,
  typeError,
  valueError,
} from './arguments.ts';
import { checkTextLength, repeatText } from './limits.ts';
import { codePoints, lengthOf, sliceBounds, toList } from './sequences.ts';

/** Python's idea of white space, for a character class. JavaScript's `\s` differs in six characters. */
export const SPACE = '\\t-\\r\\x1c- \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000';
const IS_SPACE = new RegExp(`^[${SPACE}]+$`);
const WORDS = new RegExp(`[^${SPACE}]+`, 'g');
const LINES = /([^\n-\r\x1c-\x1e\x85\u2028\u2029]*)(\r\n|[^]|$)/g;

export function strip(text: string, sides: 'left' | 'right' | 'both' = 'both', characters: Value = null): string {
  const unwanted = characters === null ? undefined : new Set(asText(characters));
  const points = unwanted ? codePoints(text) : text;
  const isUnwanted = (point: string) => unwanted?.has(point) ?? IS_SPACE.test(point);
  let [start, end] = [0, points.length];
  if (sides !== 'right') while (start < end && isUnwanted(points[start]!)) start++;
  if (sides !== 'left') while (end > start && isUnwanted(points[end - 1]!)) end--;
  return between(points, start, end);
}

function between(points: string | string[], start: number, end: number): string {
  return typeof points === 'string' ? points.slice(start, end) : points.slice(start, end).join('');
}

export function splitLines(text: string, keepEnds = false): string[] {
  return Array.from(text.matchAll(LINES), ([whole, line]) => (keepEnds ? whole : line!)).slice(0, -1);
}

function separatorOf(value: Value): string {
  if (value === '') throw valueError('the separator is empty');
  return asText(value);
}

function split(text: string, separator: Value = null, maxsplit: Value = -1): string[] {
  const limit = asInt(maxsplit);
  if (separator === null) {
    const words = [...text.matchAll(WORDS)];
    const rest = words[limit];
    return rest ? [...words.slice(0, limit).map(String), text.slice(rest.index)] : words.map(String);
  }
  const mark = separatorOf(separator);
  const parts = text.split(mark);
  return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(mark)];
}

export function reverseText(text: string): string {
  return Array.from(text).reverse().join('');
}

function rightSplit(text: string, separator: Value = null, maxsplit: Value = -1): string[] {
  const mark = separator === null ? null : reverseText(asText(separator));
  return split(reverseText(text), mark, maxsplit).map(reverseText).reverse();
}

export function replace(text: string, old: string, fresh: string, count = -1): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  const times = count < 0 ? parts.length - 1 : Math.min(count, parts.length - 1);
  checkTextLength(text.length + times * (fresh.length - old.length));
  return [parts.slice(0, times + 1).join(fresh), ...parts.slice(times + 1)].join(old);
}

export function joinTexts(parts: readonly string[], separator: string): string {
  checkTextLength(parts.reduce((total, part) => total + part.length + separator.length, 0));
  return parts.join(separator);
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  const [upper = '', ...expanded] = first.toUpperCase();
  return upper + expanded.join('').toLowerCase() + text.slice(first.length).toLowerCase();
}

export function title(text: string): string {
  return text.replace(/\p{Cased}+/gu, capitalize);
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

export function justify(text: string, side: 'left' | 'right' | 'center', size: Value, fill: Value = ' '): string {
  if (lengthOf(asText(fill)) !== 1) throw typeError('the fill must be one character');
  const width = asInt(size);
  const missing = Math.max(0, width - lengthOf(text));
  const before = side === 'left' ? 0 : side === 'right' ? missing : Math.floor(missing / 2) + (missing & width & 1);
  return repeatText(asText(fill), before) + text + repeatText(asText(fill), missing - before);
}

/** A method with `start` and `end` arguments. `part` is undefined when they enclose not even the empty text. */
function searching(look: (part: string | undefined, wanted: Value, offset: number) => Value): Native<string> {
  return method('sub start? end?', (text, wanted, start = null, end = null) => {
    if (start === null && end === null) return look(text, wanted, 0);
    const points = codePoints(text);
    const [from, to] = sliceBounds(points.length, start, end);
    const isBeyond = from > to || (start !== null && asInt(start) > points.length);
    return look(isBeyond ? undefined : between(points, from, to), wanted, from);
  });
}

function finding(how: 'indexOf' | 'lastIndexOf', mustExist: boolean): Native<string> {
  return searching((part, wanted, offset) => {
    const needle = asText(wanted);
    const found = part?.[how](needle) ?? -1;
    if (found >= 0) return offset + lengthOf(part!.slice(0, found));
    if (mustExist) throw valueError('the text does not contain that');
    return -1;
  });
}

function affix(how: 'startsWith' | 'endsWith'): Native<string> {
  return searching((part, wanted) =>
    (wanted instanceof Tuple ? wanted : [wanted]).some((each) => part?.[how](asText(each))),
  );
}

function partition(text: string, separator: string, at: number): Value | undefined {
  return at < 0 ? undefined : tuple([text.slice(0, at), separator, text.slice(at + separator.length)]);
}

function matching(pattern: RegExp): Native<string> {
  return method('', (text) => pattern.test(text));
}

function expandTabs(text: string, size: number): string {
  let column = 0;
  return text.replace(/[^]/gu, (point) => {
    const expanded = point === '\t' ? repeatText(' ', size > 0 ? size - (column % size) : 0) : point;
    column = point === '\n' || point === '\r' ? 0 : column + lengthOf(expanded);
    return expanded;
  });
}

export function encode(text: string, encoding: Value = 'utf-8', errors: Value = 'strict'): Buffer {
  return encodeText(text, asText(encoding), asText(errors));
}

function decode(bytes: Buffer, encoding: Value = 'utf-8', errors: Value = 'strict'): string {
  const text = decodeText(bytes, asText(encoding));
  const isIntact = !text.includes('\ufffd') || Buffer.from(text).equals(bytes);
  if (isIntact || errors === 'replace') return text;
  if (errors === 'ignore') return text.replaceAll('\ufffd', '');
  throw new PyError('UnicodeError', 'the bytes do not fit the encoding');
}

/** `format`, `format_map` and `translate` are in attributes.ts, since they look into other values. */
export const TEXT_METHODS = table<string>({
  capitalize: method('', capitalize),
  casefold: method('', (text) => text.toUpperCase().toLowerCase()),
  center: method('width fillchar?', (text, width, fill) => justify(text, 'center', width, fill)),
  count: searching((part, wanted) => {
    if (part === undefined) return 0;
    return wanted === '' ? lengthOf(part) + 1 : part.split(asText(wanted)).length - 1;
  }),
  encode: method('encoding? errors?', encode),
  endswith: affix('endsWith'),
  expandtabs: method('tabsize?', (text, size = 8) => expandTabs(text, asInt(size))),
  find: finding('indexOf', false),
  index: finding('indexOf', true),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isalpha: matching(/^\p{L}+$/u),
  isascii: matching(/^[\0-\x7f]*$/),
  isdecimal: matching(/^\p{Nd}+$/u),
  isdigit: matching(/^[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$/u),
  isidentifier: matching(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  islower: method('', isLower),
  isnumeric: matching(/^\p{N}+$/u),
  isprintable: matching(/^( |[^\p{C}\p{Z}])*$/u),
  isspace: matching(IS_SPACE),
  istitle: method('', (text) => /\p{Cased}/u.test(text) && title(text) === text),
  isupper: method('', isUpper),
  join: method('iterable', (text, items) => joinTexts(toList(items).map(asText), text)),
  ljust: method('width fillchar?', (text, width, fill) => justify(text, 'left', width, fill)),
  lower: method('', (text) => text.toLowerCase()),
  lstrip: method('chars?', (text, characters) => strip(text, 'left', characters)),
  partition: method(
    'sep',
    (text, sep) => partition(text, separatorOf(sep), text.indexOf(asText(sep))) ?? tuple([text, '', '']),
  ),
  removeprefix: method('prefix', (text, prefix) =>
    text.startsWith(asText(prefix)) ? text.slice(asText(prefix).length) : text,
  ),
  removesuffix: method('suffix', (text, suffix) =>
    text.endsWith(asText(suffix)) ? text.slice(0, text.length - asText(suffix).length) : text,
  ),
  replace: method('old new count?', (text, old, fresh, count = -1) =>
    replace(text, asText(old), asText(fresh), asInt(count)),
  ),
  rfind: finding('lastIndexOf', false),
  rindex: finding('lastIndexOf', true),
  rjust: method('width fillchar?', (text, width, fill) => justify(text, 'right', width, fill)),
  rpartition: method(
    'sep',
    (text, sep) => partition(text, separatorOf(sep), text.lastIndexOf(asText(sep))) ?? tuple(['', '', text]),
  ),
  rsplit: method('sep? maxsplit?', rightSplit),
  rstrip: method('chars?', (text, characters) => strip(text, 'right', characters)),
  split: method('sep? maxsplit?', split),
  splitlines: method('keepends?', (text, keepEnds) => splitLines(text, isTruthy(keepEnds))),
  startswith: affix('startsWith'),
  strip: method('chars?', (text, characters) => strip(text, 'both', characters)),
  swapcase: method('', (text) =>
    text.replace(/\p{Cased}/gu, (each) => (isLower(each) ? each.toUpperCase() : each.toLowerCase())),
  ),
  title: method('', title),
  upper: method('', (text) => text.toUpperCase()),
  zfill: method('width', (text, width) =>
    text.replace(/^[+-]?/, (sign) => sign + repeatText('0', asInt(width) - lengthOf(text))),
  ),
});

/** Bytes above 127 become private-use characters, which have no case and are not space, as in Python's bytes. */
const HIGH_BYTES = 0xe000;

function bytesAsText(value: Value): Value {
  if (Array.isArray(value)) return value instanceof Tuple ? tuple(value.map(bytesAsText)) : value.map(bytesAsText);
  if (typeof value === 'string') return expected('bytes', value);
  if (!(value instanceof Uint8Array)) return value;
  return Array.from(value, (byte) => String.fromCharCode(byte < 128 ? byte : HIGH_BYTES + byte)).join('');
}

function textAsBytes(value: Value): Value {
  if (Array.isArray(value)) return value instanceof Tuple ? tuple(value.map(textAsBytes)) : value.map(textAsBytes);
  return typeof value === 'string' ? Buffer.from(value, 'latin1') : value;
}

export const BYTES_METHODS = table<Uint8Array>({
  decode: method('encoding? errors?', (bytes, encoding, errors) => decode(asBytes(bytes), encoding, errors)),
  hex: method('sep?', (bytes, separator = '') =>
    (asBytes(bytes).toString('hex').match(/../g) ?? []).join(asText(separator)),
  ),
});
for (const [name, run] of TEXT_METHODS) {
  if (name === 'encode') continue;
  BYTES_METHODS.set(name, (bytes, args, kwargs) =>
    textAsBytes(settled(run(asText(bytesAsText(bytes)), args.map(bytesAsText), kwargs))),
  );
}
