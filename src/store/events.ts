// The event log. Writers take turns, so sequence numbers commit in order and a reader's cursor never skips.
import type { Selectable } from 'kysely';
import type { Dict } from '../lang/values.ts';
import { encodeValue } from '../link/codec.ts';
import type { Db, Schema } from './schema.ts';
import type { Transaction } from './store.ts';

type About = Partial<Pick<Schema['events'], 'origin' | 'jid' | 'minion'>>;

/** Returns its sequence number, or undefined if an event of that origin is there already. */
export async function appendEvent(
  { db, now, news }: Transaction,
  tag: string,
  data: Dict | null,
  { origin = null, jid = null, minion = null }: About = {},
): Promise<number | undefined> {
  news.hasEvents = true;
  const row = await db
    .insertInto('events')
    .values({ tag, at: now, origin, jid, minion, data: data && encodeValue(data) })
    .onConflict((conflict) => conflict.doNothing())
    .returning('seq')
    .executeTakeFirst();
  return row?.seq;
}

export async function lastEventSeq(db: Db): Promise<number> {
  return (await db.selectFrom('events').select('seq').orderBy('seq', 'desc').limit(1).executeTakeFirst())?.seq ?? 0;
}

export type EventRow = Selectable<Schema['events']>;

export function eventsAfter(db: Db, cursor: number, limit: number): Promise<EventRow[]> {
  return db.selectFrom('events').selectAll().where('seq', '>', cursor).orderBy('seq').limit(limit).execute();
}

export async function firstEventSeq(db: Db): Promise<number | undefined> {
  return (await db.selectFrom('events').select('seq').orderBy('seq').limit(1).executeTakeFirst())?.seq;
}
