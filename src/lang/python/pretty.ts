// Python's `pprint.pformat`, and `textwrap.wrap` as Jinja uses it.
import { compare, compareText } from '../compare.ts';
import { repr } from '../repr.ts';
import { Dict, PyError, Tuple, tuple, typeName, type Value } from '../values.ts';
import { valueError } from './arguments.ts';
import { lengthOf } from './sequences.ts';
import { splitLines, strip } from './text.ts';

const WIDTH = 80;

function compareKeys(left: Value, right: Value): number {
  try {
    return compare(left, right);
  } catch (error) {
    if (error instanceof PyError) return compareText(typeName(left), typeName(right));
    throw error;
  }
}

function withSortedKeys(value: Value): Value {
  if (Array.isArray(value))
    return value instanceof Tuple ? tuple(value.map(withSortedKeys)) : value.map(withSortedKeys);
  if (!(value instanceof Dict)) return value;
  return new Dict([...value].sort(([a], [b]) => compareKeys(a, b)).map(([key, item]) => [key, withSortedKeys(item)]));
}

export function prettyFormat(value: Value): string {
  return layOut(withSortedKeys(value), 0, 0);
}

/** `column` is where the value starts, and `after` the length of the punctuation that follows its last line. */
function layOut(value: Value, column: number, after: number): string {
  const flat = repr(value);
  if (lengthOf(flat) <= WIDTH - column - after) return flat;
  if (typeof value === 'string')
    return column === 0 ? layOutText(value, 1, 1, '(', ')') : layOutText(value, column, after, '', '');
  const between = `,\n${' '.repeat(column + 1)}`;
  if (value instanceof Dict) {
    const entries = [...value].map(([key, item], index) => {
      const label = `${repr(key)}: `;
      return label + layOut(item, column + 1 + lengthOf(label), index === value.size - 1 ? after + 1 : 1);
    });
    return `{${entries.join(between)}}`;
  }
  if (!Array.isArray(value)) return flat;
  const close = value instanceof Tuple && value.length === 1 ? ',)' : flat.at(-1)!;
  const items = value.map((item, index) =>
    layOut(item, column + 1, index === value.length - 1 ? after + close.length : 1),
  );
  return flat[0] + items.join(between) + close;
}

function layOutText(text: string, column: number, after: number, open: string, close: string): string {
  const pieces: string[] = [];
  splitLines(text, true).forEach((line, lineIndex, lines) => {
    let piece = '';
    (line.match(/\S+\s*|\s+/g) ?? []).forEach((word, index, words) => {
      const room = WIDTH - column - (lineIndex === lines.length - 1 && index === words.length - 1 ? after : 0);
      if (piece && lengthOf(repr(piece + word)) > room) pieces.push(piece);
      else word = piece + word;
      piece = word;
    });
    pieces.push(piece);
  });
  return pieces.length <= 1
    ? repr(text)
    : open + pieces.map((piece) => repr(piece)).join(`\n${' '.repeat(column)}`) + close;
}

const AROUND_SPACE = '(?<=[\\t-\\r ])(?![\\t-\\r ])|(?<![\\t-\\r ])(?=[\\t-\\r ])';
const [LETTER, WORD, WORD_END] = ['[\\p{L}_]', '[\\p{L}\\p{N}_]', '[\\p{L}\\p{N}_!"\'&.,?]'];
const AFTER_HYPHEN = `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`;
const AROUND_DASH = `(?<=${WORD_END})(?=--+${WORD})|(?<=${WORD_END}--+)(?=${WORD})`;

export function wrap(text: string, width: number, breakLongWords: boolean, breakOnHyphens: boolean): string[] {
  if (width < 1) throw valueError('the width must be at least 1');
  const breaks = new RegExp(breakOnHyphens ? [AROUND_SPACE, AFTER_HYPHEN, AROUND_DASH].join('|') : AROUND_SPACE, 'u');
  const remaining = text === '' ? [] : text.split(breaks).reverse();
  const lines: string[] = [];
  while (remaining.length > 0) {
    if (lines.length > 0 && strip(remaining.at(-1)!) === '') remaining.pop();
    const line: string[] = [];
    let room = width;
    while (remaining.length > 0 && lengthOf(remaining.at(-1)!) <= room) {
      room -= lengthOf(remaining.at(-1)!);
      line.push(remaining.pop()!);
    }
    const word = [...(remaining.at(-1) ?? '')];
    if (word.length > width && breakLongWords) {
      const hyphen = breakOnHyphens ? word.slice(0, room).lastIndexOf('-') : -1;
      const end = hyphen > 0 && word.slice(0, hyphen).some((point) => point !== '-') ? hyphen + 1 : room;
      line.push(word.splice(0, end).join(''));
      remaining[remaining.length - 1] = word.join('');
    } else if (word.length > width && line.length === 0) {
      line.push(remaining.pop()!);
    }
    if (line.length > 0 && strip(line.at(-1)!) === '') line.pop();
    if (line.length > 0) lines.push(line.join(''));
  }
  return lines;
}
