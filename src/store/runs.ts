// Jobs that run on a master: orchestrations, and the runners that reactors and schedules call. Each is an ordinary job
// whose one target is `MASTER_ID`. Its `journal` is the lease of the master that is running it.
import { type Answer, decodeSpec, explanation, type JobSpec, MASTER_ID } from '../link/job.ts';
import { settle } from './assignments.ts';
import { prepared } from './prepared.ts';
import type { Db } from './schema.ts';
import { UNSETTLED } from './sets.ts';
import type { Transaction } from './store.ts';

export interface Run {
  readonly jid: string;
  readonly spec: JobSpec;
  /** How many masters have begun it before. */
  readonly attempts: number;
}

export interface RunPolicy {
  /** Whether a run that another master left unfinished may be begun again. */
  mayRepeat(run: Run): boolean;
  /** Called for each run in turn. False leaves it queued. */
  hasRoomFor(run: Run, isStep: boolean): boolean;
}

const CLAIM_LIMIT = 200;

function unclaimed(db: Db) {
  const leases = db.selectFrom('masters').select('id');
  return db
    .selectFrom('assignments')
    .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
    .where('minion', '=', MASTER_ID)
    .where(UNSETTLED)
    .where('status', 'in', ['queued', 'running'])
    .where((where) => where.or([where('journal', 'is', null), where('journal', 'not in', leases)]));
}

const selectUnclaimed = prepared((db) => unclaimed(db).select('jobs.jid').limit(1));

export async function hasUnclaimedRuns(db: Db): Promise<boolean> {
  return (await selectUnclaimed(db, {})).length > 0;
}

/** Takes the runs that are queued, and those whose master has lost its lease. */
export async function claimRuns(transaction: Transaction, lease: string, policy: RunPolicy): Promise<Run[]> {
  const { db, now } = transaction;
  const rows = await unclaimed(db)
    .select(['jobs.jid', 'spec', 'attempts', 'parent', 'cancel_at', 'started_at'])
    // The steps of an orchestration go first, since it holds its own place until they are done.
    .orderBy((row) => row('parent', 'is', null))
    .orderBy('jobs.jid')
    .limit(CLAIM_LIMIT)
    .execute();
  const claimed: Run[] = [];
  for (const { jid, spec, attempts, parent, cancel_at, started_at } of rows) {
    const [run, key] = [
      { jid, attempts, spec: decodeSpec(spec) },
      { jid, minion: MASTER_ID },
    ];
    if (cancel_at !== null) {
      await settle(transaction, key, CANCELLED, ['queued', 'running']);
    } else if (attempts > 0 && !policy.mayRepeat(run)) {
      const why = 'The master that was running the job stopped. It may have done some of its work.';
      await settle(transaction, key, explanation('interrupted', 'interrupted', why), ['running']);
    } else if (policy.hasRoomFor(run, parent !== null)) {
      const taken = {
        status: 'running',
        journal: lease,
        attempts: attempts + 1,
        started_at: started_at ?? now,
      } as const;
      await db.updateTable('assignments').set(taken).where('jid', '=', jid).where('minion', '=', MASTER_ID).execute();
      claimed.push(run);
    }
  }
  return claimed;
}

const CANCELLED = explanation('cancelled', 'job.cancelled', 'The job was stopped on request.');

/** The runs that this lease holds, and whether each is to be cancelled. */
export async function heldRuns(db: Db, lease: string, only?: string): Promise<Map<string, boolean>> {
  const rows = await db
    .selectFrom('assignments')
    .innerJoin('masters', 'masters.id', 'assignments.journal')
    .select(['jid', 'cancel_at'])
    .where('minion', '=', MASTER_ID)
    .where(UNSETTLED)
    .where('status', '=', 'running')
    .where('journal', '=', lease)
    .$if(only !== undefined, (query) => query.where('jid', '=', only!))
    .execute();
  return new Map(rows.map(({ jid, cancel_at }) => [jid, cancel_at !== null]));
}

export async function releaseRun({ db, news }: Transaction, jid: string): Promise<void> {
  await db.updateTable('assignments').set({ journal: null }).where('jid', '=', jid).execute();
  news.deliveries.add(MASTER_ID);
}

export async function finishRun(transaction: Transaction, jid: string, answer: Answer): Promise<void> {
  await settle(transaction, { jid, minion: MASTER_ID }, answer, ['running'], { byMinion: true });
  await transaction.db.deleteFrom('checkpoints').where('jid', '=', jid).execute();
}

export async function saveCheckpoint({ db }: Transaction, jid: string, seq: number, notes: Uint8Array): Promise<void> {
  await db
    .insertInto('checkpoints')
    .values({ jid, seq, notes })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function checkpointAt(db: Db, jid: string, seq: number): Promise<Uint8Array | undefined> {
  const row = db.selectFrom('checkpoints').select('notes').where('jid', '=', jid).where('seq', '=', seq);
  return (await row.executeTakeFirst())?.notes;
}
