// The upper master's side of the jobs that go through a syndic. As for a minion, `sent` is committed before sending.
import type { AnswerReport, RunningReport } from '../link/syndic.ts';
import { type AssignmentKey, HANDED_OVER, markRunning, recordProgress, settle, UNANSWERED } from './assignments.ts';
import type { Db } from './schema.ts';
import { UNSETTLED } from './sets.ts';
import { inChunks, type Transaction } from './store.ts';

export interface SyndicIdentity {
  readonly id: string;
  readonly journal: string;
}

/** A job waits here for a minion that is away, so that it can still expire or be cancelled on this master's word. */
function dueBehind(db: Db, syndic: string, now: number) {
  return db
    .selectFrom('assignments')
    .innerJoin('minions', 'minions.id', 'assignments.minion')
    .select(['jid', 'minion'])
    .where('minions.syndic', '=', syndic)
    .where('left_at', 'is', null)
    .where('status', '=', 'queued')
    .where(UNSETTLED)
    .where('not_before', '<=', now)
    .where('start_by', '>=', now);
}

export async function hasDueJobs(db: Db, syndic: string, now: number): Promise<boolean> {
  return (await dueBehind(db, syndic, now).limit(1).executeTakeFirst()) !== undefined;
}

function* updatesOf(db: Db, keys: readonly AssignmentKey[]) {
  for (const [jid, minions] of minionsByJob(keys))
    for (const chunk of inChunks(minions))
      yield db.updateTable('assignments').where('jid', '=', jid).where('minion', 'in', chunk);
}

export function minionsByJob(keys: readonly AssignmentKey[]): Map<string, string[]> {
  const jobs = new Map<string, string[]>();
  for (const { jid, minion } of keys) {
    if (!jobs.has(jid)) jobs.set(jid, []);
    jobs.get(jid)?.push(minion);
  }
  return jobs;
}

export async function claimForSyndic({ db, now }: Transaction, { id, journal }: SyndicIdentity): Promise<void> {
  for (const update of updatesOf(db, await dueBehind(db, id, now).execute()))
    await update.set({ status: 'sent', sent_at: now, syndic: id, journal }).execute();
}

function handedTo(db: Db, { id, journal }: SyndicIdentity) {
  return db.selectFrom('assignments').where('syndic', '=', id).where('journal', '=', journal);
}

/** What the syndic is not known to have stored. What it has stored is never sent again: it may have been pruned there. */
export function unconfirmed(db: Db, syndic: SyndicIdentity, limit: number) {
  return handedTo(db, syndic)
    .select(['jid', 'minion', 'start_by', 'cancel_at'])
    .where('status', 'in', ['sent', 'lost'])
    .where('relayed_at', 'is', null)
    .orderBy('jid')
    .limit(limit)
    .execute();
}

/** One that was lost while the syndic was away is `sent` again, since the syndic now owes its answer. */
export async function confirmRelayed({ db, now, news }: Transaction, keys: readonly AssignmentKey[]): Promise<void> {
  for (const update of updatesOf(db, keys)) {
    const fresh = update.where('relayed_at', 'is', null);
    const revived = fresh
      .where('status', '=', 'lost')
      .where('journal', 'is not', null)
      .set({ status: 'sent', ...UNANSWERED });
    for (const { jid } of await revived.returning('jid').execute()) news.jobs.add(jid);
    await fresh.set({ relayed_at: now }).execute();
  }
}

export function cancelledBehind(db: Db, syndic: SyndicIdentity): Promise<AssignmentKey[]> {
  const open = handedTo(db, syndic).select(['jid', 'minion']).where('status', 'in', HANDED_OVER);
  return open.where('cancel_at', 'is not', null).where('relayed_at', 'is not', null).execute();
}

/** Also what was handed to an earlier store of its, since a restored one may have the answer. */
export function owedBy(db: Db, syndic: string): Promise<AssignmentKey[]> {
  const open = db
    .selectFrom('assignments')
    .select(['jid', 'minion'])
    .where('syndic', '=', syndic)
    .where('status', 'in', HANDED_OVER);
  return open.where('relayed_at', 'is not', null).execute();
}

/** Returns false if the job is not the syndic's to report on. */
export async function recordJobReport(
  transaction: Transaction,
  syndic: string,
  report: AnswerReport | RunningReport,
): Promise<boolean> {
  const { db, now } = transaction;
  const key = { jid: report.jid, minion: report.minion };
  const row = await db
    .selectFrom('assignments')
    .leftJoin('minions', 'minions.id', 'assignments.minion')
    .select(['status', 'relayed_at', 'left_at', 'assignments.syndic', 'minions.syndic as behind'])
    .where('jid', '=', key.jid)
    .where('minion', '=', key.minion)
    .executeTakeFirst();
  // A job that was queued in a backup has no record of who got it afterwards.
  if (!row || (row.syndic ?? (row.status === 'lost' ? row.behind : null)) !== syndic) return false;
  if (row.relayed_at === null)
    for (const update of updatesOf(db, [key])) await update.set({ relayed_at: now }).execute();

  if (report.kind === 'answer') {
    const { answer, hasStarted } = report;
    const isLastWord = answer.status !== 'lost';
    await settle(transaction, key, answer, isLastWord ? HANDED_OVER : ['sent', 'running'], {
      byMinion: isLastWord,
      hasStarted,
    });
  } else {
    if (row.status === 'sent' || (row.status === 'lost' && row.left_at === null))
      await markRunning(transaction, key, report.pid ?? undefined);
    if (report.progress) await recordProgress(transaction, key, report.progress);
  }
  return true;
}
