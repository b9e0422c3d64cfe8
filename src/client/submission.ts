// Builds the submission of a job for the master's own callers: reactors, orchestration steps, peers and runners.
import { str } from '../lang/repr.ts';
import type { Value } from '../lang/values.ts';
import { encodeSpec, type JobSpec } from '../link/job.ts';
import { describeBytes, MAX_JOB_BYTES } from '../link/limits.ts';
import { BrineError } from '../system/failure.ts';
import { MAX_TTL_MS, type Share, type Submission } from './control-api.ts';

export const ASYNC_TTL_MS = 60_000;

/** Reads `10` or `10%`. */
export function readShare(given: Value): Share | undefined {
  const [, digits, percent] = /^(\d{1,9}(?:\.\d+(?=%))?)(%?)$/.exec(str(given)) ?? [];
  const [size, isPercent] = [Number(digits), percent === '%'];
  return size > 0 && (!isPercent || size <= 100) ? { size, isPercent } : undefined;
}

export function checkedSpec(spec: JobSpec): Uint8Array {
  const bytes = encodeSpec(spec);
  if (bytes.length <= MAX_JOB_BYTES) return bytes;
  throw new BrineError('limit.exceeded', `the job is over the limit of ${describeBytes(MAX_JOB_BYTES)}`);
}

export function submissionFor(
  spec: Omit<JobSpec, 'metadata'> & Partial<JobSpec>,
  idempotencyKey: string,
  { ttlMs = ASYNC_TTL_MS, ...options }: Partial<Omit<Submission, 'spec' | 'idempotencyKey'>> = {},
): Submission {
  const bounded = Math.round(Math.min(Math.max(0, ttlMs), MAX_TTL_MS));
  return {
    spec: checkedSpec({ metadata: null, ...spec }),
    idempotencyKey,
    ttlMs: bounded,
    waitForGone: true,
    ...options,
  };
}
