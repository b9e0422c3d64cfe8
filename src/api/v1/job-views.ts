// A job as a whole, for a reader that follows thousands of minions.
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod/mini';
import { readResult } from '../../client/follow.ts';
import { about } from '../../client/job-request.ts';
import { wordsOf } from '../../lang/command-words.ts';
import { decodeSpec, jidSchema, type JobStatus } from '../../link/job.ts';
import { answersPage, statusesOf } from '../../store/job-views.ts';
import { resultsOf } from '../../store/listings.ts';
import { failureOf } from './answers.ts';
import { causeSchema, Digest, stateSumSchema } from './digest.ts';
import { readableJob, statusSchema } from './jobs.ts';
import { count, defineRoute, flag, refusalOf } from './route.ts';
import { isDryRun } from './state-runs.ts';

const PAGE_ANSWERS = 500;
const PAGE_BYTES = 2 << 20;
const ANSWERS_PER_TURN = 25;
const MAX_COMMAND_BYTES = 64 * 1024;

const after = about("The reply before's `cursor`.", count(Number.MAX_SAFE_INTEGER));

export const jobViewRoutes = {
  getJobStatuses: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/statuses',
    summary: "The ids of a job's minions by status. With `after`, those whose status may have changed since.",
    input: z.strictObject({ jid: jidSchema, after: z.optional(after) }),
    result: z.object({ minions: z.partialRecord(statusSchema, z.array(z.string())), cursor: z.int() }),
    async answer(call) {
      await readableJob(call, call.input.jid);
      const minions: Partial<Record<JobStatus, string[]>> = {};
      let cursor = call.input.after ?? 0;
      for (const row of await statusesOf(call.services.store.db, call.input.jid, call.input.after)) {
        (minions[row.status] ??= []).push(row.minion);
        cursor = Math.max(cursor, row.event_seq ?? 0);
      }
      return { minions, cursor };
    },
  }),
  getJobDigest: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/digest',
    summary: 'Sums up the next answers, in the order of their arrival. The sums of several pages add up.',
    input: z.strictObject({
      jid: jidSchema,
      after: z._default(after, 0),
      only_failed: z._default(about('Reads only the answers that are no success, and gives no `states`.', flag), false),
    }),
    result: z.object({
      minions: about('Whose answers these are. A late one takes the place of `lost`.', z.array(z.string())),
      causes: z.array(causeSchema),
      states: z.array(stateSumSchema),
      cursor: z.int(),
      has_more: z.boolean(),
    }),
    async answer(call) {
      const [{ jid, after: from, only_failed: onlyFailed }, { db }] = [call.input, call.services.store];
      await readableJob(call, jid);
      const found = await answersPage(db, jid, { after: from, limit: PAGE_ANSWERS + 1, onlyFailed });
      let bytes = 0;
      const fitting = found.filter((row) => (bytes += row.value_bytes ?? 0) <= PAGE_BYTES).length;
      const rows = found.slice(0, Math.max(1, Math.min(PAGE_ANSWERS, fitting)));
      const minions = rows.map(({ minion }) => minion);
      const [results, digest] = [await resultsOf(db, jid, minions), new Digest()];
      for (const [index, { minion, status, failure }] of rows.entries()) {
        // Minions are served on this thread too.
        if (index % ANSWERS_PER_TURN === 0) await nextTurn();
        const stored = results.get(minion);
        if (!stored) continue;
        const value = readResult(stored);
        if (status !== 'succeeded') digest.addFailure(minion, value, failureOf(failure));
        if (!onlyFailed) digest.addStates(minion, value);
      }
      return { minions, ...digest.sums, cursor: rows.at(-1)?.event_seq ?? from, has_more: found.length > rows.length };
    },
  }),
  getJobCommand: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/command',
    summary: 'What it takes to run a job again.',
    input: z.strictObject({ jid: jidSchema }),
    result: z.object({
      words: about(
        'Its arguments as on the command line. Null if they cannot be written so.',
        z.nullable(z.array(z.string())),
      ),
      ttl: about('The seconds that each minion had to start it.', z.number()),
      has_more_options: about('It has limits, returners or batch settings besides the size.', z.boolean()),
      is_dry_run: z.boolean(),
      may_control: about('Whether the user may cancel and retry it.', z.boolean()),
    }),
    async answer(call) {
      const row = await readableJob(call, call.input.jid);
      const spec = decodeSpec(row.spec);
      const isPlain = typeof spec.fun === 'string' && !spec.payload && row.spec.length <= MAX_COMMAND_BYTES;
      const options = [spec.deadlineMs, spec.stallMs, spec.returners, row.batch_wait, row.failhard, row.max_failures];
      return {
        words: (isPlain && wordsOf(spec.arg)) || null,
        ttl: row.ttl / 1000,
        has_more_options: options.some(Boolean),
        is_dry_run: isDryRun(spec),
        may_control:
          (await refusalOf(call.caller.permissions.requireRun({ fun: 'runner.jobs.retry', arg: [call.input.jid] }))) ===
          null,
      };
    },
  }),
};
