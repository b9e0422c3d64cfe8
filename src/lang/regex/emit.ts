// Writes a parsed Python regular expression as a JavaScript one. Group n becomes the named group `gn`.
import { type Node, type Range, regexError, RegexFlag } from './parse.ts';

export interface Translation {
  readonly source: string;
  readonly flags: string;
  /** It may match nothing at a place where it could also match something. */
  readonly mayPreferEmpty: boolean;
}

const ASCII_CATEGORIES = new Map(Object.entries({ d: '0-9', s: '\\t-\\r ', w: '0-9A-Za-z_' }));
const UNICODE_CATEGORIES = new Map(
  Object.entries({
    d: '\\p{Nd}',
    s: '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000',
    w: '\\p{L}\\p{N}_',
  }),
);
/** No character above this has another case. */
const LAST_CASED = 0x1e943;

export function translate(root: Node, pattern: string): Translation {
  const nodes = [...descendants(root)];
  // JavaScript's flag covers the whole expression and all of Unicode; otherwise each set lists both cases itself.
  const foldsEverywhere = nodes.every(
    (node) => !('flags' in node) || (node.flags & (RegexFlag.IGNORECASE | RegexFlag.ASCII)) === RegexFlag.IGNORECASE,
  );
  const unsupported = (what: string) => regexError(`the regular expression '${pattern}' is not supported: ${what}`);
  let atomicCount = 0;

  /** `certain` holds the groups that must have matched by this point, and gains those that this node adds. */
  const emit = (node: Node, certain: Set<number>): string => {
    switch (node.kind) {
      case 'set':
        return emitSet(node, !foldsEverywhere && (node.flags & RegexFlag.IGNORECASE) !== 0);
      case 'anchor':
        return emitAnchor(node.symbol, node.flags);
      case 'sequence':
        return node.items.map((item) => emit(item, certain)).join('');
      case 'choice':
        return `(?:${node.items.map((item) => emit(item, new Set(certain))).join('|')})`;
      case 'capture':
        return `(?<g${node.index}>${emit(node.body, certain.add(node.index))})`;
      case 'look':
        return `(?${node.operator}${emit(node.body, node.operator.endsWith('!') ? new Set(certain) : certain)})`;
      case 'atomic': {
        const name = `atomic${atomicCount++}`;
        return `(?=(?<${name}>${emit(node.body, certain)}))\\k<${name}>`;
      }
      case 'repeat': {
        const body = emit(node.body, node.min > 0 ? certain : new Set(certain));
        // JavaScript's `?` refuses a body that matches nothing, and would leave its groups unset.
        if (node.min === 0 && node.max === 1) return node.isLazy ? `(?:|${body})` : `(?:${body}|)`;
        return `(?:${body}){${node.min},${node.max === Infinity ? '' : node.max}}${node.isLazy ? '?' : ''}`;
      }
      case 'reference':
        // In Python such a reference fails, where in JavaScript it matches.
        if (!certain.has(node.index)) throw unsupported('it refers back to a group that may not have matched');
        if (!foldsEverywhere && node.flags & RegexFlag.IGNORECASE) {
          throw unsupported('it refers back to a group while ignoring case only in part');
        }
        return `\\k<g${node.index}>`;
    }
  };
  return {
    source: emit(root, new Set()),
    flags: foldsEverywhere ? 'iu' : 'u',
    mayPreferEmpty: nodes.some((node) => node.kind === 'choice' || (node.kind === 'repeat' && node.isLazy)),
  };
}

function* descendants(node: Node): Generator<Node> {
  yield node;
  if ('body' in node) yield* descendants(node.body);
  if ('items' in node) for (const item of node.items) yield* descendants(item);
}

function category(letter: string, flags: number): string {
  return (flags & RegexFlag.ASCII ? ASCII_CATEGORIES : UNICODE_CATEGORIES).get(letter.toLowerCase())!;
}

function emitAnchor(symbol: string, flags: number): string {
  const isMultiline = flags & RegexFlag.MULTILINE;
  if (symbol === 'A') return '^';
  if (symbol === 'Z') return '$';
  if (symbol === '^') return isMultiline ? '(?:^|(?<=\\n))' : '^';
  if (symbol === '$') return isMultiline ? '(?=\\n|$)' : '(?=\\n?$)';
  const word = `[${category('w', flags)}]`;
  if (symbol === 'b') return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
  return `(?!^$)(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`;
}

function emitSet({ isNegated, ranges, categories, flags }: Node & { kind: 'set' }, addsOtherCase: boolean): string {
  const all = addsOtherCase ? [...ranges, ...otherCases(ranges, flags & RegexFlag.ASCII ? 0x7f : LAST_CASED)] : ranges;
  let members = all.map(([from, to]) => (from === to ? point(from) : `${point(from)}-${point(to)}`)).join('');
  const complements: string[] = [];
  for (const letter of categories) {
    if (letter === letter.toLowerCase()) members += category(letter, flags);
    else complements.push(`[^${category(letter, flags)}]`);
  }
  if (complements.length === 0) return `[${isNegated ? '^' : ''}${members}]`;
  const choices = [...(members ? [`[${members}]`] : []), ...complements];
  if (choices.length === 1 && !isNegated) return choices[0]!;
  return `(?:(?${isNegated ? '!' : '='}${choices.join('|')})[^])`;
}

function* otherCases(ranges: readonly Range[], limit: number): Generator<Range> {
  for (const [from, to] of ranges) {
    for (let code = from; code <= Math.min(to, limit); code++) {
      const character = String.fromCodePoint(code);
      for (const other of [character.toLowerCase(), character.toUpperCase()]) {
        const otherCode = other.codePointAt(0)!;
        if (other.length === character.length && (otherCode < from || otherCode > to)) yield [otherCode, otherCode];
      }
    }
  }
}

function point(code: number): string {
  return `\\u{${code.toString(16)}}`;
}
