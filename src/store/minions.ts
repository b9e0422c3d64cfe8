// Accepted minions, with their grains and pillar.
import { randomUUID } from 'node:crypto';
import { type Selectable, sql } from 'kysely';
import { type Dict, dict } from '../lang/values.ts';
import { describeMoment } from '../system/time.ts';
import { appendEvent } from './events.ts';
import { prepared } from './prepared.ts';
import { touchRoster } from './roster.ts';
import type { Db, Schema } from './schema.ts';
import { given, ofConnected, textAt } from './sets.ts';
import { inChunks, type Transaction } from './store.ts';

export type Presence = Pick<Selectable<Schema['minions']>, 'id' | 'left_at' | 'left_reason' | 'last_seen'>;
export type DataKind = 'grains' | 'pillar';

const PRESENCE = ['id', 'left_at', 'left_reason', 'last_seen'] as const;

export async function enrolMinion(transaction: Transaction, id: string): Promise<void> {
  const { db, now } = transaction;
  // An epoch that starts from the clock is not repeated when an id is deleted and accepted again.
  const row = { id, epoch: now, left_at: now, left_reason: 'it has not connected since its key was accepted' };
  await db
    .insertInto('minions')
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await touchRoster(transaction, [id]);
}

const noteInstance = prepared((db, { id, instance }: { id: string; instance: string }) =>
  db
    .updateTable('minions')
    .set({ instance })
    .where('id', '=', id)
    .where((where) => where.or([where('instance', 'is', null), where('instance', '!=', instance)]))
    .returning('id'),
);

/** Fires the `start` event once for each run of the daemon. */
export async function announceStart(
  transaction: Transaction,
  id: string,
  instance: string,
  grains?: Dict,
): Promise<void> {
  if ((await noteInstance(transaction.db, { id, instance })).length === 0) return;
  const tag = `salt/minion/${id}/start`;
  const data = `Minion ${id} started at ${new Date(transaction.now).toISOString()}`;
  await appendEvent(transaction, tag, dict({ id, tag, data, grains, pretag: null, cmd: '_minion_event' }), {
    minion: id,
  });
}

export async function storeMinionData(
  transaction: Transaction,
  id: string,
  data: Partial<Record<DataKind, Uint8Array>>,
): Promise<void> {
  await transaction.db
    .updateTable('minions')
    .set({ ...data, data_stamp: randomUUID() })
    .where('id', '=', id)
    .execute();
  await touchRoster(transaction, [id]);
}

export async function clearMinionData(
  transaction: Transaction,
  ids: readonly string[],
  kinds: readonly DataKind[],
): Promise<void> {
  const { db } = transaction;
  const cleared = { ...Object.fromEntries(kinds.map((kind) => [kind, null])), data_stamp: randomUUID() };
  for (const chunk of inChunks(ids)) await db.updateTable('minions').set(cleared).where('id', 'in', chunk).execute();
  await touchRoster(transaction, ids);
}

/** Sorted by id. Only the kinds of data named are read. */
export function listMinions(db: Db, kinds: readonly DataKind[] = [], page?: { after: string; limit: number }) {
  return db
    .selectFrom('minions')
    .select([...PRESENCE, 'address', 'version', 'syndic'])
    .$if(kinds.includes('grains'), (query) => query.select('grains'))
    .$if(kinds.includes('pillar'), (query) => query.select('pillar'))
    .$call((query) => (page ? query.where('id', '>', page.after).limit(page.limit) : query))
    .orderBy('id')
    .execute();
}

export async function storedGrains(db: Db, id: string): Promise<Uint8Array | undefined> {
  return (await db.selectFrom('minions').select('grains').where('id', '=', id).executeTakeFirst())?.grains ?? undefined;
}

export async function presenceOf(db: Db, ids: readonly string[]): Promise<Map<string, Presence>> {
  const found = new Map<string, Presence>();
  for (const chunk of inChunks([...new Set(ids)])) {
    for (const row of await db.selectFrom('minions').select(PRESENCE).where('id', 'in', chunk).execute())
      found.set(row.id, row);
  }
  return found;
}

const selectAbsent = prepared(
  (db, { ids }: { ids: string }) => sql<Presence & { wanted: string }>`
    select ${textAt(0)} as wanted, minions.id, left_at, left_reason, last_seen
    from ${given(db, ids)} left join minions on minions.id = ${textAt(0)}
    where ${ofConnected(db, textAt(0), 'epoch')} is null`,
);

/** Those of these that are not connected. One that is no longer accepted has null. */
export async function absentAmong(db: Db, ids: readonly string[]): Promise<Map<string, Presence | null>> {
  const rows = await selectAbsent(db, { ids: JSON.stringify(ids.map((id) => [id])) });
  return new Map(rows.map(({ wanted, ...presence }) => [wanted, presence.id === wanted ? presence : null]));
}

/** One sentence on why a minion was not there. */
export function describeAbsence(presence: Presence | undefined, now: number): string {
  if (!presence) return 'It has no accepted key.';
  if (presence.left_at === null) return 'It was not ready for jobs in time.';
  const seen = presence.last_seen === null ? 'Never seen' : `Last seen ${describeMoment(presence.last_seen, now)}`;
  return `${seen}: ${presence.left_reason}.`;
}
