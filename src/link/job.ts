// What master, minion and commands agree on about a job.
import * as z from 'zod/mini';
import { str } from '../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../lang/values.ts';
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

/** The one target of a job that runs on a master. No minion may have this id. */
export const MASTER_ID = '_master';

export const shortText = (max: number) => z.string().check(z.maxLength(max));
export const bytesUpTo = (max: number) =>
  z.custom<Uint8Array>((data) => data instanceof Uint8Array && data.length <= max);
export const jidSchema = z.string().check(z.regex(JID_PATTERN));

export const MAX_PROGRESS_TEXT = 1000;
export const progressSchema = z.object({
  step: shortText(MAX_PROGRESS_TEXT),
  done: z.int(),
  total: z.int(),
  /** How long the step has taken so far. */
  stepMs: z.optional(z.int()),
  /** The end of what its command has printed. */
  output: z.optional(shortText(MAX_PROGRESS_TEXT)),
});
export type ProgressReport = z.output<typeof progressSchema>;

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
  /** As the master resolved the target. They are a record, and a submission has its own. */
  readonly delimiter?: string | undefined;
  readonly subset?: number | undefined;
  readonly user: string;
  /** How the user was let in, and from where. */
  readonly origin?: string | undefined;
  readonly metadata: Value;
  /** From the job's start on a minion. */
  readonly deadlineMs?: number | undefined;
  /** How long it may go without finishing a state or printing anything. */
  readonly stallMs?: number | undefined;
  readonly returners?: ReturnerChoice | undefined;
  /** The entry of a schedule that started it. */
  readonly schedule?: string | undefined;
  /** Content for the function. Unlike an argument, it is in no event and no listing. */
  readonly payload?: Uint8Array | undefined;
}

export interface ReturnerChoice {
  readonly names: string[];
  /** The prefix of another set of their settings. */
  readonly config?: string | undefined;
  /** Settings for this job alone. */
  readonly kwargs?: Dict | undefined;
}

export function encodeSpec(spec: JobSpec): Uint8Array {
  const { fun, arg, tgt, tgtType, user, metadata, deadlineMs, stallMs, returners, schedule, origin } = spec;
  const limits = { deadline_ms: deadlineMs, stall_ms: stallMs };
  const ret = { ret: returners?.names, ret_config: returners?.config, ret_kwargs: returners?.kwargs };
  return encodeValue(
    dict({
      fun,
      arg,
      tgt,
      tgt_type: tgtType,
      delimiter: spec.delimiter,
      subset: spec.subset,
      user,
      metadata,
      ...limits,
      ...ret,
      payload: spec.payload,
      schedule,
      origin,
    }),
  );
}

export function decodeSpec(bytes: Uint8Array): JobSpec {
  const fields = decodeDict(bytes);
  const field = (name: string) => fields.get(name) ?? null;
  const text = (name: string) => (fields.has(name) ? str(field(name)) : undefined);
  const number = (name: string) => (typeof field(name) === 'number' ? Number(field(name)) : undefined);
  const [fun, kwargs, payload] = [field('fun'), field('ret_kwargs'), field('payload')];
  return {
    fun: Array.isArray(fun) ? fun.map(str) : str(fun),
    arg: asList(field('arg')),
    tgt: field('tgt'),
    tgtType: str(field('tgt_type')),
    delimiter: text('delimiter'),
    subset: number('subset'),
    user: str(field('user')),
    metadata: field('metadata'),
    deadlineMs: number('deadline_ms'),
    stallMs: number('stall_ms'),
    schedule: text('schedule'),
    payload: payload instanceof Uint8Array ? payload : undefined,
    origin: text('origin'),
    returners: fields.has('ret')
      ? {
          names: asList(field('ret')).map(str),
          config: text('ret_config'),
          kwargs: kwargs instanceof Dict ? kwargs : undefined,
        }
      : undefined,
  };
}

/** Where the events of a job are: those of a runner or a wheel function are apart from those of minions. */
export function jobTag(jid: string, minion: string | undefined, { fun }: Pick<JobSpec, 'fun'>): string {
  return `salt/${minion !== MASTER_ID ? 'job' : String(fun).startsWith('wheel.') ? 'wheel' : 'run'}/${jid}`;
}

/** Salt's `fun_args`, in which named arguments have no marker. */
export function shownArguments(arg: readonly Value[]): Value[] {
  return arg.map((item) => (item instanceof Dict ? new Dict([...item].filter(([key]) => key !== '__kwarg__')) : item));
}

/** That a token or a key pair was made is worth an event. The secret must not be in one. */
export function resultForEvent(fun: JobSpec['fun'], value: Value): Value {
  return /^(runner\.token\.create|wheel\.key\.gen\w*)$/.test(String(fun)) ? 'VALUE_WITHHELD' : value;
}

/** `fun` begins with `runner.`, `wheel.` or `caller.`. */
export function masterSpec(fun: string, arg: Value[], user: string): JobSpec {
  return { fun, arg, user, tgt: MASTER_ID, tgtType: 'list', metadata: null };
}
