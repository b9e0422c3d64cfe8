// Every kind of Salt target, compiled once and then tried on any number of minions.
import { compileGlob, hasGlobCharacters } from '../lang/fnmatch.ts';
import { compileRegex } from '../lang/regex.ts';
import { str } from '../lang/repr.ts';
import { didYouMean } from '../lang/suggest.ts';
import { Dict, PyError, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { compileAddressMatch } from './address.ts';
import { compileDataMatch, type PatternKind } from './data.ts';

export interface Minion {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
}

export interface Target {
  matches(minion: Minion): boolean;
  /** What `matches` reads besides the id, so that a caller can leave the rest unloaded. */
  readonly needs: { readonly grains: boolean; readonly pillar: boolean };
  /** The keys of those that it looks under. Undefined if it may be any. */
  readonly topKeys: ReadonlySet<string> | undefined;
  /** A regular expression can take any time to match. */
  readonly hasRegex: boolean;
}

export interface TargetOptions {
  readonly nodegroups?: Dict | undefined;
  readonly delimiter?: string | undefined;
}

export class UnknownNodegroupError extends BrineError {}

type Test = (minion: Minion) => boolean;

const DATA_TYPES = new Map<string, readonly ['grains' | 'pillar', PatternKind]>([
  ['grain', ['grains', 'glob']],
  ['grain_pcre', ['grains', 'regex']],
  ['pillar', ['pillar', 'glob']],
  ['pillar_pcre', ['pillar', 'regex']],
  ['pillar_exact', ['pillar', 'exact']],
]);
export const TARGET_TYPES = [
  'glob',
  'pcre',
  'list',
  ...DATA_TYPES.keys(),
  'ipcidr',
  'compound',
  'compound_pillar_exact',
  'nodegroup',
];

const TYPE_OF_LETTER = new Map(
  Object.entries({
    G: 'grain',
    P: 'grain_pcre',
    I: 'pillar',
    J: 'pillar_pcre',
    L: 'list',
    S: 'ipcidr',
    E: 'pcre',
    N: 'nodegroup',
    R: 'range',
  }),
);
const PREFIXED_WORD = /^(?:([GPIJ])(.)?|([LSENR]))@(.+)$/s;
const OPERATORS = new Set(['and', 'or', 'not', '(', ')']);
const MAX_NESTING = 100;
const MAX_PATH_PARTS = 64;

export function compileTarget(target: Value, type: string, options: TargetOptions = {}): Target {
  const compiler = new TargetCompiler(options.nodegroups ?? new Dict(), type === 'compound_pillar_exact');
  try {
    const matches = compiler.compile(target, type, options.delimiter || ':');
    return { matches, needs: compiler.needs, topKeys: compiler.topKeys, hasRegex: compiler.hasRegex };
  } catch (error) {
    throw error instanceof PyError ? malformed(target, error.message) : error;
  }
}

/** Whether it matches pillar by a glob or a regular expression. What a nodegroup holds does not count. */
export function hasPillarPattern(target: Value, type: string): boolean {
  if (type !== 'compound') return type === 'pillar_pcre' || (type === 'pillar' && hasGlobCharacters(str(target)));
  return wordsOf(target).some((word) => {
    const [, letter = '', , , pattern = ''] = PREFIXED_WORD.exec(word) ?? [];
    return hasPillarPattern(pattern, TYPE_OF_LETTER.get(letter) ?? 'glob');
  });
}

function malformed(target: Value, reason: string): BrineError {
  return new BrineError('argument.invalid', `The target '${str(target)}' is not valid: ${reason}`);
}

function wordsOf(expression: Value): string[] {
  return Array.isArray(expression) ? expression.map(str) : (str(expression).match(/\S+/g) ?? []);
}

class TargetCompiler {
  readonly needs = { grains: false, pillar: false };
  topKeys: Set<string> | undefined = new Set();
  hasRegex = false;
  readonly #openGroups: string[] = [];
  readonly #groups = new Map<string, Test>();

  constructor(
    private readonly nodegroups: Dict,
    private readonly isPillarExact: boolean,
  ) {}

  compile(target: Value, type: string, delimiter = ':'): Test {
    if (type === 'compound' || type === 'compound_pillar_exact') return this.#compound(target, wordsOf(target));
    if (type === 'list') {
      const ids = new Set(
        Array.isArray(target)
          ? target.map(str)
          : str(target)
              .split(',')
              .map((id) => id.trim()),
      );
      return ({ id }) => ids.has(id);
    }
    if (Array.isArray(target) || target instanceof Dict || target === null)
      throw malformed(target, `a ${type} target must be text`);
    const text = str(target);
    this.hasRegex ||= type.endsWith('pcre');
    if (type === 'nodegroup') return this.#nodegroup(text);
    if (type === 'glob') {
      const glob = compileGlob(text);
      return ({ id }) => glob.test(id);
    }
    if (type === 'pcre') {
      const regex = compileRegex(text);
      return ({ id }) => regex.match(id) !== undefined;
    }
    if (type === 'ipcidr') {
      const test = compileAddressMatch(text);
      if (!test) throw malformed(text, 'it is neither an IP address nor a subnet');
      this.needs.grains = true;
      this.topKeys?.add('ipv4').add('ipv6');
      return ({ grains }) => test(grains);
    }
    return this.#data(text, type, delimiter);
  }

  #data(text: string, type: string, delimiter: string): Test {
    const [source, kind] = DATA_TYPES.get(type) ?? [];
    if (!source || !kind)
      throw new BrineError(
        'unsupported',
        `Targets of type '${type}' are not supported.${didYouMean(type, TARGET_TYPES)}`,
      );
    if (!text.includes(delimiter)) throw malformed(text, `it must have the form KEY${delimiter}VALUE`);
    if (text.split(delimiter).length > MAX_PATH_PARTS)
      throw malformed(text, `it has more than ${MAX_PATH_PARTS} parts`);
    const test = compileDataMatch(text, delimiter, source === 'pillar' && this.isPillarExact ? 'exact' : kind);
    this.needs[source] = true;
    const [key = ''] = text.split(delimiter);
    this.topKeys = key === '*' ? undefined : this.topKeys?.add(key);
    return (minion) => test(minion[source]);
  }

  #nodegroup(name: string): Test {
    const known = this.#groups.get(name);
    if (known) return known;
    const definition = this.nodegroups.get(name) ?? null;
    if (definition === null) {
      const hint = didYouMean(name, [...this.nodegroups.keys()].map(str));
      throw new UnknownNodegroupError('argument.invalid', `There is no nodegroup '${name}'.${hint}`);
    }
    if (this.#openGroups.includes(name)) throw malformed(`N@${name}`, 'the nodegroup contains itself');
    this.#openGroups.push(name);
    const words = wordsOf(definition);
    // A group without operators, prefixes or stars is a list of ids, or a regular expression if it looks like one.
    const isCompound = words.some((word) => OPERATORS.has(word) || word.includes('*') || /^[A-Z].?@/.test(word));
    const test = isCompound
      ? this.#compound(definition, words)
      : this.compile(words.join(','), /[()[\]{}\\?]/.test(words.join('')) ? 'pcre' : 'list');
    this.#groups.set(this.#openGroups.pop()!, test);
    return test;
  }

  #compound(target: Value, words: readonly string[]): Test {
    let position = 0;
    const accept = (word: string) => words[position] === word && ++position > 0;
    const anyOf = (depth: number): Test => {
      const tests = [allOf(depth)];
      while (accept('or')) tests.push(allOf(depth));
      return (minion) => tests.some((test) => test(minion));
    };
    const allOf = (depth: number): Test => {
      const tests = [operand(depth)];
      // `a not b` is read as `a and not b`.
      while (accept('and') || words[position] === 'not') tests.push(operand(depth));
      return (minion) => tests.every((test) => test(minion));
    };
    const operand = (depth: number): Test => {
      if (depth > MAX_NESTING) throw malformed(target, `it is nested more than ${MAX_NESTING} deep`);
      if (accept('not')) {
        const test = operand(depth + 1);
        return (minion) => !test(minion);
      }
      if (accept('(')) {
        const test = anyOf(depth + 1);
        if (!accept(')')) throw malformed(target, "a ')' is missing; brackets need spaces around them");
        return test;
      }
      const word = words[position++];
      if (word === undefined || OPERATORS.has(word))
        throw malformed(target, `something to match is missing ${word ? `before '${word}'` : 'at the end'}`);
      const [, dataLetter, delimiter, letter, pattern = word] = PREFIXED_WORD.exec(word) ?? [];
      return this.compile(pattern, TYPE_OF_LETTER.get(dataLetter ?? letter ?? '') ?? 'glob', delimiter);
    };
    const test = anyOf(0);
    if (position < words.length) throw malformed(target, `expected 'and' or 'or' before '${words[position]}'`);
    return test;
  }
}
