// The event log. Writers take turns, so sequence numbers commit in order and a reader's cursor never skips.
import type { Insertable, Selectable } from 'kysely';
import type { Dict } from '../lang/values.ts';
import { encodeValue } from '../link/codec.ts';
import { prepared } from './prepared.ts';
import type { Db, Schema } from './schema.ts';
import type { Transaction } from './store.ts';

type About = Partial<Pick<Schema['events'], 'origin' | 'jid' | 'minion'>>;

const insertEvent = prepared((db, row: Insertable<Schema['events']>) =>
  db
    .insertInto('events')
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .returning('seq'),
);

const selectLast = prepared((db) => db.selectFrom('events').select('seq').orderBy('seq', 'desc').limit(1));

/** Returns its sequence number, or undefined if an event of that origin is there already. */
export async function appendEvent(
  { db, now, news }: Transaction,
  tag: string,
  data: Dict | null,
  { origin = null, jid = null, minion = null }: About = {},
): Promise<number | undefined> {
  news.hasEvents = true;
  const [row] = await insertEvent(db, { tag, at: now, origin, jid, minion, data: data && encodeValue(data) });
  return row?.seq;
}

export async function lastEventSeq(db: Db): Promise<number> {
  return (await selectLast(db, {}))[0]?.seq ?? 0;
}

export type EventRow = Selectable<Schema['events']>;

export function eventsAfter(db: Db, cursor: number, limit: number): Promise<EventRow[]> {
  return db.selectFrom('events').selectAll().where('seq', '>', cursor).orderBy('seq').limit(limit).execute();
}

export async function firstEventSeq(db: Db): Promise<number | undefined> {
  return (await db.selectFrom('events').select('seq').orderBy('seq').limit(1).executeTakeFirst())?.seq;
}
