// This installation's minions, as a syndic tells its upper master of them.
import { sql } from 'kysely';
import { prepared } from './prepared.ts';
import type { Db } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';

/** A syndic that is further behind reads every row again. */
const KEPT_CHANGES = 10_000;
const PRUNE_EVERY = 100;

const insertChange = prepared((db, { minions }: { minions: string | null }) =>
  db
    .insertInto('roster_changes')
    .values({ seq: sql<number>`(select coalesce(max(seq), 0) + 1 from roster_changes)`, minions })
    .returning('seq'),
);

/** Call it with every change to `minions`, so that targeting and a syndic read only the rows that changed. Without ids, any may have. */
export async function touchRoster({ db }: Transaction, ids?: readonly string[]): Promise<void> {
  if (ids?.length === 0) return;
  const { seq } = (await insertChange(db, { minions: ids?.join() ?? null }))[0]!;
  if (seq % PRUNE_EVERY === 0)
    await db
      .deleteFrom('roster_changes')
      .where('seq', '<=', seq - KEPT_CHANGES)
      .execute();
}

const changesAfter = prepared((db, { since }: { since: number }) =>
  db.selectFrom('roster_changes').selectAll().where('seq', '>', since).orderBy('seq'),
);

/** The number of the last change, and the ids that have changed after `since`, or undefined if any may have. */
export async function rosterChanges(db: Db, since: number | undefined): Promise<{ seq: number; ids?: string[] }> {
  const changes = db.selectFrom('roster_changes').selectAll();
  if (since === undefined) return { seq: (await changes.orderBy('seq', 'desc').limit(1).executeTakeFirst())?.seq ?? 0 };
  const rows = await changesAfter(db, { since });
  const seq = rows.at(-1)?.seq ?? since;
  const isWhole = rows.length === seq - since && rows.every(({ minions }) => minions !== null);
  return isWhole ? { seq, ids: rows.flatMap(({ minions }) => minions?.split(',') ?? []) } : { seq };
}

/** Without ids, every minion. */
export async function readRoster(db: Db, ids?: readonly string[]) {
  const all = db
    .selectFrom('minions')
    .leftJoin('minion_keys', (join) => join.onRef('minion_keys.id', '=', 'minions.id').on('state', '=', 'accepted'))
    .select(['minions.id', 'left_at', 'left_reason', 'last_seen', 'minions.address', 'version', 'data_stamp'])
    .select((row) => row.fn.coalesce('minions.fingerprint', 'minion_keys.fingerprint').as('fingerprint'));
  if (!ids) return all.execute();
  const pages = [];
  for (const chunk of inChunks(ids)) pages.push(await all.where('minions.id', 'in', chunk).execute());
  return pages.flat();
}

export function stampedData(db: Db, ids: readonly string[]) {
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
