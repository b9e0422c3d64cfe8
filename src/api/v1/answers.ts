// Where a job stands on each of its minions, and their results.
import * as z from 'zod/mini';
import { readResult } from '../../client/follow.ts';
import { about, anyValue } from '../../client/job-request.ts';
import { answerSchema, isReturn, jidSchema } from '../../link/job.ts';
import { assignmentsPage, type AssignmentsWanted, resultsOf } from '../../store/listings.ts';
import { describeAbsence } from '../../store/minions.ts';
import type { Store } from '../../store/store.ts';
import { HttpProblem } from '../problems.ts';
import { readableJob, statusSchema } from './jobs.ts';
import { cut, defineRoute, flag, idList, pageOf, paging, text, time, timeOf } from './route.ts';

const PAGE_BYTES = 4 << 20;

export const failureSchema = z.nullable(answerSchema.shape.failure.def.innerType);
export const failureOf = (stored: string | null) => failureSchema.parse(JSON.parse(stored ?? 'null'));

const progress = { step: z.string(), done: z.int(), total: z.int(), output: z.optional(z.string()) };
const storedProgress = z.nullable(z.object({ ...progress, since: z.number() }));

const standingSchema = z.object({
  minion: z.string(),
  status: statusSchema,
  did_return: about('If the status is final and this is false, the result is a sentence that says why.', z.boolean()),
  retcode: z.nullable(z.int()),
  failure: failureSchema,
  progress: z.nullable(z.object({ ...progress, since: about('When the step began.', z.nullable(time)) })),
  absence: about(
    'For a minion that is away and has not answered: when it was last seen, and why it left.',
    z.nullable(z.string()),
  ),
  start_by: z.nullable(time),
  started_at: z.nullable(time),
  finished_at: z.nullable(time),
  cancel_requested_at: z.nullable(time),
  outputter: z.nullable(z.string()),
  result_bytes: z.nullable(z.int()),
  result: z.optional(anyValue),
});
type Standing = z.output<typeof standingSchema>;

/** With results, a page ends early where they are large. */
async function standings(store: Store, jid: string, wanted: AssignmentsWanted, withResults: boolean) {
  const found = await assignmentsPage(store.db, jid, { ...wanted, limit: wanted.limit + 1 });
  let bytes = 0;
  const fitting = withResults ? found.filter((row) => (bytes += row.value_bytes ?? 0) <= PAGE_BYTES).length : Infinity;
  const { rows, next } = cut(found, Math.max(1, Math.min(wanted.limit, fitting)), ({ minion }) => minion);
  const answered = rows.flatMap(({ minion, finished_at }) => (withResults && finished_at !== null ? minion : []));
  const results = await resultsOf(store.db, jid, answered);
  const items = rows.map((row): Standing => {
    const { minion, status, retcode, outputter, started_at, finished_at } = row;
    const step =
      status === 'succeeded' || status === 'failed'
        ? null
        : storedProgress.safeParse(JSON.parse(row.progress ?? 'null')).data;
    const result = results.get(minion);
    return {
      minion,
      status,
      did_return: finished_at !== null && isReturn(status, started_at),
      retcode,
      failure: failureOf(row.failure),
      progress: step ? { ...step, since: timeOf(step.since) } : null,
      absence:
        finished_at === null && row.left_at !== null ? describeAbsence({ ...row, id: minion }, store.now()) : null,
      start_by: timeOf(row.start_by),
      started_at: timeOf(started_at),
      finished_at: timeOf(finished_at),
      cancel_requested_at: timeOf(row.cancel_at),
      outputter,
      result_bytes: row.value_bytes,
      ...(result && { result: readResult(result) }),
    };
  });
  return { items, next };
}

export const answerRoutes = {
  listJobMinions: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/minions',
    summary: 'Every minion that a job targets, by id.',
    input: z.strictObject({
      jid: jidSchema,
      status: z.optional(statusSchema),
      ids: idList,
      results: z._default(about('Includes the results.', flag), false),
      ...paging(2000),
    }),
    result: pageOf(standingSchema),
    async answer(call) {
      const { jid, status, ids, results, cursor: after, limit } = call.input;
      await readableJob(call, jid);
      return standings(call.services.store, jid, { status, after, limit, ids: ids?.split(',') }, results);
    },
  }),
  getJobMinion: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/minions/:minion',
    summary: 'One of them, with its result.',
    input: z.strictObject({ jid: jidSchema, minion: text }),
    result: standingSchema,
    async answer(call) {
      const { jid, minion } = call.input;
      await readableJob(call, jid);
      const [standing] = (await standings(call.services.store, jid, { minion, limit: 1 }, true)).items;
      if (standing) return standing;
      throw new HttpProblem(404, `the job ${jid} does not target ${minion}`);
    },
  }),
};
