// A syndic's side of its upper master's jobs. They keep their ids, and from here on are jobs like any other.
import { randomUUID } from 'node:crypto';
import type { JobSpec } from '../link/job.ts';
import { type AssignmentKey, neverStarted, settle } from './assignments.ts';
import { cancelJob } from './cancellations.ts';
import { holdCursor } from './cursors.ts';
import { establishFact, setFact } from './facts.ts';
import { createJob, ofStates } from './jobs.ts';
import { presenceOf } from './minions.ts';
import type { Db } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';
import { minionsByJob } from './syndic-jobs.ts';
import { UPLINK_CURSOR } from './syndics.ts';

export interface IncomingJob {
  readonly jid: string;
  readonly spec: JobSpec;
  readonly depth: number;
  /** `startBy` is on this store's clock. */
  readonly turns: readonly { minion: string; startBy: number; isCancelled: boolean }[];
}

/**
 * The identity under which the upper master may send a job again. Only the cursor keeps an unreported job from being
 * pruned, so a store that has been without one gets another identity.
 */
export async function syndicJournal(transaction: Transaction, lease: string): Promise<string> {
  const cursor = transaction.db.selectFrom('cursors').select('name').where('name', '=', UPLINK_CURSOR);
  if (!(await cursor.executeTakeFirst())) await setFact(transaction, 'syndic_journal', randomUUID());
  await holdCursor(transaction, UPLINK_CURSOR, lease);
  return establishFact(transaction, 'syndic_journal', randomUUID());
}

async function isRelayed(db: Db, jid: string): Promise<boolean | undefined> {
  const job = await db.selectFrom('jobs').select('is_relayed').where('jid', '=', jid).executeTakeFirst();
  return job && job.is_relayed === 1;
}

/** Adds the minions that the job does not have yet. Returns false if another job has its id. */
export async function takeRelayedJob(
  transaction: Transaction,
  { jid, spec, depth, turns }: IncomingJob,
): Promise<boolean> {
  const { db, now, news } = transaction;
  const known = await isRelayed(db, jid);
  if (known === false) return false;
  const minions = turns.map(({ minion }) => minion);
  if (known === undefined) {
    const ttl = Math.max(0, (turns[0]?.startBy ?? now) - now);
    await createJob(transaction, { jid, spec, depth, minions, ttl });
    await db.updateTable('jobs').set({ is_relayed: 1 }).where('jid', '=', jid).execute();
    // Each minion has a start-by time of its own, so the rows are made below.
    await db.deleteFrom('assignments').where('jid', '=', jid).execute();
  }
  const presence = await presenceOf(db, minions);
  for (const chunk of inChunks(turns)) {
    const turn = { jid, position: 0, status: 'queued' as const, not_before: now, of_states: ofStates(spec) };
    const added = await db
      .insertInto('assignments')
      .values(chunk.map(({ minion, startBy }) => ({ ...turn, minion, start_by: startBy })))
      .onConflict((conflict) => conflict.doNothing())
      .returning(['minion', 'start_by'])
      .execute();
    for (const { minion, start_by: startBy } of added) {
      const why = presence.has(minion)
        ? (startBy ?? 0) < now && 'The job reached its syndic too late.'
        : 'It has no accepted key.';
      if (why) await settle(transaction, { jid, minion }, neverStarted(why), ['queued']);
      else news.deliveries.add(minion);
    }
  }
  const cancelled = turns.flatMap(({ minion, isCancelled }) => (isCancelled ? [minion] : []));
  if (cancelled.length > 0) await cancelJob(transaction, jid, new Set(cancelled));
  return true;
}

export async function cancelRelayed(transaction: Transaction, keys: readonly AssignmentKey[]): Promise<void> {
  for (const [jid, minions] of minionsByJob(keys))
    if (await isRelayed(transaction.db, jid)) await cancelJob(transaction, jid, new Set(minions));
}

export function runningRelayed(db: Db) {
  return db
    .selectFrom('assignments')
    .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
    .innerJoin('minions', 'minions.id', 'assignments.minion')
    .select(['assignments.jid', 'minion', 'pid', 'progress', 'left_at'])
    .where('status', '=', 'running')
    .where('is_relayed', '=', 1)
    .execute();
}

/** For each minion of a relayed job, the event of its answer, or null while it has none. */
export async function answerEventsOf(db: Db, jid: string): Promise<Map<string, number | null>> {
  if (!(await isRelayed(db, jid))) return new Map();
  const rows = await db.selectFrom('assignments').select(['minion', 'event_seq']).where('jid', '=', jid).execute();
  return new Map(rows.map(({ minion, event_seq }) => [minion, event_seq]));
}
