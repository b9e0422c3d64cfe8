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

/** Whether a named argument has a parameter of its own. */
export function declares({ params }: Signature, name: string): boolean {
  const kind = Object.hasOwn(params, name) ? params[name]?.kind : undefined;
  return kind === 'ordinary' || kind === 'keywordOnly';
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
  const bound: Record<string, unknown> = {};
  let extra: Dict | undefined;
  let position = 0;
  for (const name in signature.params) {
    const param = signature.params[name]!;
    if (param.kind === 'keywords') {
      bound[name] = extra = new Dict();
    } else if (param.kind === 'rest') {
      bound[name] = args.slice(position);
      position = args.length;
    } else {
      const isPositional = param.kind === 'ordinary' && position < args.length;
      if (isPositional && kwargs.has(name)) throw invalid(`'${name}' is given twice`);
      bound[name] = readArgument(signature.name, name, param, isPositional ? args[position++] : kwargs.get(name));
    }
  }
  if (position < args.length) throw invalid(`takes at most ${position} positional arguments, not ${args.length}`);
  for (const [key, value] of kwargs) {
    const name = str(key);
    if (declares(signature, name)) continue;
    if (extra) extra.set(key, value);
    else if (onUnknown) onUnknown(name);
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
