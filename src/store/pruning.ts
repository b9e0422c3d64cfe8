// Deletes the jobs and events that are past their time, in batches that do not keep a master from its connections.
import { OPEN_STATUSES } from '../link/job.ts';
import { oldestUnreadAt } from './cursors.ts';
import type { Db } from './schema.ts';
import type { Transaction } from './store.ts';

const PRUNE_JOBS = 20;
const PRUNE_EVENTS = 2000;
const PRUNE_ASSIGNMENTS = 2000;
const PRUNE_BYTES = 16 << 20;

/** A job goes whole, so that none is seen with some of its answers. Returns whether the batch was full. */
async function pruneJobs(db: Db, cutoff: number): Promise<boolean> {
  const inUse = db
    .selectFrom('assignments')
    .select('minion')
    .where((where) => where.or([where('status', 'in', OPEN_STATUSES), where('finished_at', '>=', cutoff)]));
  const unfinished = db.selectFrom('assignments').select('minion').where('status', 'in', OPEN_STATUSES);
  const oldJobs = db
    .selectFrom('jobs as old')
    .select('old.jid')
    .where('created_at', '<', cutoff)
    // An orchestration that resumes finds its steps by their keys, and would run a pruned one again.
    .where((where) => where.not(where.exists(unfinished.where('assignments.jid', '=', where.ref('old.parent')))))
    .where((where) => where.not(where.exists(inUse.where('assignments.jid', '=', where.ref('old.jid')))))
    .orderBy('old.jid')
    .limit(1);
  let [last, jobs, assignments, bytes] = ['', 0, 0, 0];
  while (jobs++ < PRUNE_JOBS && assignments < PRUNE_ASSIGNMENTS && bytes < PRUNE_BYTES) {
    const job = await oldJobs.where('old.jid', '>', last).executeTakeFirst();
    if (!job) return false;
    last = job.jid;
    const size = await db
      .selectFrom('assignments')
      .select(({ fn }) => [fn.countAll<number>().as('count'), fn.sum<number | null>('value_bytes').as('bytes')])
      .where('jid', '=', last)
      .executeTakeFirstOrThrow();
    assignments += size.count;
    bytes += size.bytes ?? 0;
    await db.deleteFrom('jobs').where('jid', '=', last).execute();
  }
  return true;
}

/** Deletes one small batch of what ended before the cut-off. Returns whether there may be more. */
export async function pruneHistory({ db }: Transaction, before: number): Promise<boolean> {
  const cutoff = Math.min(before, (await oldestUnreadAt(db)) ?? before);
  const hasMoreJobs = await pruneJobs(db, cutoff);
  const oldestEvents = db.selectFrom('events').select('seq').orderBy('seq').limit(PRUNE_EVENTS);
  const events = await db
    .deleteFrom('events')
    .where('seq', 'in', oldestEvents)
    .where('at', '<', cutoff)
    .returning('seq')
    .execute();
  return hasMoreJobs || events.length === PRUNE_EVENTS;
}
