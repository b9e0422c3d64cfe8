// Reads which packages the user asks for, and in which versions.
import type { Context } from '../../contract/context.ts';
import { optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { databaseOf, DATABASES } from './databases.ts';

export interface Request {
  readonly name: string;
  /** Empty for any version; `latest`; or conditions such as `>=1.2, <2` and `1.4*`. */
  readonly version: string;
  /** The address of a package file. */
  readonly source?: string;
}

type Pairs = readonly (readonly [name: string, value: string])[];

function readPairs(value: Value): Pairs | undefined {
  if (value === null) return undefined;
  const pairs = (value === '' || value === false ? [] : asList(value))
    .flatMap((item): [Value, Value][] => (item instanceof Dict ? [...item] : [[item, null]]))
    .map(([name, detail]) => [p.text.read(name), isTruthy(detail) || detail === 0 ? p.text.read(detail) : ''] as const);
  return pairs.every((pair): pair is readonly [string, string] => !pair.includes(undefined)) ? pairs : undefined;
}

export const requestParams = {
  version: textOrNothing,
  pkgs: new Param("a list of names, each alone or as 'name: version'", readPairs).optional(),
  normalize: p.bool.default(true),
  ignore_epoch: optionalSwitch,
};
export const sourcesParam = new Param("a list of 'name: address'", readPairs).optional();

export type RequestArgs = Partial<Args<typeof requestParams>> & {
  readonly name: string;
  readonly sources?: Pairs | undefined;
};

/** To apt, a hyphen at the end asks for removal, and a tilde or a question mark at the start begins a search. */
export const isPackageName = (name: string) => /^[\w@/*][^\s\p{Cc}]*(?<!-)$/u.test(name);

export function checkName(name: string): string {
  if (isPackageName(name)) return name;
  throw new BrineError('argument.invalid', `'${name}' cannot be the name of a package`);
}

/** As the list of installed packages has it: without the host's own architecture. */
export function plainName(context: Context, name: string): string {
  const native = str(context.grains.get('osarch') ?? '');
  const suffixes = databaseOf(context) === DATABASES.dpkg ? [`:${native}`, ':all'] : [`.${native}`, '.noarch'];
  const suffix = suffixes.find((each) => name.endsWith(each));
  return suffix ? name.slice(0, -suffix.length) : name;
}

export function readRequests(context: Context, args: RequestArgs, check = checkName): Request[] {
  const { pkgs, sources } = args;
  const nameOf = (name: string) => check(args.normalize === false ? name : plainName(context, name));
  if (sources?.length) {
    if (pkgs?.length) throw new BrineError('argument.invalid', "give either 'pkgs' or 'sources', not both");
    return sources.map(([name, source]) => {
      if (!source) throw new BrineError('argument.invalid', `'sources' has no address for ${name}`);
      return { name: nameOf(name), version: '', source };
    });
  }
  const pairs = pkgs ?? (args.name ? [[args.name, args.version ?? ''] as const] : []);
  const requests = pairs.map(([text, version]) => {
    const [name = '', attached = ''] = text.split(/=(.*)/s);
    const request = { name: nameOf(name), version: (version || attached).trim() };
    if (request.version) conditionsOf(request.version);
    return request;
  });
  return [...new Map(requests.map((request) => [request.name, request])).values()];
}

const OPERATORS: Readonly<Record<string, (order: number) => boolean>> = {
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

function conditionsOf(text: string): { operator: string; version: string }[] {
  return text.split(',').map((condition) => {
    const [, operator = '==', version] = /^\s*([<>]=?|[!=]?=)?\s*([\w*][^\s<>=]*)\s*$/.exec(condition) ?? [];
    if (!version) throw new BrineError('argument.invalid', `'${text}' is not a version, or a condition such as >=1.2`);
    return { operator: operator === '=' ? '==' : operator, version };
  });
}

export interface Leeway {
  readonly ignore_epoch?: boolean | undefined;
  /** A single exact version counts as a minimum. */
  readonly allow_updates?: boolean;
}

export function satisfies(
  compare: (left: string, right: string) => number,
  actual: string,
  wanted: string,
  { ignore_epoch, allow_updates }: Leeway = {},
): boolean {
  const conditions = wanted ? conditionsOf(wanted) : [];
  return conditions.every(({ operator, version }) => {
    const ignoresEpoch = ignore_epoch ?? !/[<>:]/.test(operator + version);
    const [left = '', right = ''] = [actual, version].map((each) => (ignoresEpoch ? each.replace(/^\d+:/, '') : each));
    if (operator === '==' && (fnmatch(actual, version) || fnmatch(left, right))) return true;
    const isMinimum = allow_updates && operator === '==' && conditions.length === 1;
    if (version.includes('*') && operator === '==' && !isMinimum) return false;
    return OPERATORS[isMinimum ? '>=' : operator]!(compare(left, right.replace(/\.?\*$/, '')));
  });
}
