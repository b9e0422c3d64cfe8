// Jobs that a minion began itself, from its schedule or with `brine-call`, and told its master of afterwards.
import type { Answer, JobSpec } from '../link/job.ts';
import { JID_PATTERN, newJid } from '../system/jid.ts';
import { settle } from './assignments.ts';
import { createJob, jobByKey } from './jobs.ts';
import type { Transaction } from './store.ts';

export const ownJobPrefix = (minion: string) => `call/${minion}/`;

/** The job keeps `key` as its id, if that is free. */
export async function recordOwnJob(
  transaction: Transaction,
  minion: string,
  { key, spec, answer }: { key: string; spec: JobSpec; answer: Answer },
): Promise<void> {
  const idempotencyKey = ownJobPrefix(minion) + key;
  if (await jobByKey(transaction.db, idempotencyKey)) return;
  const jid = await createJob(transaction, {
    spec: { ...spec, tgt: minion, tgtType: 'glob' },
    minions: [minion],
    ttl: 0,
    isMinionsOwn: true,
    idempotencyKey,
    // A job from the future would stay at the top of every list.
    jid: JID_PATTERN.test(key) && key < newJid(transaction.now) ? key : undefined,
  });
  await settle(transaction, { jid, minion }, answer, ['queued'], { byMinion: true });
}
