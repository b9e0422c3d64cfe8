// Submitting, listing, cancelling and repeating jobs.
import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import {
  about,
  anyDict,
  anyValue,
  callFields,
  InvalidField,
  jobRequestSchema,
  submissionFrom,
} from '../../client/job-request.ts';
import { checkedSpec } from '../../client/submission.ts';
import { joinArguments, splitArguments } from '../../lang/arguments.ts';
import { parseArguments } from '../../lang/command-line.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict } from '../../lang/values.ts';
import { decodeDict, encodeValue } from '../../link/codec.ts';
import { decodeSpec, FINAL_STATUSES, jidSchema, masterSpec, OPEN_STATUSES } from '../../link/job.ts';
import { requireSameJob } from '../../master/same-job.ts';
import { statusesOn } from '../../store/job-views.ts';
import { jobRow } from '../../store/jobs.ts';
import { jobSizes, listedJobs, statusCounts } from '../../store/listings.ts';
import { HttpProblem } from '../problems.ts';
import { type Call, count, cut, defineRoute, pageOf, paging, text, time } from './route.ts';

const PAGE_BYTES = 4 << 20;

export const statusSchema = z.enum([...OPEN_STATUSES, ...FINAL_STATUSES]);

export const wordsField = z.optional(
  about('In place of `args` and `kwargs`: arguments that are read as on the command line.', z.array(z.string())),
);

const jobSchema = z.object({
  jid: jidSchema,
  function: about(
    'That of a job on the master starts with `runner.` or `wheel.`.',
    z.union([z.string(), z.array(z.string())]),
  ),
  args: z.array(anyValue),
  kwargs: anyDict,
  target: anyValue,
  target_type: z.string(),
  delimiter: about('Between the keys of the target, if it was given.', z.nullable(z.string())),
  subset: about('It went to at most this many of the minions that matched.', z.nullable(z.int())),
  user: z.string(),
  origin: about('How the user was let in, and from where.', z.nullable(z.string())),
  metadata: anyValue,
  parent: about('The job of which it is a step.', z.nullable(jidSchema)),
  batch_size: z.nullable(z.int()),
  created_at: time,
  counts: about('How many minions have each status.', z.partialRecord(statusSchema, z.int())),
});
type Job = z.output<typeof jobSchema>;

const submittedSchema = z.object({
  jid: about('Null if no minion matched, so that no job was made.', z.nullable(jidSchema)),
  minions: z.array(z.string()),
});
const ofJob = z.strictObject({ jid: jidSchema });
const IDEMPOTENCY = { 'Idempotency-Key': 'A repeated request with the same key gets the same job, on any master.' };

function jobOf(row: Awaited<ReturnType<typeof listedJobs>>[number], counts: Job['counts'] = {}): Job {
  const {
    fun,
    arg,
    tgt,
    tgtType,
    user,
    origin = null,
    metadata,
    delimiter = null,
    subset = null,
  } = decodeSpec(row.spec);
  const { jid, parent, batch_size } = row;
  const call = { function: fun, ...splitArguments(arg), target: tgt, target_type: tgtType, delimiter, subset };
  return {
    jid,
    ...call,
    user,
    origin,
    metadata,
    parent,
    batch_size,
    created_at: new Date(row.created_at).toISOString(),
    counts,
  };
}

export async function readableJob({ caller, services }: Call<unknown, unknown>, jid: string) {
  await caller.permissions.requireReadableJob(jid);
  const row = await jobRow(services.store.db, jid);
  if (row) return row;
  throw new HttpProblem(404, `there is no job ${jid}`);
}

function keyOf({ request }: Call<unknown, unknown>): string {
  const key = request.headers['idempotency-key'] ?? randomUUID();
  if (typeof key === 'string' && /^[ -~]{1,128}$/.test(key)) return key;
  throw new InvalidField('Idempotency-Key', 'expected 1 to 128 characters of ASCII');
}

async function control(
  call: Call<{ jid: string }, unknown>,
  fun: string,
  kwargs: Dict,
): Promise<z.output<typeof submittedSchema>> {
  await readableJob(call, call.input.jid);
  const arg = encodeValue(joinArguments([call.input.jid], kwargs));
  const key = `${fun}/${call.input.jid}/${keyOf(call)}`;
  const result = decodeDict((await call.caller.control('runner.call', { fun, arg, user: '', key })).value);
  const jid = result.get('jid');
  return { jid: typeof jid === 'string' ? jid : null, minions: asList(result.get('minions')).map(str) };
}

export const jobRoutes = {
  submitJob: defineRoute({
    method: 'POST',
    path: '/jobs',
    summary: 'Store a job for the minions that a target matches. Without `ttl`, each has 60 s to start it.',
    headers: IDEMPOTENCY,
    body: z.extend(jobRequestSchema, { words: wordsField }),
    status: 202,
    result: z.extend(submittedSchema, {
      unknown: about('Named in a list, but without an accepted key.', z.array(z.string())),
      undecided: about(
        'Left out because the master lacks the grains or pillar that the target needs.',
        z.array(z.string()),
      ),
    }),
    async answer(call) {
      const { words, ...job } = call.body;
      if (words && (job.args || job.kwargs || Array.isArray(job.function)))
        throw new InvalidField('words', 'it needs one function, and neither args nor kwargs');
      const submission = submissionFrom(
        { ...job, ...(words && splitArguments(parseArguments(words))) },
        '',
        keyOf(call),
      );
      const { jid, minions, unknown, undecided } = await call.caller.control('job.submit', {
        ...submission,
        isCallersKey: true,
      });
      return { jid, minions, unknown, undecided };
    },
  }),
  submitRun: defineRoute({
    method: 'POST',
    path: '/runs',
    summary: 'Store a job for a master: a runner, an orchestration or a wheel function. Its one minion is `_master`.',
    headers: IDEMPOTENCY,
    body: z.strictObject({
      kind: z._default(z.enum(['runner', 'wheel']), 'runner'),
      function: z.string(),
      ...callFields,
    }),
    status: 202,
    result: z.object({ jid: jidSchema }),
    async answer(call) {
      const { kind, function: fun, args = [], kwargs = new Dict() } = call.body;
      const spec = checkedSpec(masterSpec(`${kind}.${fun}`, joinArguments(args, kwargs), ''));
      const jid = await call.caller.control('run.submit', { spec, idempotencyKey: keyOf(call) });
      await requireSameJob(call.services.store.db, jid, decodeSpec(spec));
      return { jid };
    },
  }),
  listJobs: defineRoute({
    method: 'GET',
    path: '/jobs',
    summary: 'The jobs that the user may read, newest first. A page ends early where their arguments are large.',
    input: z.strictObject({
      function: z.optional(about('A `*` stands for any text.', text)),
      user: z.optional(text),
      minion: z.optional(text),
      status: z.optional(about('On `minion`, or else on any minion.', statusSchema)),
      since: z.optional(time),
      until: z.optional(time),
      ...paging(500),
    }),
    result: pageOf(z.extend(jobSchema, { minion_status: z.optional(about('That on `minion`.', statusSchema)) })),
    async answer({ caller: { permissions }, services: { store }, input }) {
      const { function: fun, user, minion, status, cursor: after, limit } = input;
      const [since, until] = [input.since, input.until].map((each) => (each === undefined ? each : Date.parse(each)));
      const login = permissions.readsAllJobs ? undefined : permissions.login;
      const wanted = { fun, user, minion, status, since, until, login, after };
      const sizes = await jobSizes(store.db, { ...wanted, limit: limit + 1 });
      let total = 0;
      const fitting = sizes.filter(({ bytes }) => (total += bytes) <= PAGE_BYTES).length;
      const { rows: page, next } = cut(sizes, Math.max(1, Math.min(limit, fitting)), ({ jid }) => jid);
      const rows = await listedJobs(
        store.db,
        page.map(({ jid }) => jid),
      );
      const counts = await statusCounts(
        store.db,
        rows.map(({ jid }) => jid),
      );
      const own = minion === undefined ? undefined : await statusesOn(store.db, minion, [...counts.keys()]);
      return {
        items: rows.map((row) => ({ ...jobOf(row, counts.get(row.jid)), minion_status: own?.get(row.jid) })),
        next,
      };
    },
  }),
  getJob: defineRoute({
    method: 'GET',
    path: '/jobs/:jid',
    summary: 'One job, and whether it is over.',
    input: z.extend(ofJob, {
      wait: z._default(about('Waits up to this many seconds for it to be over.', count(60)), 0),
    }),
    result: z.extend(jobSchema, { is_over: about('Nothing more is worth waiting for.', z.boolean()) }),
    async answer(call) {
      const [{ jid, wait }, { jobs, store }] = [call.input, call.services];
      const row = await readableJob(call, jid);
      const isOver = await jobs.endsWithin(jid, wait * 1000);
      return { ...jobOf(row, (await statusCounts(store.db, [jid])).get(jid)), is_over: isOver };
    },
  }),
  cancelJob: defineRoute({
    method: 'POST',
    path: '/jobs/:jid/cancel',
    summary: 'Stop a job, on all of its minions or on some. Returns those on which it was still open.',
    input: ofJob,
    body: z.strictObject({ minions: z.optional(z.array(z.string())) }),
    result: submittedSchema,
    answer: (call) => control(call, 'jobs.cancel', dict(call.body)),
  }),
  retryJob: defineRoute({
    method: 'POST',
    path: '/jobs/:jid/retry',
    summary: 'Submit a job again, for the minions on which it failed, timed out or expired.',
    input: ofJob,
    headers: IDEMPOTENCY,
    body: z.strictObject({ statuses: z.optional(z.array(z.enum(FINAL_STATUSES))), ttl: jobRequestSchema.shape.ttl }),
    status: 202,
    result: submittedSchema,
    answer: (call) => control(call, 'jobs.retry', dict(call.body)),
  }),
};
