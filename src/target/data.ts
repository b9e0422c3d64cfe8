// Matches expressions such as `site:city:os*` against grains or pillar.
import { compileGlob } from '../lang/fnmatch.ts';
import { compileRegex, RegexFlag } from '../lang/regex.ts';
import { str } from '../lang/repr.ts';
import { traverse } from '../lang/traverse.ts';
import { asList, Dict, type Value } from '../lang/values.ts';

export type PatternKind = 'glob' | 'regex' | 'exact';

/** One way to read an expression: the path before one of its delimiters, and the pattern after it. */
interface Reading {
  readonly path: readonly string[];
  readonly pattern: Pattern;
}

interface Pattern {
  readonly text: string;
  readonly fits: (value: Value) => boolean;
  readonly readings: readonly Reading[];
  /** What follows a leading `*:`, which stands for any key. */
  readonly underAnyKey: Pattern | undefined;
}

/** Values may hold the delimiter too, so every split of the expression is tried. Case matters only in keys. */
export function compileDataMatch(expression: string, delimiter: string, kind: PatternKind): (data: Dict) => boolean {
  const parts = expression.split(delimiter);
  const suffixes: Pattern[] = [];
  const problems: unknown[] = [];
  for (let start = parts.length - 1; start >= 0; start--) {
    const text = parts.slice(start).join(delimiter);
    const readings = suffixes.map((pattern, index) => ({ path: parts.slice(start, start + index + 1), pattern }));
    let fits: Pattern['fits'] = () => false;
    try {
      if (start > 0) fits = compileValueMatch(text, kind);
    } catch (error) {
      problems.push(error);
    }
    suffixes.unshift({ text, fits, readings, underAnyKey: parts[start] === '*' ? suffixes[0] : undefined });
  }
  if (problems.length === parts.length - 1) throw problems.at(-1);
  const whole = suffixes[0]!;
  return (data) => (whole.underAnyKey ? dictFits(data, whole) : someReadingFits(data, whole));
}

function compileValueMatch(pattern: string, kind: PatternKind): Pattern['fits'] {
  if (kind === 'regex') {
    const regex = compileRegex(pattern, RegexFlag.IGNORECASE);
    return (value) => regex.match(str(value)) !== undefined;
  }
  const lowered = pattern.toLowerCase();
  if (kind === 'exact') return (value) => str(value).toLowerCase() === lowered;
  const glob = compileGlob(lowered);
  return (value) => glob.test(str(value).toLowerCase());
}

function someReadingFits(data: Dict, { readings }: Pattern): boolean {
  return readings.some(({ path, pattern }) => {
    const found = traverse(data, [...path]);
    if (found instanceof Dict) return found.size > 0 && dictFits(found, pattern);
    if (!Array.isArray(found)) return found !== undefined && pattern.fits(found);
    return found.some((item) => (item instanceof Dict && dictFits(item, pattern)) || pattern.fits(item));
  });
}

function dictFits(data: Dict, given: Pattern): boolean {
  const pattern = given.underAnyKey ?? given;
  if (pattern.text === '*' || data.has(pattern.text) || someReadingFits(data, pattern)) return true;
  if (!given.underAnyKey) return false;
  return [...data.values()].some((value) =>
    value instanceof Dict ? dictFits(value, pattern) : asList(value).some(pattern.fits),
  );
}
