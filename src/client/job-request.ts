// A job as programs describe it, whether to salt-api, to /api/v1 or to the library.
import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { joinArguments } from '../lang/arguments.ts';
import { Dict, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { TARGET_TYPES } from '../target/match.ts';
import { MAX_TTL_MS, type Submission } from './control-api.ts';
import { ASYNC_TTL_MS, readShare, submissionFor } from './submission.ts';

export const about = <Schema extends z.ZodMiniType>(description: string, schema: Schema): Schema =>
  schema.check(z.describe(description));
const optional = <Schema extends z.ZodMiniType>(description: string, schema: Schema) =>
  z.optional(about(description, schema));

export const anyValue = z.custom<Value>((value) => value !== undefined);
export const anyDict = z
  .custom<Dict>((value) => value instanceof Dict, 'expected an object')
  .check(z.meta({ type: 'object' }));
const oneOrMore = z.union([z.string(), z.array(z.string()).check(z.minLength(1))], 'expected text or a list of texts');
const seconds = z.number().check(z.nonnegative(), z.lte(MAX_TTL_MS / 1000));
const share = z
  .union([z.int(), z.string()])
  .check(z.refine((given) => readShare(given) !== undefined, 'expected a number above 0, or a percentage such as 10%'));

export const callFields = {
  args: optional('With several functions, one list for each.', z.array(anyValue)),
  kwargs: optional('Named arguments.', anyDict),
};

export const jobRequestSchema = z.strictObject({
  target: oneOrMore,
  target_type: optional('glob unless given.', z.enum(TARGET_TYPES)),
  delimiter: optional('Between the keys of a grain or pillar target.', z.string()),
  function: oneOrMore,
  ...callFields,
  ttl: optional('The seconds that each minion has to start the job.', seconds),
  deadline: optional('Ends the job on a minion this many seconds after it started there.', seconds),
  stall_timeout: optional('Ends it after this many seconds without progress.', seconds),
  batch: optional('Runs on at most this many minions at once, or this percentage.', share),
  batch_wait: optional("The seconds before a finished minion's place is filled.", seconds),
  max_failures: optional('Stops a batch when this many have failed, or this percentage.', share),
  failhard: optional('Stops a batch at its first failure.', z.boolean()),
  subset: optional('Runs on this many of the matching minions.', z.int().check(z.positive())),
  returners: optional('Each minion also hands its result to these.', z.array(z.string())),
  returner_config: optional("The prefix of another set of the returners' settings.", z.string()),
  returner_kwargs: optional('Settings of the returners for this job.', anyDict),
  metadata: optional('Stored with the job.', anyValue),
});
export type JobRequest = z.output<typeof jobRequestSchema>;

export class InvalidField extends BrineError {
  constructor(
    readonly field: string,
    reason: string,
  ) {
    super('argument.invalid', `'${field}': ${reason}`);
  }
}

/** `nameOf` gives a field's name as the caller wrote it. */
export function checkFields<Schema extends z.ZodMiniType>(
  schema: Schema,
  given: unknown,
  nameOf = (field: string) => field,
): z.output<Schema> {
  const parsed = schema.safeParse(given, { reportInput: true, error: english().localeError });
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0]!;
  if (issue.code === 'unrecognized_keys')
    throw new InvalidField(issue.keys[0]!.slice(0, 100), 'there is no such field');
  const [field = 'body', ...within] = issue.path.map(String);
  const reason = issue.input === undefined ? 'it is required' : issue.message.replace(/^Invalid input: /, '');
  throw new InvalidField([nameOf(field), ...within].join('.'), reason);
}

/** `waitSeconds` is the start-by time for a caller that waits and names none. Without it the job is asynchronous. */
export function submissionFrom(
  request: JobRequest,
  user: string,
  idempotencyKey: string,
  waitSeconds?: number,
): Submission {
  const { function: fun, args = [], kwargs = new Dict(), ttl, returners: names } = request;
  const isSeveral = Array.isArray(fun);
  if (isSeveral && args.length > 0 && (args.length !== fun.length || !args.every(Array.isArray)))
    throw new BrineError('argument.invalid', `${fun.length} functions need ${fun.length} lists of arguments`);
  if (isSeveral && kwargs.size > 0)
    throw new BrineError('argument.invalid', 'several functions cannot share named arguments');
  if (request.max_failures !== undefined && request.batch === undefined)
    throw new InvalidField('max_failures', 'it needs a batch');
  const ms = (time: number | undefined) => (time === undefined ? undefined : Math.round(time * 1000));
  const size = readShare(request.batch ?? null);
  const spec = {
    fun,
    user,
    arg: isSeveral ? fun.map((_, index) => args[index] ?? []) : joinArguments(args, kwargs),
    tgt: request.target,
    tgtType: request.target_type ?? (Array.isArray(request.target) ? 'list' : 'glob'),
    metadata: request.metadata ?? null,
    deadlineMs: ms(request.deadline),
    stallMs: ms(request.stall_timeout),
    returners: names?.length ? { names, config: request.returner_config, kwargs: request.returner_kwargs } : undefined,
  };
  return submissionFor(spec, idempotencyKey, {
    delimiter: request.delimiter,
    subset: request.subset,
    ttlMs: ms(ttl ?? waitSeconds) ?? ASYNC_TTL_MS,
    waitForGone: ttl !== undefined || waitSeconds === undefined,
    batch: size && {
      ...size,
      waitMs: ms(request.batch_wait) ?? 0,
      failhard: request.failhard ?? false,
      maxFailures: readShare(request.max_failures ?? null),
    },
  });
}
