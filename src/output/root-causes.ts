// Groups the minions of a job by why they failed.
import { str } from '../lang/repr.ts';
import { Dict, type Value } from '../lang/values.ts';
import type { Failure } from '../system/failure.ts';
import { isStateRun } from './state-results.ts';

export interface Cause {
  readonly code: string;
  /** The ID of the state, unless the job failed as a whole. */
  readonly state?: string;
}

/** The failures of a job that do not merely follow from another. */
export function rootCauses(value: Value, failure: Failure | undefined): Cause[] {
  const failedStates = (isStateRun(value) ? [...value] : []).flatMap(([key, state]) => {
    if (!(state instanceof Dict) || state.get('result') !== false) return [];
    const cause = state.get('failure');
    const code = str((cause instanceof Dict && cause.get('code')) || 'state.failed');
    return [{ code, state: str(key).split('_|-')[1] ?? '' }];
  });
  const roots = failedStates.filter(({ code }) => code !== 'requisite.failed');
  return roots.length > 0 ? roots : [{ code: failure?.code ?? 'job.lost' }];
}

/** Each cause in words, with its minions; the most widespread first. */
export function groupByCause(
  minions: Iterable<{ readonly minion: string; readonly causes: readonly Cause[] }>,
): [cause: string, minions: string[]][] {
  const groups = new Map<string, Set<string>>();
  for (const { minion, causes } of minions) {
    for (const { code, state } of causes) {
      const label = state === undefined ? code : `${code} in ${state}`;
      groups.set(label, (groups.get(label) ?? new Set()).add(minion));
    }
  }
  return Array.from(groups, ([label, ids]): [string, string[]] => [label, [...ids].sort()]).sort(
    (left, right) => right[1].length - left[1].length || left[0].localeCompare(right[0]),
  );
}
