// Jinja's filters for text and numbers.
import {
  asFloat,
  asInt,
  asText,
  expected,
  method,
  Missing,
  table,
  takes,
  typeError,
  valueError,
} from '../../python/arguments.ts';
import { percentFormat } from '../../python/format.ts';
import { repeatText } from '../../python/limits.ts';
import { fixed, isWhole, parseDecimal, parseInteger, round, truncate } from '../../python/numbers.ts';
import { calculate, isNumeric, negate } from '../../python/operators.ts';
import { prettyFormat, wrap } from '../../python/pretty.ts';
import { lengthOf, slice } from '../../python/sequences.ts';
import { capitalize, joinTexts, justify, replace, SPACE, splitLines, strip } from '../../python/text.ts';
import { str } from '../../repr.ts';
import { float, isTruthy, toNumber, tuple, type Value } from '../../values.ts';
import { Markup, Undefined } from '../objects.ts';
import type { Scope } from '../scope.ts';

const TITLE_WORD = new RegExp(`[^-({[<${SPACE}]+`, 'gu');

function indent(text: Value, width: Value = 4, first: Value = false, blank: Value = false): string {
  const margin = typeof width === 'string' ? width : repeatText(' ', asInt(width));
  const lines = splitLines(`${asText(text)}\n`).map((line, index) => {
    const isIndented = index === 0 ? isTruthy(first) : line !== '' || isTruthy(blank);
    return isIndented ? margin + line : line;
  });
  return joinTexts(lines, '\n');
}

function shorten(
  text: Value,
  length: Value = 255,
  killWords: Value = false,
  end: Value = '...',
  leeway: Value = null,
): Value {
  const room = asInt(length) - lengthOf(asText(end));
  if (room < 0) throw valueError('the length is too short even for the ending');
  if (lengthOf(text) <= asInt(length) + asInt(leeway ?? 5)) return text;
  const kept = asText(slice(text, 0, room, null));
  return (isTruthy(killWords) || !kept.includes(' ') ? kept : kept.slice(0, kept.lastIndexOf(' '))) + asText(end);
}

/** `float(value)`, or undefined where that raises. */
function toFloat(value: Value): number | undefined {
  if (value instanceof Missing) value.fail();
  if (isNumeric(value)) return toNumber(value);
  return typeof value === 'string' || value instanceof Uint8Array
    ? parseDecimal(Buffer.from(value).toString())
    : undefined;
}

function toInt(value: Value, fallback: Value = 0, base: Value = 10): Value {
  const exact =
    typeof value === 'string' ? parseInteger(value, asInt(base)) : isWhole(value) ? truncate(value) : undefined;
  if (exact !== undefined) return exact;
  const number = toFloat(value);
  return number === undefined || Number.isNaN(number) ? fallback : truncate(number);
}

function roundBy(value: Value, precision: Value = 0, how: Value = 'common'): Value {
  if (!isNumeric(value)) return expected('a number', value);
  if (how === 'common') return precision === null ? truncate(round(value, 0)) : round(value, asInt(precision));
  if (how !== 'ceil' && how !== 'floor') throw valueError("the method must be 'common', 'ceil' or 'floor'");
  const scale = calculate('**', 10, precision);
  const scaled = calculate('*', value, scale);
  return calculate('/', isWhole(scaled) ? scaled : truncate(Math[how](asFloat(scaled))), scale);
}

function fileSize(value: Value, binary: Value = false): string {
  const bytes = toFloat(value) ?? expected('a number', value);
  const base = isTruthy(binary) ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${truncate(bytes)} Bytes`;
  let power = 1;
  while (power < 8 && bytes >= base ** (power + 1)) power++;
  const unit = base === 1024 ? `${'KMGTPEZY'[power - 1]}i` : 'kMGTPEZY'[power - 1];
  return `${fixed((base * bytes) / base ** (power + 1), 1)} ${unit}B`;
}

const withDefault = takes('value default_value? boolean?', (value, fallback = '', alsoIfFalse = false) =>
  value instanceof Undefined || (isTruthy(alsoIfFalse) && !isTruthy(value)) ? fallback : value,
);

export const TEXT_FILTERS = table<Scope>({
  abs: takes('x', (value) =>
    asFloat(value) < 0 ? negate(value) : isWhole(value) ? truncate(value) : float(Math.abs(asFloat(value))),
  ),
  capitalize: takes('s', (text) => capitalize(str(text))),
  center: takes('value width?', (text, width = 80) => justify(str(text), 'center', width)),
  d: withDefault,
  default: withDefault,
  filesizeformat: takes('value binary?', fileSize),
  float: takes('value default?', (value, fallback = float(0)) => {
    const number = toFloat(value);
    return number === undefined ? fallback : float(number);
  }),
  format: (_scope, [template = '', ...args], kwargs) => {
    if (args.length > 0 && kwargs.size > 0) throw typeError('takes positional or named arguments, not both');
    return percentFormat(str(template), kwargs.size > 0 ? kwargs : tuple(args));
  },
  indent: takes('s width? first? blank?', indent),
  int: takes('value default? base?', toInt),
  lower: takes('s', (text) => str(text).toLowerCase()),
  pprint: takes('value', prettyFormat),
  replace: takes('s old new count?', (text, old, fresh, count) =>
    replace(str(text), str(old), str(fresh), asInt(count ?? -1)),
  ),
  round: takes('value precision? method?', roundBy),
  string: takes('value', (value) => (value instanceof Markup ? value : str(value))),
  title: takes('s', (text) =>
    str(text).replace(TITLE_WORD, (word) =>
      word.replace(/^(.)(.*)/su, (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase()),
    ),
  ),
  trim: takes('value chars?', (text, characters) => strip(str(text), 'both', characters)),
  truncate: takes('s length? killwords? end? leeway?', shorten),
  upper: takes('s', (text) => str(text).toUpperCase()),
  wordcount: takes('s', (text) => str(text).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0),
  wordwrap: method(
    's width? break_long_words? wrapstring? break_on_hyphens?',
    ({ run }, text, width = 79, breakLong = true, joint = null, onHyphens = true) => {
      const newline = asText(joint ?? run.environment.syntax.newline_sequence);
      const paragraphs = splitLines(asText(text)).map((line) =>
        wrap(line, asInt(width), isTruthy(breakLong), isTruthy(onHyphens)).join(newline),
      );
      return paragraphs.join(newline);
    },
  ),
});
