// A caller's own idempotency key must not pass another job off as the one that was asked for.
import { equals } from '../lang/values.ts';
import { encodeValue } from '../link/codec.ts';
import { decodeSpec, type JobSpec, MASTER_ID } from '../link/job.ts';
import { jobSpec } from '../store/jobs.ts';
import type { Db } from '../store/schema.ts';
import { BrineError } from '../system/failure.ts';
import { revealSecrets } from './access/secret-arguments.ts';

export class KeyReused extends BrineError {
  constructor(jid: string) {
    super('argument.invalid', `the idempotency key belongs to another job, ${jid}`);
  }
}

function essence(job: JobSpec) {
  const { arg } = job.tgt === MASTER_ID ? revealSecrets(job) : job;
  return [job.fun, arg, job.tgt, job.tgtType, job.delimiter ?? null, job.subset ?? null];
}

export async function requireSameJob(db: Db, jid: string, asked: JobSpec): Promise<void> {
  const stored = await jobSpec(db, jid);
  if (!stored) return;
  const [first, second] = [essence(decodeSpec(stored)), essence(asked)];
  // A job with NaN in it is not equal to itself.
  if (!equals(first, second) && !equals(encodeValue(first), encodeValue(second))) throw new KeyReused(jid);
}
