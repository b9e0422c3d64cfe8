// Matches a call's arguments to declared parameters.
import { str } from '../lang/repr.ts';
import { didYouMean } from '../lang/suggest.ts';
import { Dict, typeName, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { type Args, p, type Param, type Params } from './params.ts';

export interface Signature<P extends Params = Params> {
  readonly name: string;
  readonly params: P;
}

/** What a call needs to know of its parameters, of which there may be dozens, without going through them all. */
interface Layout {
  readonly defaults: Readonly<Record<string, unknown>>;
  readonly named: ReadonlyMap<string, Param<unknown>>;
  readonly positional: readonly string[];
  readonly required: readonly string[];
  readonly rest: string | undefined;
  readonly keywords: string | undefined;
}

const layouts = new WeakMap<Params, Layout>();

function layoutOf(params: Params): Layout {
  const known = layouts.get(params);
  if (known) return known;
  const all = Object.entries(params);
  const named = all.filter(([, { kind }]) => kind === 'ordinary' || kind === 'keywordOnly');
  const restAt = all.findIndex(([, { kind }]) => kind === 'rest');
  const layout = {
    defaults: Object.fromEntries(all.map(([name, { fallback }]) => [name, fallback?.value])),
    named: new Map(named),
    positional: all
      .slice(0, restAt < 0 ? undefined : restAt)
      .flatMap(([name, { kind }]) => (kind === 'ordinary' ? name : [])),
    required: named.flatMap(([name, { fallback }]) => (fallback ? [] : name)),
    rest: all[restAt]?.[0],
    keywords: all.find(([, { kind }]) => kind === 'keywords')?.[0],
  };
  layouts.set(params, layout);
  return layout;
}

/** Whether a named argument has a parameter of its own. */
export function declares({ params }: Signature, name: string): boolean {
  return layoutOf(params).named.has(name);
}

export function takesKeywords({ params }: Signature): boolean {
  return layoutOf(params).keywords !== undefined;
}

/**
 * Checks and converts arguments. A named argument that is not declared goes to the `p.keywords` parameter if there
 * is one, else to `onUnknown` if given, and is otherwise an error.
 */
export function bindArguments<P extends Params>(
  signature: Signature<P>,
  args: readonly Value[],
  kwargs: Dict,
  onUnknown?: (name: string) => void,
): Args<P> {
  const invalid = (reason: string) => new BrineError('argument.invalid', `${signature.name}: ${reason}`);
  const { defaults, named, positional, required, rest, keywords } = layoutOf(signature.params);
  const bound = { ...defaults };
  const bind = (name: string, given: Value | undefined) =>
    (bound[name] = readArgument(signature.name, name, named.get(name)!, given));
  positional.slice(0, args.length).forEach((name, index) => {
    if (kwargs.has(name)) throw invalid(`'${name}' is given twice`);
    bind(name, args[index]);
  });
  const extra = new Dict();
  kwargs.forEach((value, key) => (named.has(str(key)) ? bind(str(key), value) : extra.set(key, value)));
  for (const name of required) if (bound[name] === undefined) bind(name, undefined);
  if (rest !== undefined) bound[rest] = args.slice(positional.length);
  else if (args.length > positional.length)
    throw invalid(`takes at most ${positional.length} positional arguments, not ${args.length}`);
  if (keywords !== undefined) bound[keywords] = extra;
  else
    for (const name of Array.from(extra.keys(), str)) {
      if (onUnknown) onUnknown(name);
      else throw invalid(`there is no argument '${name}'.${didYouMean(name, Object.keys(signature.params))}`);
    }
  return bound as Args<P>;
}

function readArgument(owner: string, name: string, param: Param<unknown>, given: Value | undefined): unknown {
  const value = given === undefined ? undefined : param.read(given);
  if (value !== undefined) return value;
  if (param.fallback && (given === undefined || given === null)) return param.fallback.value;
  if (given === undefined) throw new BrineError('argument.invalid', `${owner}: the argument '${name}' is missing`);
  if (param.read === p.unsupported.read) {
    throw new BrineError('unsupported', `${owner}: the argument '${name}' is not supported`);
  }
  throw new BrineError('argument.invalid', `${owner}: '${name}' must be ${param.expects}, not this ${typeName(given)}`);
}
