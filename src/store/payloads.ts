// The content that a job carries to its minions.
import { decodeSpec, encodeSpec } from '../link/job.ts';
import { jobSpec } from './jobs.ts';
import type { Transaction } from './store.ts';

/** The record of the job stays. A minion that has yet to start it fails for want of the content. */
export async function dropPayload({ db }: Transaction, jid: string): Promise<null> {
  const stored = await jobSpec(db, jid);
  const spec = stored && encodeSpec({ ...decodeSpec(stored), payload: undefined });
  if (spec) await db.updateTable('jobs').set({ spec }).where('jid', '=', jid).execute();
  return null;
}
