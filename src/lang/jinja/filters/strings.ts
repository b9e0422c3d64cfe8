// Salt's filters for text: patterns, hashes, paths, names, sizes and dates.
import { createHash, randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { decodeBase64, hexDigest, hmac, isSameSignature } from '../../digests.ts';
import { fnmatch } from '../../fnmatch.ts';
import { asBytes, asFloat, asInt, asText, table, takes, valueError } from '../../python/arguments.ts';
import { checkItemCount } from '../../python/limits.ts';
import { parseDecimal, parseInteger, truncate } from '../../python/numbers.ts';
import { calculate } from '../../python/operators.ts';
import { Random } from '../../python/random.ts';
import { toList } from '../../python/sequences.ts';
import { strftime } from '../../python/strftime.ts';
import { capitalize, encode, strip } from '../../python/text.ts';
import { compileRegex, escapeRegex, type Regex, RegexFlag } from '../../regex.ts';
import { str } from '../../repr.ts';
import { shellQuote } from '../../shlex.ts';
import { isTruthy, PyError, tuple, type Value } from '../../values.ts';
import type { Filter, Scope } from '../scope.ts';
import { toNum } from './data.ts';

/** The namespace of Salt's `uuid` filter: the same text must give the same id. */
const UUID_NAMESPACE = Buffer.from('91633ebf1c865e33935a28061f4b480e', 'hex');

export function regexOf(pattern: Value, ignoreCase: Value = false, multiline: Value = false): Regex {
  return compileRegex(
    asText(pattern),
    (isTruthy(ignoreCase) ? RegexFlag.IGNORECASE : 0) + (isTruthy(multiline) ? RegexFlag.MULTILINE : 0),
  );
}

function groupsOf(how: 'search' | 'match'): Filter {
  return takes('txt rgx ignorecase? multiline?', (text, pattern, ...flags) => {
    const match = regexOf(pattern, ...flags)[how](asText(text));
    return match ? tuple(match.groups()) : null;
  });
}

function nameUuid(name: Value): string {
  const bytes = createHash('sha1').update(UUID_NAMESPACE).update(asBytes(name)).digest();
  bytes[6] = (bytes[6]! & 0x0f) | 0x50;
  bytes[8] = (bytes[8]! & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function humanToBytes(size: Value, defaultUnit: Value = 'B', isMetric: Value = false): Value {
  const [, digits = '', suffix = ''] = /^([\d.]*)\s*(.*)$/s.exec(strip(str(size)))!;
  const unit = /^(?:b|([kmgtpezy])(b|ib)?)$/.exec((suffix || asText(defaultUnit)).toLowerCase());
  const amount = toNum(digits);
  if (!unit || typeof amount === 'string') return 0;
  const base = unit[2] === 'b' && isTruthy(isMetric) ? 1000 : 1024;
  return truncate(calculate('*', amount, calculate('**', base, 'bkmgtpezy'.indexOf(unit[1] ?? 'b'))));
}

/** Whether a name fits one of the patterns, each read as a glob and as a regular expression. */
function fitsAny(name: Value, patterns: Value): boolean {
  return (typeof patterns === 'string' ? [patterns] : toList(patterns)).some((pattern) => {
    try {
      return fnmatch(str(name), str(pattern)) || regexOf(str(pattern)).fullmatch(str(name)) !== undefined;
    } catch (error) {
      if (error instanceof PyError && error.kind === 're.error') return false;
      throw error;
    }
  });
}

function toDate(value: Value): Date {
  if (value === null) return new Date();
  const seconds = typeof value === 'string' ? parseDecimal(value) : asFloat(value);
  // A date without a zone is local time, which JavaScript assumes only if a time of day follows.
  const iso = typeof value === 'string' && /^\d{4}-\d\d-\d\d/.test(value) ? value.replace(/^.{10}$/, '$&T00:00') : '';
  const date = seconds === undefined ? new Date(iso) : new Date(seconds * 1000);
  if (Number.isNaN(date.getTime()))
    throw valueError('a date must be seconds since 1970, ISO 8601 text, or None for now');
  return date;
}

const digest = (algorithm: string) => takes('instr', (value) => hexDigest(algorithm, value));
const formatDate = takes('date? format?', (date = null, format = '%Y-%m-%d') => strftime(toDate(date), asText(format)));
const randomHash = takes('size hash_type?', (size, algorithm = null) =>
  hexDigest(asText(algorithm ?? 'md5'), String(new Random().below(asInt(size) + 1))),
);
const number = takes('text', toNum);

export const STRING_FILTERS = table<Scope>({
  base64_decode: takes('instr', decodeBase64),
  base64_encode: takes('instr', (value) => asBytes(value).toString('base64')),
  check_whitelist_blacklist: takes(
    'value whitelist? blacklist?',
    (name, allowed = null, denied = null) =>
      !(isTruthy(denied) && fitsAny(name, denied)) && (!isTruthy(allowed) || fitsAny(name, allowed)),
  ),
  contains_whitespace: takes('text', (text) => toList(text).some((part) => part !== '' && strip(asText(part)) === '')),
  date_format: formatDate,
  hmac: takes('string shared_secret challenge_hmac', (message, secret, challenge) =>
    isSameSignature(hmac('sha256', message, secret, 'base64'), challenge),
  ),
  hmac_compute: takes('string shared_secret', (message, secret) => hmac('sha256', message, secret, 'hex')),
  human_to_bytes: takes('size default_unit? handle_metric?', humanToBytes),
  is_hex: takes('value', (value) => typeof value === 'string' && parseInteger(value, 16) !== undefined),
  md5: digest('md5'),
  path_join: (_scope, parts) =>
    posix.join(...parts.map((part) => posix.normalize(asText(part)))).replace(/(?<=.)\/$/, ''),
  quote: takes('txt', (value) => shellQuote(isTruthy(value) ? asText(value) : '')),
  rand_str: randomHash,
  random_hash: randomHash,
  random_str: takes(
    'size',
    (size) => (checkItemCount(asInt(size)), randomBytes(asInt(size)).toString('base64').slice(0, asInt(size))),
  ),
  regex_escape: takes('value', (text) => escapeRegex(asText(text))),
  regex_match: groupsOf('match'),
  regex_replace: takes('txt rgx val ignorecase? multiline?', (text, pattern, replacement, ...flags) =>
    regexOf(pattern, ...flags).sub(asText(replacement), asText(text)),
  ),
  regex_search: groupsOf('search'),
  sha1: digest('sha1'),
  sha256: digest('sha256'),
  sha512: digest('sha512'),
  skip: takes('data', () => ''),
  str_to_num: number,
  strftime: formatDate,
  to_bytes: takes('s encoding? errors?', (value, encoding, errors) =>
    value instanceof Uint8Array ? value : encode(asText(value), encoding ?? 'utf-8', errors),
  ),
  to_camelcase: takes('snake_input uppercamel?', (text, isUpperFirst = false) =>
    asText(text)
      .split('_')
      .map((word, index) => (index > 0 || isTruthy(isUpperFirst) ? capitalize(word) : word))
      .join(''),
  ),
  to_num: number,
  to_snake_case: takes('camel_input', (text) =>
    asText(text)
      .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=.)(?=\p{Lu}\p{Ll})/gsu, '_')
      .toLowerCase(),
  ),
  uuid: takes('val', nameUuid),
});
