// What master, minion and commands agree on about a job.
import * as z from 'zod/mini';
import { str } from '../lang/repr.ts';
import { asList, dict, type Value } from '../lang/values.ts';
import { failure, type FailureCode } from '../system/failure.ts';
import { JID_PATTERN } from '../system/jid.ts';
import { decodeDict, encodeValue } from './codec.ts';
import { MAX_RESULT_BYTES } from './limits.ts';

export const OPEN_STATUSES = ['queued', 'sent', 'running'] as const;
export const FINAL_STATUSES = [
  'succeeded',
  'failed',
  'expired',
  'cancelled',
  'timed_out',
  'interrupted',
  'lost',
] as const;
export type FinalStatus = (typeof FINAL_STATUSES)[number];
export type JobStatus = (typeof OPEN_STATUSES)[number] | FinalStatus;

export const shortText = (max: number) => z.string().check(z.maxLength(max));
export const bytesUpTo = (max: number) =>
  z.custom<Uint8Array>((data) => data instanceof Uint8Array && data.length <= max);
export const jidSchema = z.string().check(z.regex(JID_PATTERN));

export const progressSchema = z.object({ step: shortText(1000), done: z.int(), total: z.int() });

/** One minion's last word on one job. */
export const answerSchema = z.object({
  status: z.enum(FINAL_STATUSES),
  /** The function's result, or a sentence that says why there is none. */
  value: bytesUpTo(MAX_RESULT_BYTES),
  retcode: z.int32(),
  failure: z.optional(z.object({ code: shortText(100), retryable: z.boolean(), hint: shortText(2000) })),
  outputter: z.optional(shortText(100)),
});
export type Answer = z.output<typeof answerSchema>;

export function explanation(status: FinalStatus, code: FailureCode, sentence: string): Answer {
  return { status, value: encodeValue(sentence), retcode: 1, failure: failure(code) };
}

/** Whether the answer is the minion's account of a job that it took on, and not the lack of one. */
export function isReturn(status: JobStatus, startedAt: number | null | undefined): boolean {
  return status !== 'lost' && status !== 'expired' && typeof startedAt === 'number';
}

export interface JobSpec {
  /** With several functions, `arg` holds one list of arguments for each. */
  readonly fun: string | string[];
  readonly arg: Value[];
  readonly tgt: Value;
  readonly tgtType: string;
  readonly user: string;
  readonly metadata: Value;
}

export function encodeSpec({ fun, arg, tgt, tgtType, user, metadata }: JobSpec): Uint8Array {
  return encodeValue(dict({ fun, arg, tgt, tgt_type: tgtType, user, metadata }));
}

export function decodeSpec(bytes: Uint8Array): JobSpec {
  const fields = decodeDict(bytes);
  const field = (name: string) => fields.get(name) ?? null;
  const fun = field('fun');
  return {
    fun: Array.isArray(fun) ? fun.map(str) : str(fun),
    arg: asList(field('arg')),
    tgt: field('tgt'),
    tgtType: str(field('tgt_type')),
    user: str(field('user')),
    metadata: field('metadata'),
  };
}
