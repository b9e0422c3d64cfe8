// This installation's minions, as a syndic tells its upper master of them.
import { randomUUID } from 'node:crypto';
import { setFact } from './facts.ts';
import type { Db } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';

/** Call it with every change to `minions`. A syndic then reads one value, not every row, to find that nothing is new. */
export function touchRoster(transaction: Transaction): Promise<void> {
  return setFact(transaction, 'roster_revision', randomUUID());
}

export function readRoster(db: Db) {
  return db
    .selectFrom('minions')
    .leftJoin('minion_keys', (join) => join.onRef('minion_keys.id', '=', 'minions.id').on('state', '=', 'accepted'))
    .select(['minions.id', 'left_at', 'left_reason', 'last_seen', 'minions.address', 'version', 'data_stamp'])
    .select((row) => row.fn.coalesce('minions.fingerprint', 'minion_keys.fingerprint').as('fingerprint'))
    .execute();
}

export function minionData(db: Db, ids: readonly string[]) {
  return db.selectFrom('minions').select(['id', 'grains', 'pillar', 'data_stamp']).where('id', 'in', ids).execute();
}

/** Those of these ids that are behind the syndic. */
export async function behindSyndic(db: Db, syndic: string, ids: readonly string[]): Promise<Set<string>> {
  const found = new Set<string>();
  for (const chunk of inChunks([...new Set(ids)])) {
    const rows = await db.selectFrom('minions').select(['id', 'syndic']).where('id', 'in', chunk).execute();
    for (const row of rows) if (row.syndic === syndic) found.add(row.id);
  }
  return found;
}
