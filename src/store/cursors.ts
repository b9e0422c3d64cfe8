// How far the reactor and each event returner have read the log. One master at a time holds each cursor.
import { lastEventSeq } from './events.ts';
import type { Db } from './schema.ts';
import type { Transaction } from './store.ts';

/** Returns its position, unless a master whose lease still runs holds it. A new cursor begins at the log's end. */
export async function holdCursor({ db }: Transaction, name: string, lease: string): Promise<number | undefined> {
  const leases = (await db.selectFrom('masters').select('id').execute()).map(({ id }) => id);
  const cursor = await db.selectFrom('cursors').selectAll().where('name', '=', name).executeTakeFirst();
  if (!leases.includes(lease) || (cursor && cursor.holder !== lease && leases.includes(cursor.holder)))
    return undefined;
  const seq = cursor?.seq ?? (await lastEventSeq(db));
  await db
    .insertInto('cursors')
    .values({ name, seq, holder: lease })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ holder: lease }))
    .execute();
  return seq;
}

/** False if the cursor has moved or changed hands, in which case nothing that was read from there may be acted on. */
export async function advanceCursor(
  { db }: Transaction,
  name: string,
  lease: string,
  { from, to }: { from: number; to: number },
): Promise<boolean> {
  const moved = db.updateTable('cursors').set({ seq: to }).where('name', '=', name).where('seq', '=', from);
  return (await moved.where('holder', '=', lease).returning('name').executeTakeFirst()) !== undefined;
}

/** Deletes the cursors that no living master holds or wants, which would otherwise keep events for ever. */
export async function dropIdleCursors({ db }: Transaction, wanted: readonly string[]): Promise<void> {
  const unheld = db.deleteFrom('cursors').where('holder', 'not in', db.selectFrom('masters').select('id'));
  await (wanted.length > 0 ? unheld.where('name', 'not in', wanted) : unheld).execute();
}

/** When the oldest event that some cursor has yet to read was stored. */
export async function oldestUnreadAt(db: Db): Promise<number | undefined> {
  const slowest = await db.selectFrom('cursors').select('seq').orderBy('seq').limit(1).executeTakeFirst();
  const unread = slowest && db.selectFrom('events').select('at').where('seq', '>', slowest.seq).orderBy('seq').limit(1);
  return (await unread?.executeTakeFirst())?.at;
}
