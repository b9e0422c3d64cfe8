// When each entry of the masters' schedule is next due. Whichever master moves that time on starts the job.
import { MASTER_ID } from '../link/job.ts';
import type { Db, Schema } from './schema.ts';
import { UNSETTLED } from './sets.ts';
import type { Transaction } from './store.ts';

export async function scheduledTimes(db: Db): Promise<Map<string, Schema['schedules']>> {
  return new Map((await db.selectFrom('schedules').selectAll().execute()).map((row) => [row.name, row]));
}

export async function setScheduledTime({ db }: Transaction, row: Schema['schedules']): Promise<void> {
  await db
    .insertInto('schedules')
    .values(row)
    .onConflict((conflict) => conflict.column('name').doUpdateSet(row))
    .execute();
}

/** Of the jobs on masters that are not finished. */
export async function openRunSpecs(db: Db): Promise<Uint8Array[]> {
  const rows = await db
    .selectFrom('assignments')
    .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
    .select('spec')
    .where('minion', '=', MASTER_ID)
    .where(UNSETTLED)
    .where('status', 'in', ['queued', 'running'])
    .execute();
  return rows.map(({ spec }) => spec);
}
