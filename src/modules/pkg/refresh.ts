// Refreshes the lists of available packages: once in a state run, and only when something is to be installed.
import type { Context } from '../../contract/context.ts';
import type { StateContext } from '../../contract/declare.ts';
import type { Dict, Value } from '../../lang/values.ts';
import { BrineError, failureCodeOf, messageOf } from '../../system/failure.ts';
import type { PackageManager } from './manager.ts';

interface Freshness {
  /** Undefined until the first state that installs packages: a state before that one may yet add a repository. */
  isDue?: boolean;
  problem?: unknown;
  /** The state that met the problem. */
  metBy?: Dict;
}

const KEY = {};

function freshnessOf({ job }: Context): Freshness {
  if (!job.memory.has(KEY)) job.memory.set(KEY, {});
  return job.memory.get(KEY) as Freshness;
}

export async function refreshLists(context: Context, manager: PackageManager, isStrict = false): Promise<Value> {
  const freshness = freshnessOf(context);
  freshness.isDue &&= false;
  try {
    const { answer, problem } = await manager.refresh();
    if (problem && isStrict) throw problem;
    if (problem) context.log.warning(problem.message);
    freshness.problem = problem;
    return answer;
  } catch (error) {
    freshness.problem = error;
    throw error;
  }
}

/** Gives a function that refreshes on its first call, if this state is to refresh at all. */
export function refresherFor(context: StateContext, manager: PackageManager, refresh: boolean | undefined) {
  const freshness = freshnessOf(context);
  freshness.isDue ??= true;
  // Another attempt by `retry` must ask the repository again.
  const isRetry = freshness.problem !== undefined && freshness.metBy === context.state.low;
  let isWanted = refresh ?? (freshness.isDue || isRetry);
  return async (): Promise<void> => {
    if (isWanted || freshness.problem) freshness.metBy = context.state.low;
    if (isWanted) await refreshLists(context, manager);
    isWanted = false;
  };
}

/** A package that cannot be found after a failed refresh is the repository's fault, not the name's. */
export function blameRefresh(context: Context, error: unknown): unknown {
  const { problem } = freshnessOf(context);
  if (problem === undefined || failureCodeOf(error) !== 'pkg.not_found') return error;
  const message = `${messageOf(error)}\nThe lists of packages could not be refreshed. ${messageOf(problem)}`;
  return new BrineError(failureCodeOf(problem), message);
}
