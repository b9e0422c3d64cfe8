// Where a job stands on each of its minions, kept up from the changes that the master reports.
import { STATUSES } from './jobs.ts';
import type { Counts, Reply, Status } from './wire.ts';

export interface Board {
  readonly ids: readonly string[];
  readonly statuses: ReadonlyMap<string, Status>;
  readonly counts: Counts;
  readonly cursor: number;
}

/** Gives the same board back if nothing has changed, so that nothing is drawn again. */
export function advanceBoard(board: Board | undefined, { minions, cursor }: Reply<'getJobStatuses'>): Board {
  const changes = STATUSES.flatMap((status) =>
    (minions[status] ?? []).flatMap((id) => (board?.statuses.get(id) === status ? [] : [[id, status] as const])),
  );
  if (board && changes.length === 0 && cursor === board.cursor) return board;
  const statuses = new Map([...(board?.statuses ?? []), ...changes]);
  const counts: Counts = {};
  for (const status of statuses.values()) counts[status] = (counts[status] ?? 0) + 1;
  return {
    ids: board?.ids.length === statuses.size ? board.ids : [...statuses.keys()].sort(),
    statuses,
    counts,
    cursor,
  };
}
