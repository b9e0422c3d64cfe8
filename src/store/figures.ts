// Counts for monitoring.
import { sql } from 'kysely';
import type { Db } from './schema.ts';

export async function countMinions(db: Db): Promise<{ accepted: number; connected: number }> {
  const { accepted, away } = await db
    .selectFrom('minions')
    .select((row) => [row.fn.countAll<number>().as('accepted'), row.fn.count<number>('left_at').as('away')])
    .executeTakeFirstOrThrow();
  return { accepted, connected: accepted - away };
}

export function countByStatus(db: Db) {
  return db
    .selectFrom('assignments')
    .select((row) => ['status', row.fn.countAll<number>().as('count')])
    .groupBy('status')
    .execute();
}

/** The milliseconds from a minion's release to its acknowledgement, for the newest jobs after this id. */
export async function deliveryTimes(db: Db, afterJid: string, limit: number): Promise<number[]> {
  const rows = await db
    .selectFrom('assignments')
    .select(sql<number>`started_at - not_before`.as('ms'))
    .where('jid', '>', afterJid)
    .where('sent_at', 'is not', null)
    .where('started_at', 'is not', null)
    .where('not_before', 'is not', null)
    .orderBy('jid', 'desc')
    .limit(limit)
    .execute();
  return rows.map(({ ms }) => Math.max(0, ms));
}

export function departuresBetween(db: Db, after: number, upTo: number) {
  return db
    .selectFrom('events')
    .select('data')
    .where('seq', '>', after)
    .where('seq', '<=', upTo)
    .where('tag', 'like', 'brine/minion/%/left')
    .execute();
}
