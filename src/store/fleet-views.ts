// The whole fleet at a glance.
import type { Db } from './schema.ts';

/** Sorted by id. */
export async function fleetIds(db: Db, which: 'all' | 'away'): Promise<string[]> {
  const all = db.selectFrom('minions').select('id').orderBy('id');
  return (await (which === 'all' ? all : all.where('left_at', 'is not', null)).execute()).map(({ id }) => id);
}

export async function countKeys(db: Db) {
  const rows = await db
    .selectFrom('minion_keys')
    .select((row) => ['state', row.fn.countAll<number>().as('count')])
    .groupBy('state')
    .execute();
  const of = (state: string) => rows.find((row) => row.state === state)?.count ?? 0;
  return { pending: of('pending'), accepted: of('accepted'), rejected: of('rejected'), denied: of('denied') };
}
