// The syndics that are attached to this installation.
import type { Db } from './schema.ts';

/** How far a syndic has reported its event log. The master that holds it keeps the link to the upper master. */
export const UPLINK_CURSOR = 'syndic';

export interface SyndicSummary {
  readonly id: string;
  readonly isConnected: boolean;
  /** While it is connected, when it arrived. */
  readonly lastSeen: number;
  /** Why it left. Null while it is connected. */
  readonly reason: string | null;
  readonly address: string;
  readonly version: string;
  /** How many are behind it, at any depth. */
  readonly minions: number;
  /** The ids of its minions that something else has too. */
  readonly conflicts: string[];
}

/** Sorted by id. */
export async function listSyndics(db: Db): Promise<SyndicSummary[]> {
  const rows = await db
    .selectFrom('syndics')
    .selectAll()
    .select((row) =>
      row
        .selectFrom('minions')
        .select((each) => each.fn.countAll<number>().as('count'))
        .whereRef('minions.syndic', '=', 'syndics.id')
        .as('minions'),
    )
    .orderBy('id')
    .execute();
  const conflicts = await listConflicts(db);
  return rows.map(({ id, left_at, left_reason, last_seen, address, version, minions }) => ({
    id,
    isConnected: left_at === null,
    lastSeen: last_seen,
    reason: left_reason,
    address,
    version,
    minions: minions ?? 0,
    conflicts: conflicts.flatMap(({ syndic, minion }) => (syndic === id ? [minion] : [])),
  }));
}

export function listConflicts(db: Db) {
  return db.selectFrom('syndic_conflicts').selectAll().orderBy('minion').orderBy('syndic').execute();
}
