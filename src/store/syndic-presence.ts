// Which connection speaks for a syndic. While none does, the minions behind it count as away.
import { sql } from 'kysely';
import { dict } from '../lang/values.ts';
import { settle, lost } from './assignments.ts';
import { appendEvent } from './events.ts';
import type { Arrival, Departure, Holder } from './presence.ts';
import { touchRoster } from './roster.ts';
import type { Db } from './schema.ts';
import type { Transaction } from './store.ts';
import { removeMinions } from './syndic-minions.ts';

export async function recordSyndicArrival(
  transaction: Transaction,
  id: string,
  { master, address, version, journal, run, attempt }: Arrival,
): Promise<{ refusal: string } | { epoch: number }> {
  const { db, now, news } = transaction;
  const before = await db.selectFrom('syndics').selectAll().where('id', '=', id).executeTakeFirst();
  if (before?.run === run && attempt <= before.attempt)
    return { refusal: 'it has made a newer connection since this one' };
  if (before?.left_at === null && before.journal !== journal)
    return { refusal: `a master with another store, at ${before.address}, is connected with the same id and key` };

  const epoch = (before?.epoch ?? now) + 1;
  const row = {
    epoch,
    master,
    address,
    version,
    journal,
    run,
    attempt,
    left_at: null,
    left_reason: null,
    last_seen: now,
  };
  await db
    .insertInto('syndics')
    .values({ id, ...row })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute();
  await db.updateTable('minions').set({ master }).where('syndic', '=', id).where('left_at', 'is', null).execute();
  if (before?.left_at === null) news.standings.add(id);

  // Accepting its key made it a minion. It stays one only if a minion's daemon has used that key too.
  const unused = db
    .selectFrom('minions')
    .select('id')
    .where('id', '=', id)
    .where('syndic', 'is', null)
    .where('last_seen', 'is', null);
  if (await unused.executeTakeFirst()) await removeMinions(transaction, [id], 'It is a syndic, and not a minion.');
  if (before && before.journal !== journal) await loseHandedOver(transaction, id);
  if (before?.run !== run) await appendEvent(transaction, `salt/syndic/${id}/start`, dict({ id, address }));
  return { epoch };
}

/** Its new store may not know that they ran, so none is sent again. A late result is still taken. */
async function loseHandedOver(transaction: Transaction, syndic: string): Promise<void> {
  const open = await transaction.db
    .selectFrom('assignments')
    .select(['jid', 'minion'])
    .where('syndic', '=', syndic)
    .where('status', 'in', ['sent', 'running'])
    .execute();
  const answer = lost(`Its syndic ${syndic} came back with a new or restored store.`);
  for (const key of open) await settle(transaction, key, answer, ['sent', 'running']);
}

export async function isCurrentSyndic(db: Db, { id, epoch }: Holder): Promise<boolean> {
  const row = db.selectFrom('syndics').select('id').where('id', '=', id).where('epoch', '=', epoch);
  return (await row.where('left_at', 'is', null).executeTakeFirst()) !== undefined;
}

export async function recordSyndicDeparture(
  transaction: Transaction,
  holder: Holder,
  { reason, address, lastSeen, byMaster }: Departure,
): Promise<void> {
  const { db, now, news } = transaction;
  const { id } = holder;
  if (!(await isCurrentSyndic(db, holder))) return;
  const gone = { left_at: now, last_seen: lastSeen };
  await db
    .updateTable('syndics')
    .set({ ...gone, left_reason: reason })
    .where('id', '=', id)
    .execute();
  const [behind, cause] = [db.updateTable('minions').where('syndic', '=', id), `its syndic ${id} is not connected`];
  // Those that were away already may be back by now, for all that this master knows.
  await behind
    .set({ left_reason: sql`${`${cause} (${reason}), and before that `} || left_reason` })
    .where('left_at', 'is not', null)
    .where(sql<boolean>`substr(left_reason, 1, length(${cause})) != ${cause}`)
    .execute();
  await behind
    .set({ ...gone, left_reason: `${cause} (${reason})`, ...(!byMaster && { master: null }) })
    .where('left_at', 'is', null)
    .execute();
  await touchRoster(transaction);
  await appendEvent(transaction, `brine/syndic/${id}/left`, dict({ id, address, reason }), { minion: id });
  news.hasDepartures = true;
}

/** For a master whose lease has ended. */
export async function dropSyndicsOf(
  transaction: Transaction,
  master: string,
  reason: string,
  lastSeen: number,
): Promise<void> {
  const held = transaction.db
    .selectFrom('syndics')
    .selectAll()
    .where('master', '=', master)
    .where('left_at', 'is', null);
  for (const syndic of await held.execute()) {
    const departure = {
      reason,
      address: syndic.address,
      lastSeen: Math.max(lastSeen, syndic.last_seen),
      byMaster: true,
    };
    await recordSyndicDeparture(transaction, syndic, departure);
  }
}

/** For a key that is gone. If it was a syndic's, the minions behind it go too. */
export async function dismissSyndic(transaction: Transaction, id: string): Promise<void> {
  const { db } = transaction;
  if (!(await db.deleteFrom('syndics').where('id', '=', id).returning('id').executeTakeFirst())) return;
  const behind = await db.selectFrom('minions').select('id').where('syndic', '=', id).execute();
  await removeMinions(
    transaction,
    behind.map((row) => row.id),
    `The key of its syndic ${id} is no longer accepted.`,
  );
  // Its conflicts have ended too, and they were about others' minions.
  await touchRoster(transaction);
}
