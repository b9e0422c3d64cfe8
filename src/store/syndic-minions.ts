// The minions behind a syndic, on its upper master. An id stays with whoever had it first, and a key accepted here wins.
import { dict } from '../lang/values.ts';
import type { RosterEntry } from '../link/syndic.ts';
import { abandonJobs } from './assignments.ts';
import { appendEvent } from './events.ts';
import { enrolMinion } from './minions.ts';
import { behindSyndic, touchRoster } from './roster.ts';
import type { Db } from './schema.ts';
import { UNSETTLED } from './sets.ts';
import { inChunks, type Transaction } from './store.ts';

const PRESENCE = ['left_at', 'left_reason', 'last_seen', 'master', 'address', 'version'] as const;
const DATA = ['grains', 'pillar', 'data_stamp'] as const;

const heldByKey = (syndic: string, id: string) =>
  `The syndic ${syndic} has a minion ${id}, but that id belongs to a key accepted by its upper master, so it gets no jobs from there`;

export interface Conflict {
  readonly minion: string;
  readonly reason: string;
}

/** Returns the conflicts that are new, and the minions whose data is not the one that the syndic has. */
export async function applyRoster(
  transaction: Transaction,
  { id: syndic, master }: { id: string; master: string },
  entries: readonly RosterEntry[],
): Promise<{ conflicts: Conflict[]; wanted: string[] }> {
  const { db, now, news } = transaction;
  const outcome = { conflicts: [] as Conflict[], wanted: [] as string[] };
  for (const chunk of inChunks([...new Map(entries.map((entry) => [entry.id, entry])).values()])) {
    const ids = chunk.map(({ id }) => id);
    const rows = await db
      .selectFrom('minions')
      .select(['id', 'syndic', 'fingerprint', 'data_stamp'])
      .where('id', 'in', ids)
      .execute();
    const keys = await db
      .selectFrom('minion_keys')
      .select('id')
      .where('state', '=', 'accepted')
      .where('id', 'in', ids)
      .execute();
    const [held, keyed] = [new Map(rows.map((row) => [row.id, row])), new Set(keys.map(({ id }) => id))];
    const objectionTo = (id: string) => {
      const holder = held.get(id)?.syndic;
      // A syndic's host is often one of its own minions, under the same id.
      if (holder === syndic || (holder === undefined && (id === syndic || !keyed.has(id)))) return undefined;
      return holder
        ? `The syndics ${holder} and ${syndic} both have a minion ${id}. Jobs go only to the one behind ${holder}`
        : heldByKey(syndic, id);
    };
    const disputes = chunk.map(({ id, conflict }) => ({ minion: id, reason: objectionTo(id) ?? conflict }));
    outcome.conflicts.push(...(await setConflicts(transaction, syndic, disputes)));

    const own = chunk.filter(({ id }) => objectionTo(id) === undefined);
    const rekeyed = own.filter(({ id, fingerprint }) => held.has(id) && held.get(id)?.fingerprint !== fingerprint);
    await removeMinions(
      transaction,
      rekeyed.map(({ id }) => id),
      'Its key was replaced.',
    );
    for (const { id } of rekeyed) held.delete(id);
    for (const hasData of [true, false]) {
      const values = own
        .filter(({ data }) => Boolean(data) === hasData)
        .map(({ id, fingerprint, away, lastSeenMs, address, version, stamp, data }) => ({
          id,
          syndic,
          fingerprint,
          address,
          version,
          epoch: now,
          master: away ? null : master,
          left_at: away && now - away.ms,
          left_reason: away?.reason ?? null,
          last_seen: lastSeenMs === null ? null : now - lastSeenMs,
          ...(data && { ...data, data_stamp: stamp }),
        }));
      if (values.length === 0) continue;
      const columns = hasData ? [...PRESENCE, ...DATA] : PRESENCE;
      await db
        .insertInto('minions')
        .values(values)
        .onConflict((conflict) =>
          conflict
            .column('id')
            .doUpdateSet((row) => Object.fromEntries(columns.map((name) => [name, row.ref(`excluded.${name}`)]))),
        )
        .execute();
    }
    for (const { id, away, data, stamp } of own) {
      if (away) news.hasDepartures = true;
      if (!data && held.get(id)?.data_stamp !== stamp) outcome.wanted.push(id);
    }
    await touchRoster(transaction, ids);
  }
  return outcome;
}

/** A null reason ends a conflict. Returns those that are new. */
async function setConflicts(
  transaction: Transaction,
  syndic: string,
  disputes: readonly { minion: string; reason: string | null }[],
): Promise<Conflict[]> {
  const { db } = transaction;
  const earlier = await db
    .deleteFrom('syndic_conflicts')
    .where('syndic', '=', syndic)
    .where(
      'minion',
      'in',
      disputes.map(({ minion }) => minion),
    )
    .returning('minion')
    .execute();
  const standing = disputes.flatMap(({ minion, reason }) => (reason === null ? [] : [{ syndic, minion, reason }]));
  if (standing.length > 0) await db.insertInto('syndic_conflicts').values(standing).execute();
  const known = new Set(earlier.map(({ minion }) => minion));
  const fresh = standing.filter(({ minion }) => !known.has(minion));
  for (const { minion, reason } of fresh)
    await appendEvent(transaction, `brine/syndic/${syndic}/conflict`, dict({ syndic, id: minion, reason }));
  return fresh;
}

export async function removeMinions(transaction: Transaction, ids: readonly string[], why: string): Promise<void> {
  const { db } = transaction;
  for (const chunk of inChunks(ids)) {
    await db.deleteFrom('minions').where('id', 'in', chunk).execute();
    const busy = await db
      .selectFrom('assignments')
      .select('minion')
      .distinct()
      .where('minion', 'in', chunk)
      .where('status', 'in', ['queued', 'sent', 'running', 'lost'])
      .where(UNSETTLED)
      .execute();
    for (const { minion } of busy) await abandonJobs(transaction, minion, why);
  }
  await touchRoster(transaction, ids);
}

/** The syndic no longer has these minions. */
export async function forgetMinions(transaction: Transaction, syndic: string, ids: readonly string[]): Promise<void> {
  const own = await behindSyndic(transaction.db, syndic, ids);
  await removeMinions(transaction, [...own], `The syndic ${syndic} no longer has it.`);
  for (const chunk of inChunks(ids))
    await setConflicts(
      transaction,
      syndic,
      chunk.map((minion) => ({ minion, reason: null })),
    );
  await touchRoster(transaction, ids);
}

export async function syndicOf(db: Db, id: string): Promise<string | null | undefined> {
  return (await db.selectFrom('minions').select('syndic').where('id', '=', id).executeTakeFirst())?.syndic;
}

/** Gives an id to the key that is accepted for it here, even if a minion behind a syndic had it. */
export async function enrolDirectly(transaction: Transaction, id: string): Promise<void> {
  const syndic = await syndicOf(transaction.db, id);
  if (syndic === null) return;
  if (syndic !== undefined) {
    await removeMinions(
      transaction,
      [id],
      `Its id has gone from the syndic ${syndic} to a key that was accepted here.`,
    );
    await setConflicts(transaction, syndic, [{ minion: id, reason: heldByKey(syndic, id) }]);
  }
  await enrolMinion(transaction, id);
}

/** Every id that the syndic has claimed, with the stamp of the data that is held from it. */
export async function claimsOf(db: Db, syndic: string): Promise<[string, string | null][]> {
  const disputed = await db.selectFrom('syndic_conflicts').select('minion').where('syndic', '=', syndic).execute();
  const held = await db.selectFrom('minions').select(['id', 'data_stamp']).where('syndic', '=', syndic).execute();
  const claims = new Map<string, string | null>(disputed.map(({ minion }) => [minion, null]));
  for (const { id, data_stamp } of held) claims.set(id, data_stamp);
  return [...claims];
}

/** The ids that the syndic was refused, and that nothing has any more. */
export async function freedIds(db: Db, syndic: string, limit: number): Promise<string[]> {
  const rows = await db
    .selectFrom('syndic_conflicts')
    .leftJoin('minions', 'minions.id', 'minion')
    .leftJoin('minion_keys', (join) => join.onRef('minion_keys.id', '=', 'minion').on('state', '=', 'accepted'))
    .select('minion')
    .where('syndic_conflicts.syndic', '=', syndic)
    .where('minions.id', 'is', null)
    .where('minion_keys.id', 'is', null)
    .limit(limit)
    .execute();
  return rows.map(({ minion }) => minion);
}
