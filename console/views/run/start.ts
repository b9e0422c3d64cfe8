// What the form holds at first, when another view leads to it.
import { api, ApiError } from '../../lib/api.ts';
import { fleetSearch } from '../../lib/fleet-search.ts';
import { BLANK, type Draft, draftFrom, listTarget, narrowingOf } from './draft.ts';

export interface Start {
  readonly initial: Draft;
  readonly startsForReal?: boolean;
  /** Where the target comes from. */
  readonly note?: string | undefined;
}

export async function startFromJob(jid: string, isForReal: boolean, signal: AbortSignal): Promise<Start> {
  const [job, command] = await Promise.all([
    api('getJob', { jid }, { signal }),
    api('getJobCommand', { jid }, { signal }),
  ]);
  const narrowing = narrowingOf(job);
  const minions = narrowing ? Object.values((await api('getJobStatuses', { jid }, { signal })).minions).flat() : [];
  const initial = draftFrom(job, command, minions.sort(), isForReal);
  if (!initial) throw new ApiError(400, 'that job has options or arguments that this form cannot hold');
  const note = narrowing && `That job had ${narrowing}, so this is a list of the minions that it went to.`;
  return { initial, startsForReal: isForReal, note };
}

/** No target says what a filter by presence or outcome does, so the minions are named one by one. */
export async function startFromFleet(search: string, signal: AbortSignal): Promise<Start> {
  const wanted = fleetSearch(Object.fromEntries(new URLSearchParams(search)));
  const { ids } = await api('searchFleet', wanted, { signal });
  if (ids.length === 0) throw new ApiError(404, "the fleet's filters leave no minion");
  const target = listTarget(ids);
  if (!target) throw new ApiError(400, 'one of those minions has a space in its id, which a list cannot hold');
  return { initial: { ...BLANK, ...target }, note: "These are the minions that the fleet's filters left." };
}
