// Which connection speaks for a minion: its arrivals and departures, and the epoch that shuts out the one before.
import { dict } from '../lang/values.ts';
import { appendEvent } from './events.ts';
import { prepared } from './prepared.ts';
import { touchRoster } from './roster.ts';
import type { Db } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';

/** A minion's connection, as the store knew it when it was made. */
export interface Holder {
  readonly id: string;
  readonly epoch: number;
}

export interface Arrival {
  readonly master: string;
  readonly address: string;
  readonly version: string;
  readonly journal: string;
  readonly run: string;
  readonly attempt: number;
  /** This run of the daemon has been accepted before. */
  readonly isReturning: boolean;
}

/** `clone` is the address of another machine that has just been shown to have the same id and key. */
export type Welcome =
  { refusal: string; isClone?: boolean } | { epoch: number; hasData: boolean; clone?: string | undefined };

/** For this long after a clone was last seen, no newcomer displaces a connection that is still there. */
export const CLONE_GUARD_MS = 600_000;

const selectStanding = prepared((db, { id }: { id: string }) =>
  db
    .selectFrom('minions')
    .select(['epoch', 'left_at', 'run', 'attempt', 'address', 'clone_seen_at'])
    .select((row) => [row('grains', 'is not', null).as('hasGrains'), row('pillar', 'is not', null).as('hasPillar')])
    .where('id', '=', id),
);

const connect = prepared((db, { id, ...row }: Omit<Arrival, 'isReturning'> & Holder & { last_seen: number }) =>
  db
    .updateTable('minions')
    .set({ ...row, left_at: null, left_reason: null })
    .where('id', '=', id),
);

const selectCurrent = prepared((db, { id, epoch }: Holder) =>
  db.selectFrom('minions').select('id').where('id', '=', id).where('epoch', '=', epoch).where('left_at', 'is', null),
);

export async function recordArrival(
  transaction: Transaction,
  id: string,
  { isReturning, ...arrival }: Arrival,
): Promise<Welcome> {
  const { db, now, news } = transaction;
  const before = (await selectStanding(db, { id }))[0]!;
  const update = db.updateTable('minions').where('id', '=', id);
  // A master that was frozen may still find an old greeting in its buffers.
  if (before.run === arrival.run && arrival.attempt <= (before.attempt ?? 0)) {
    return { refusal: 'it has made a newer connection since this one' };
  }

  const displaces = before.left_at === null && before.run !== arrival.run;
  if (displaces && now - (before.clone_seen_at ?? -Infinity) < CLONE_GUARD_MS) {
    await update.set({ clone_address: arrival.address, clone_seen_at: now }).execute();
    return {
      refusal: `another machine, at ${before.address}, is connected with the same id and key. ${CLONE_ADVICE}`,
      isClone: true,
    };
  }
  // A restart also displaces a connection, but only a clone leaves the displaced daemon alive to come back.
  const clone = displaces && isReturning ? (before.address ?? '') : undefined;
  if (clone !== undefined) {
    await update.set({ clone_address: clone, clone_seen_at: now }).execute();
    const data = dict({ id, address: clone, reason: `it has the same id and key as ${arrival.address}` });
    await appendEvent(transaction, `brine/minion/${id}/cloned`, data, { minion: id });
  }
  const epoch = before.epoch + 1;
  const { master, address, version, journal, run, attempt } = arrival;
  await connect(db, { id, master, address, version, journal, run, attempt, epoch, last_seen: now });
  await touchRoster(transaction, [id]);
  if (before.left_at === null) news.standings.add(id);
  return { epoch, clone, hasData: Boolean(before.hasGrains && before.hasPillar) };
}

export const CLONE_ADVICE = "Give the copy an id of its own, and delete its data folder's pki and journal";

export async function isCurrent(db: Db, { id, epoch }: Holder): Promise<boolean> {
  return (await selectCurrent(db, { id, epoch })).length > 0;
}

export interface Departure {
  readonly reason: string;
  readonly address: string;
  readonly lastSeen: number;
  /** It was sent away by a master that is stopping, and had no fault of its own. */
  readonly byMaster: boolean;
}

export async function recordDeparture(
  transaction: Transaction,
  { id, epoch }: Holder,
  { reason, address, lastSeen, byMaster }: Departure,
): Promise<void> {
  const { db, now, news } = transaction;
  await db
    .updateTable('minions')
    .set({ left_at: now, left_reason: reason, last_seen: lastSeen, ...(!byMaster && { master: null }) })
    .where('id', '=', id)
    .where('epoch', '=', epoch)
    .where('left_at', 'is', null)
    .execute();
  await appendEvent(transaction, `brine/minion/${id}/left`, dict({ id, address, reason }), {
    minion: id,
    origin: `/${id}/${epoch}`,
  });
  await touchRoster(transaction, [id]);
  news.hasDepartures = true;
}

/** For each of these ids that has an accepted key: that key, and the connection that now speaks for it. */
export async function standingsOf(db: Db, ids: readonly string[]) {
  const pages = [];
  for (const chunk of inChunks(ids)) {
    const query = db
      .selectFrom('minion_keys')
      // A syndic's key may have no minion.
      .leftJoin('minions', 'minions.id', 'minion_keys.id')
      .select(['minion_keys.id', 'epoch', 'left_at', 'minions.address', 'minion_keys.fingerprint']);
    pages.push(await query.where('state', '=', 'accepted').where('minion_keys.id', 'in', chunk).execute());
  }
  return new Map(pages.flat().map((row) => [row.id, row]));
}

export function presenceInFull(db: Db, id: string) {
  return db
    .selectFrom('minions')
    .leftJoin('masters', 'masters.id', 'minions.master')
    .select(['minions.id', 'left_at', 'left_reason', 'last_seen', 'address', 'minions.version'])
    .select(['clone_address', 'clone_seen_at', 'syndic', 'masters.name as masterName'])
    .where('minions.id', '=', id)
    .executeTakeFirst();
}

/** Its latest departures, refusals and clones, newest first. Minions cannot send events with these tags. */
export function connectionHistory(db: Db, id: string, count: number) {
  return db
    .selectFrom('events')
    .select(['tag', 'at', 'data'])
    .where('minion', '=', id)
    .where('jid', 'is', null)
    .where('tag', 'in', [
      'brine/refused',
      `brine/minion/${id}/left`,
      `brine/minion/${id}/cloned`,
      `brine/syndic/${id}/left`,
    ])
    .orderBy('seq', 'desc')
    .limit(count)
    .execute();
}
