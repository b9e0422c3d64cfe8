// Calls from an extension back into Brine's functions and states.
import { bindArguments } from '../contract/bind.ts';
import { type Context, quietly } from '../contract/context.ts';
import { failedBy, type Outcome, type StateContext } from '../contract/declare.ts';
import { callFunction } from '../contract/registry.ts';
import { Dict, dict, type Value } from '../lang/values.ts';
import { BrineError, failureToDict } from '../system/failure.ts';

/** What it calls is never the job's own function: a command gets no shell unasked, and a failure is the caller's to judge. */
export function asCaller<C extends Context>(context: C): C {
  const { checkpoints: _checkpoints, ...job } = context.job;
  return quietly({ ...context, job: { ...job, fun: '' }, files: context.functionFiles ?? context.files });
}

export async function callBack(context: Context, name: string, args: Value[], kwargs: Dict): Promise<Value> {
  return callFunction(asCaller(context), name, args, kwargs);
}

/** Gives Salt's form of a state's result. In a dry run nothing is applied, whatever `isTest` says. */
export async function callState(
  given: Context,
  name: string,
  { args, kwargs, isTest }: { args: Value[]; kwargs: Dict; isTest: boolean },
): Promise<Dict> {
  if (!isInState(given)) throw new BrineError('unsupported', `the state '${name}' can be called only from a state`);
  const state = { ...given.state, isTest: given.state.isTest || isTest, canResume: () => false };
  const context = { ...asCaller(given), state };
  const declaration = await context.registry.findState(name);
  if (!declaration) throw new BrineError('function.not_found', `The state '${name}' is not available.`);
  const bound = bindArguments(declaration, args, kwargs, (unknown) => {
    if (!unknown.startsWith('__')) context.log.warning(`${name} has no argument '${unknown}', so it is ignored.`);
  });
  let outcome: Outcome;
  try {
    const observed = await declaration.plan(context, bound);
    if (!('apply' in observed)) outcome = observed;
    else outcome = state.isTest ? { ...observed, result: null } : await observed.apply();
  } catch (error) {
    outcome = failedBy(error, new Dict());
  }
  const { result, changes, comment, failure, warnings } = outcome;
  return dict({
    name: outcome.name ?? kwargs.get('name') ?? args[0] ?? null,
    result,
    changes,
    comment,
    failure: failure && failureToDict(failure),
    warnings: warnings?.length ? [...warnings] : undefined,
  });
}

export function isInState(context: Context): context is StateContext {
  return 'state' in context;
}
