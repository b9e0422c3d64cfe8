// The job state machine: every change to one minion's status in one job. docs/jobs.md draws it.
import { sql } from 'kysely';
import {
  type Answer,
  decodeSpec,
  explanation,
  isReturn,
  type JobStatus,
  jobTag,
  MASTER_ID,
  OPEN_STATUSES,
  type ProgressReport,
} from '../link/job.ts';
import { appendEvent } from './events.ts';
import { jobSpec } from './jobs.ts';
import { describeAbsence, presenceOf } from './minions.ts';
import { prepared } from './prepared.ts';
import type { Holder } from './presence.ts';
import type { Db } from './schema.ts';
import { isPickedFor, largeNumberAt, ofConnected, textAt, UNSETTLED } from './sets.ts';
import { inChunks, type Transaction } from './store.ts';

export interface AssignmentKey {
  readonly jid: string;
  readonly minion: string;
}

export interface Delivery extends AssignmentKey {
  readonly start_by: number | null;
}

/** The statuses in which a minion may have the job. `lost` is among them because a late result replaces it. */
export const HANDED_OVER = ['sent', 'running', 'lost'] as const;
/** What taking an assignment back out of `lost` clears. */
export const UNANSWERED = {
  finished_at: null,
  retcode: null,
  failure: null,
  event_seq: null,
  value: null,
  value_bytes: null,
};
const SWEEP_LIMIT = 500;
const WITHDRAWN = 'Minion did not return. [Cancelled] The job was cancelled before it started.';
/** What counts against a batch. A minion that never ran the job says nothing about the job. */
const FAILURES = ['failed', 'timed_out', 'interrupted', 'lost'] as const;

async function returnTag(db: Db, { jid, minion }: AssignmentKey): Promise<string> {
  if (minion !== MASTER_ID) return `salt/job/${jid}/ret/${minion}`;
  return `${jobTag(jid, minion, decodeSpec((await jobSpec(db, jid))!))}/ret`;
}

/** Records a final status with its event, if the assignment is in one of the statuses `from`. */
export async function settle(
  transaction: Transaction,
  key: AssignmentKey,
  claimed: Answer,
  from: readonly JobStatus[],
  { byMinion = false, hasStarted = byMinion }: { byMinion?: boolean; hasStarted?: boolean } = {},
): Promise<boolean> {
  const { db, now, news } = transaction;
  const { jid, minion } = key;
  const row = await db
    .selectFrom('assignments')
    .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
    .select(['status', 'started_at', 'sent_at', 'start_by', 'batch_size', 'cancel_at'])
    .where('assignments.jid', '=', jid)
    .where('minion', '=', minion)
    .executeTakeFirst();
  if (!row || !from.includes(row.status)) return false;
  const neverStarted = claimed.status === 'expired';
  if (neverStarted && row.started_at !== null) return false;
  const answer =
    neverStarted && row.cancel_at !== null ? explanation('cancelled', 'job.cancelled', WITHDRAWN) : claimed;

  // A quick result doubles as its acknowledgement.
  const startedAt = row.started_at ?? (hasStarted && !neverStarted ? (row.sent_at ?? now) : null);
  const tag = isReturn(answer.status, startedAt)
    ? await returnTag(db, key)
    : `brine/job/${jid}/${answer.status}/${minion}`;
  await db
    .updateTable('assignments')
    .set({
      status: answer.status,
      started_at: startedAt,
      finished_at: now,
      retcode: answer.retcode,
      failure: answer.failure ? JSON.stringify(answer.failure) : null,
      outputter: answer.outputter ?? null,
      value: answer.value,
      value_bytes: answer.value.length,
      event_seq: await appendEvent(transaction, tag, null, key),
      ...((byMinion || minion === MASTER_ID) && { journal: null }),
    })
    .where('jid', '=', jid)
    .where('minion', '=', minion)
    .execute();
  news.jobs.add(jid);
  if (row.batch_size !== null && row.start_by !== null)
    await advanceBatch(transaction, jid, { ...key, status: answer.status });
  return true;
}

/** An answer can only come from the minion that the job was handed to. */
export function recordAnswer(transaction: Transaction, key: AssignmentKey, answer: Answer): Promise<boolean> {
  return settle(transaction, key, answer, HANDED_OVER, { byMinion: true });
}

/** Releases as many waiting minions as the batch has room for, unless `ended` is a failure that stops it. */
export async function advanceBatch(
  transaction: Transaction,
  jid: string,
  ended?: { minion: string; status: JobStatus },
): Promise<void> {
  const { db, now, news } = transaction;
  const job = await db
    .selectFrom('jobs')
    .select(['ttl', 'batch_size', 'batch_wait', 'failhard', 'max_failures'])
    .where('jid', '=', jid)
    .executeTakeFirstOrThrow();
  const open = db.selectFrom('assignments').where('jid', '=', jid).where('event_seq', 'is', null);
  const waiting = open
    .where('start_by', 'is', null)
    .where('cancel_at', 'is', null)
    .select('minion')
    .orderBy('position');

  const limit = job.failhard ? 1 : job.max_failures;
  if (ended && ended.status !== 'succeeded' && limit !== null && (await countFailures(db, jid)) >= limit) {
    const cause = limit === 1 ? `${ended.minion} did not succeed` : `${limit} minions did not succeed`;
    const why = `Minion did not return. [Cancelled] The batch stopped before its turn, because ${cause}.`;
    const notYetDue = open.where((where) => where.or([where('not_before', 'is', null), where('not_before', '>', now)]));
    const stopped = await notYetDue.select('minion').execute();
    // Taking them out of their turn first keeps each cancellation from advancing the batch again.
    await db
      .updateTable('assignments')
      .set({ start_by: null })
      .where('jid', '=', jid)
      .where('minion', 'in', notYetDue.select('minion'))
      .execute();
    for (const { minion } of stopped)
      await settle(transaction, { jid, minion }, explanation('cancelled', 'job.cancelled', why), ['queued']);
    return;
  }

  const released = await open.where('start_by', 'is not', null).select('minion').execute();
  const next = await waiting.limit(Math.max(0, (job.batch_size ?? 0) - released.length)).execute();
  const notBefore = now + (ended && ended.status !== 'expired' ? job.batch_wait : 0);
  for (const minions of inChunks(next.map(({ minion }) => minion))) {
    const turn = { not_before: notBefore, start_by: notBefore + job.ttl };
    await db.updateTable('assignments').set(turn).where('jid', '=', jid).where('minion', 'in', minions).execute();
    for (const minion of minions) news.deliveries.add(minion);
  }
}

async function countFailures(db: Db, jid: string): Promise<number> {
  const failed = db
    .selectFrom('assignments')
    .where('jid', '=', jid)
    .where((where) =>
      where.or([where('status', 'in', FAILURES), where('status', '=', 'cancelled').and('started_at', 'is not', null)]),
    );
  return (await failed.select((row) => row.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
}

// The expressions keep the planner off the index by deadline, which holds every other minion's backlog.
const claim = prepared((db, { connections, now }: { connections: string; now: number }) => {
  const isDue = sql`minion = ${textAt(0)} and ${UNSETTLED} and status || '' = 'queued'
    and not_before <= ${now} and start_by + 0 >= ${now}
    and ${ofConnected(db, textAt(0), 'epoch')} = ${largeNumberAt(1)}`;
  return sql<Delivery>`
    update assignments
    set status = 'sent', sent_at = ${now}, journal = ${ofConnected(db, sql`assignments.minion`, 'journal')}
    where ${isPickedFor(db, connections, isDue)} returning jid, minion, start_by`;
});

/** Commits `sent` for whatever is due to these connections, unless one has been superseded. Send only afterwards. */
export async function claimDeliveries({ db, now }: Transaction, holders: readonly Holder[]): Promise<Delivery[]> {
  const rows = await claim(db, { connections: JSON.stringify(holders.map(({ id, epoch }) => [id, epoch])), now });
  return rows.sort((left, right) => Number(left.jid > right.jid) - Number(left.jid < right.jid));
}

/** Takes an assignment back out of `lost`, or on from `sent`. */
function reopen({ db, news }: Transaction, { jid, minion }: AssignmentKey, status: 'sent' | 'running') {
  news.jobs.add(jid);
  return db
    .updateTable('assignments')
    .set({ status, ...UNANSWERED })
    .where('jid', '=', jid)
    .where('minion', '=', minion)
    .where('status', 'in', HANDED_OVER)
    .where('journal', 'is not', null);
}

export async function markRunning(transaction: Transaction, key: AssignmentKey, pid?: number): Promise<void> {
  await reopen(transaction, key, 'running')
    .set((row) => ({ pid, started_at: row.fn.coalesce('started_at', row.val(transaction.now)) }))
    .execute();
}

export async function recordProgress(
  { db, now }: Transaction,
  { jid, minion }: AssignmentKey,
  { stepMs = 0, ...progress }: ProgressReport,
): Promise<void> {
  await db
    .updateTable('assignments')
    .set({ progress: JSON.stringify({ ...progress, since: now - stepMs, at: now }) })
    .where('jid', '=', jid)
    .where('minion', '=', minion)
    .where('status', '=', 'running')
    .execute();
}

const selectHandedOver = prepared((db, { id }: { id: string }) =>
  db
    .selectFrom('assignments')
    .select(['jid', 'minion', 'status', 'journal', 'start_by', 'started_at', 'cancel_at'])
    .where('minion', '=', id)
    .where(UNSETTLED)
    .where('status', 'in', HANDED_OVER)
    .orderBy('jid'),
);

/**
 * Squares the store with a minion that has just connected and holds these jobs in this journal. Returns the jobs that
 * are open on it, and of those the ones to send again: the minion then starts each, or says that it never will.
 */
export async function reconcile(
  transaction: Transaction,
  { id, epoch }: Holder,
  held: ReadonlySet<string>,
): Promise<{ open: string[]; resend: Delivery[]; cancel: Delivery[] }> {
  const { db } = transaction;
  const outcome = { open: [] as string[], resend: [] as Delivery[], cancel: [] as Delivery[] };
  const rows = await selectHandedOver(db, { id });
  if (rows.length === 0) return outcome;
  const current = await db
    .selectFrom('minions')
    .select('journal')
    .where('id', '=', id)
    .where('epoch', '=', epoch)
    .executeTakeFirst();
  if (!current) return outcome;
  for (const row of rows) {
    const key = { jid: row.jid, minion: id };
    const isSameJournal = row.journal !== null && row.journal === current.journal;
    if (isSameJournal && held.has(row.jid)) {
      await markRunning(transaction, key);
    } else if (isSameJournal && row.started_at === null) {
      await reopen(transaction, key, 'sent').execute();
      if (row.cancel_at === null) outcome.resend.push(row);
    } else {
      const why = isSameJournal ? 'with no record of the job' : 'with a new journal';
      await settle(transaction, key, lost(`It came back ${why}.`), ['sent', 'running']);
      continue;
    }
    if (row.cancel_at !== null) outcome.cancel.push(row);
    outcome.open.push(row.jid);
  }
  return outcome;
}

export function lost(why: string): Answer {
  return explanation('lost', 'job.lost', `Minion did not return. [Lost] ${why} The job may or may not have run.`);
}

export function neverStarted(why: string): Answer {
  return explanation(
    'expired',
    'job.expired',
    `Minion did not return. [Not connected] ${why} The job did not run and never will.`,
  );
}

/** Only a job that was never handed over expires on the master's word. Returns whether there may be more. */
export async function expireOverdue(transaction: Transaction): Promise<boolean> {
  const { db, now } = transaction;
  const rows = await db
    .selectFrom('assignments')
    .select(['jid', 'minion'])
    .where('status', '=', 'queued')
    .where('start_by', '<', now)
    .limit(SWEEP_LIMIT)
    .execute();
  const presence = await presenceOf(
    db,
    rows.map(({ minion }) => minion),
  );
  for (const key of rows)
    await settle(transaction, key, neverStarted(describeAbsence(presence.get(key.minion), now)), ['queued']);
  return rows.length === SWEEP_LIMIT;
}

/** Returns whether there may be more. */
export async function loseAbsent(transaction: Transaction, absentMs: number): Promise<boolean> {
  const { db, now } = transaction;
  const rows = await db
    .selectFrom('assignments')
    .innerJoin('minions', 'minions.id', 'assignments.minion')
    .select(['jid', 'minion', 'id', 'left_at', 'left_reason', 'last_seen'])
    .where('status', 'in', ['sent', 'running'])
    .where(ofConnected(db, sql`assignments.minion`, 'epoch'), 'is', null)
    .where('left_at', '<=', now - absentMs)
    .limit(SWEEP_LIMIT)
    .execute();
  for (const { jid, minion, ...presence } of rows) {
    await settle(transaction, { jid, minion }, lost(describeAbsence(presence, now)), ['sent', 'running']);
  }
  return rows.length === SWEEP_LIMIT;
}

/** For a minion whose key is gone: whoever gets its id next must not inherit its jobs. */
export async function abandonJobs(transaction: Transaction, minion: string, why: string): Promise<void> {
  const { db } = transaction;
  const rows = await db
    .selectFrom('assignments')
    .select('jid')
    .where('minion', '=', minion)
    .where(UNSETTLED)
    .where('status', 'in', OPEN_STATUSES)
    .execute();
  for (const { jid } of rows) {
    await settle(transaction, { jid, minion }, neverStarted(why), ['queued']);
    await settle(transaction, { jid, minion }, lost(why), ['sent', 'running']);
  }
  // Nor is one sent again if the same host is accepted once more. Its late result is still taken.
  const unanswered = db.updateTable('assignments').where('minion', '=', minion).where('status', '=', 'lost');
  await unanswered.where(UNSETTLED).set({ journal: null }).execute();
}

/** After a restore, when any of them may have run since the backup. None is ever sent again. */
export async function loseUnfinished(transaction: Transaction): Promise<number> {
  const { db } = transaction;
  const open = await db
    .selectFrom('assignments')
    .select(['jid', 'minion'])
    .where('status', 'in', OPEN_STATUSES)
    .execute();
  // Out of their turns, they cannot release one another.
  await db.updateTable('assignments').set({ start_by: null }).where('status', 'in', OPEN_STATUSES).execute();
  for (const key of open) await settle(transaction, key, lost('The store was restored from a backup.'), OPEN_STATUSES);
  await db.updateTable('assignments').set({ journal: null }).where('status', '=', 'lost').execute();
  return open.length;
}
