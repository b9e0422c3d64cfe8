// Stopping a job on request. Where a minion may have it, only that minion's answer makes it `cancelled`.
import { explanation, MASTER_ID, OPEN_STATUSES } from '../link/job.ts';
import { settle } from './assignments.ts';
import type { Db } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';

const NEVER_SENT = 'Minion did not return. [Cancelled] The job was cancelled before it was sent.';

/** Also cancels the steps of an orchestration. Returns the minions on which the job was still open. */
export async function cancelJob(transaction: Transaction, jid: string, only?: ReadonlySet<string>): Promise<string[]> {
  const { db, now, news } = transaction;
  const rows = await db
    .selectFrom('assignments')
    .select(['minion', 'status'])
    .where('jid', '=', jid)
    // A minion on which it is lost may yet come back with it, or be sent it again.
    .where((where) => where.or([where('status', 'in', OPEN_STATUSES), where('journal', 'is not', null)]))
    .execute();
  const open = rows.filter(({ minion }) => only?.has(minion) ?? true);
  const queued = open.filter(({ status }) => status === 'queued').map(({ minion }) => minion);
  const those = (minions: string[]) =>
    db.updateTable('assignments').where('jid', '=', jid).where('minion', 'in', minions);
  for (const chunk of inChunks(open.map(({ minion }) => minion))) await those(chunk).set({ cancel_at: now }).execute();
  for (const minion of queued)
    await settle(transaction, { jid, minion }, explanation('cancelled', 'job.cancelled', NEVER_SENT), ['queued']);
  for (const { minion, status } of open) if (status !== 'queued') news.cancellations.add(minion);

  if (open.some(({ minion }) => minion === MASTER_ID)) {
    const steps = await db.selectFrom('jobs').select('jid').where('parent', '=', jid).execute();
    for (const step of steps) await cancelJob(transaction, step.jid);
  }
  return open.map(({ minion }) => minion);
}

/** The jobs that one master's minions have been asked to stop, and have not yet answered. */
export function dueCancellations(db: Db, master: string) {
  return db
    .selectFrom('assignments')
    .innerJoin('minions', 'minions.id', 'assignments.minion')
    .select(['jid', 'minion', 'start_by', 'assignments.journal'])
    .where('cancel_at', 'is not', null)
    .where('status', 'in', ['sent', 'running'])
    .where('master', '=', master)
    .where('minions.syndic', 'is', null)
    .where('left_at', 'is', null)
    .execute();
}
