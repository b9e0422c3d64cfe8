// The masters of the installation. Each holds a lease, and the minions of one that lets it lapse count as away.
import { dict } from '../lang/values.ts';
import { appendEvent } from './events.ts';
import { prepared } from './prepared.ts';
import { touchRoster } from './roster.ts';
import type { Db } from './schema.ts';
import type { Transaction } from './store.ts';
import { dropSyndicsOf } from './syndic-presence.ts';

export const LEASE_MS = 10_000;

export interface Member {
  readonly id: string;
  readonly name: string;
  readonly version: string;
}

export async function liveMasters(db: Db, now: number) {
  return db
    .selectFrom('masters')
    .selectAll()
    .where('alive_at', '>', now - LEASE_MS)
    .orderBy('name')
    .orderBy('started_at')
    .execute();
}

export async function joinCluster({ db, now }: Transaction, member: Member): Promise<void> {
  if ((await liveMasters(db, now)).length === 0) {
    // These had no master to come back to, so their absence counts from now.
    const turnedAway = db.updateTable('minions').where('left_at', 'is not', null).where('master', 'is not', null);
    await turnedAway.set({ left_at: now, master: null }).execute();
  }
  await db
    .insertInto('masters')
    .values({ ...member, started_at: now, alive_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** False if the lease is gone, and with it every minion that this master held. */
export async function renewLease({ db, now }: Transaction, id: string): Promise<boolean> {
  const renewed = db.updateTable('masters').set({ alive_at: now }).where('id', '=', id).returning('id');
  return (await renewed.executeTakeFirst()) !== undefined;
}

const selectLease = prepared((db, { id }: { id: string }) =>
  db.selectFrom('masters').select('id').where('id', '=', id),
);

export async function holdsLease(db: Db, id: string): Promise<boolean> {
  return (await selectLease(db, { id })).length > 0;
}

/** Ends a master's lease. `why` completes "its master NAME ...". */
export async function removeMaster(transaction: Transaction, id: string, why: string): Promise<void> {
  const { db, now, news } = transaction;
  const master = await db.deleteFrom('masters').where('id', '=', id).returningAll().executeTakeFirst();
  if (!master) return;
  const { name, alive_at: aliveAt } = master;
  await dropSyndicsOf(transaction, id, `its master ${name} ${why}`, aliveAt);
  await db
    .updateTable('minions')
    .set((row) => ({
      left_at: now,
      left_reason: `its master ${name} ${why}`,
      last_seen: row.case().when('last_seen', '>', aliveAt).then(row.ref('last_seen')).else(aliveAt).end(),
    }))
    .where('master', '=', id)
    .where('left_at', 'is', null)
    .execute();
  await appendEvent(transaction, `brine/master/${name}/left`, dict({ name, reason: `it ${why}` }));
  await touchRoster(transaction);
  news.hasDepartures = true;
}

/** Returns their names. */
export async function removeSilentMasters(transaction: Transaction, silentSince: number): Promise<string[]> {
  const silent = await transaction.db.selectFrom('masters').selectAll().where('alive_at', '<=', silentSince).execute();
  for (const { id } of silent) await removeMaster(transaction, id, 'stopped without a word');
  return silent.map(({ name }) => name);
}

export async function recordSurvey({ db }: Transaction, id: string, trees: string, at: number): Promise<void> {
  await db.updateTable('masters').set({ trees, surveyed_at: at }).where('id', '=', id).execute();
}

export async function countMinionsByMaster(db: Db): Promise<Map<string | null, number>> {
  const rows = await db
    .selectFrom('minions')
    .select((row) => ['master', row.fn.countAll<number>().as('count')])
    .where('left_at', 'is', null)
    .where('syndic', 'is', null)
    .groupBy('master')
    .execute();
  return new Map(rows.map(({ master, count }) => [master, count]));
}
