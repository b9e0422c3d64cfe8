// One minion's result: in part for reading, and whole as a file.
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod/mini';
import { readResult } from '../../client/follow.ts';
import { about, anyValue } from '../../client/job-request.ts';
import { str } from '../../lang/repr.ts';
import type { Value } from '../../lang/values.ts';
import { jidSchema } from '../../link/job.ts';
import { assignmentsPage, resultsOf } from '../../store/listings.ts';
import { toJson } from '../bodies.ts';
import { HttpProblem } from '../problems.ts';
import { failureSchema } from './answers.ts';
import { Excerpt } from './excerpt.ts';
import { readableJob } from './jobs.ts';
import { type Call, defineRoute, idList, text } from './route.ts';
import { timedStates } from './state-runs.ts';

const RESULT_CHARACTERS = 100_000;
const RUN_CHARACTERS = 1_000_000;
const STATE_TEXT_CHARACTERS = 20_000;
const MAX_STATES = 2000;
const GIST_CHARACTERS = 200;
const MAX_GISTS = 200;
const MAX_GIST_BYTES = 1 << 20;

const input = z.strictObject({ jid: jidSchema, minion: text });

async function resultOf(call: Call<z.output<typeof input>, unknown>): Promise<Value> {
  const { jid, minion } = call.input;
  await readableJob(call, jid);
  const stored = (await resultsOf(call.services.store.db, jid, [minion])).get(minion);
  if (stored) return readResult(stored);
  throw new HttpProblem(404, `the job ${jid} has no result from ${minion}`);
}

function gistOf(result: Value, isFailure: boolean): string {
  const states = timedStates(result);
  if (!states) {
    const start = new Excerpt(10 * GIST_CHARACTERS).value(result);
    // A tree that does not compile gives a list of sentences.
    return (isFailure && Array.isArray(start) ? start.map(str).join(' ') : str(start)).slice(0, GIST_CHARACTERS);
  }
  const counts = {
    failed: states.filter((state) => state.result === false),
    changed: states.filter((state) => state.result === true && state.changed),
    'would change': states.filter((state) => state.result === null),
  };
  const told = Object.entries(counts).flatMap(([what, { length }]) => (length > 0 ? `${length} ${what}` : []));
  return `${states.length} state${states.length === 1 ? '' : 's'}: ${told.join(', ') || 'no changes'}`;
}

export const reportRoutes = {
  listGists: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/gists',
    summary: "A line about each of some minions' results: the start of it, or the counts of a state run.",
    input: z.strictObject({ jid: jidSchema, ids: idList }),
    result: z.object({
      items: about(
        `Up to ${MAX_GISTS}. A large result has none.`,
        z.array(z.object({ minion: z.string(), gist: z.string() })),
      ),
    }),
    async answer(call) {
      const [{ jid, ids }, { db }] = [call.input, call.services.store];
      await readableJob(call, jid);
      const rows = await assignmentsPage(db, jid, { ids: ids?.split(','), limit: MAX_GISTS });
      const items = [];
      for (const { minion, status, finished_at, value_bytes } of rows) {
        if (finished_at === null || (value_bytes ?? 0) > MAX_GIST_BYTES) continue;
        const stored = (await resultsOf(db, jid, [minion])).get(minion);
        if (stored) items.push({ minion, gist: gistOf(readResult(stored), status === 'failed') });
        // Minions are served on this thread too.
        await nextTurn();
      }
      return { items };
    },
  }),
  getReport: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/minions/:minion/report',
    summary: "A minion's result, cut to a size that a page can show.",
    input,
    result: z.object({
      states: about(
        'For a state run, in its order.',
        z.nullable(
          z.array(
            z.object({
              id: z.string(),
              function: z.string(),
              name: z.string(),
              sls: z.string(),
              result: about('Null for a change that a dry run predicts.', z.nullable(z.boolean())),
              comment: z.string(),
              changes: about('Null if there are none.', anyValue),
              warnings: z.array(z.string()),
              failure: failureSchema,
              start_ms: about('From the start of the first state.', z.number()),
              duration_ms: z.number(),
            }),
          ),
        ),
      ),
      value: about('Any other result.', anyValue),
      is_cut: z.boolean(),
    }),
    async answer(call) {
      const result = await resultOf(call);
      const all = timedStates(result);
      if (!all) {
        const excerpt = new Excerpt(RESULT_CHARACTERS);
        return { states: null, value: excerpt.value(result), is_cut: excerpt.isCut };
      }
      const excerpt = new Excerpt(RUN_CHARACTERS, STATE_TEXT_CHARACTERS);
      // Where there are too many, those that did nothing give way.
      const rank = (state: (typeof all)[number]) => (state.result === false ? 0 : state.changed ? 1 : 2);
      const kept = all.toSorted((left, right) => rank(left) - rank(right)).slice(0, MAX_STATES);
      const shown = new Map(
        kept.map((state) => [
          state,
          {
            id: excerpt.text(state.id),
            function: excerpt.text(`${state.module}.${state.fun}`),
            name: excerpt.text(state.name),
            sls: excerpt.text(state.sls),
            result: state.result,
            comment: excerpt.text(state.comment),
            changes: state.changed ? excerpt.value(state.changes) : null,
            warnings: state.warnings.length > 0 ? [excerpt.text(state.warnings.join('\n'))] : [],
            failure: state.failure,
            start_ms: state.startMs,
            duration_ms: state.durationMs,
          },
        ]),
      );
      const states = all.flatMap((state) => shown.get(state) ?? []);
      return { states, value: null, is_cut: excerpt.isCut || states.length < all.length };
    },
  }),
  downloadResult: defineRoute({
    method: 'GET',
    path: '/jobs/:jid/minions/:minion/download',
    summary: "A minion's whole result as a file: text and bytes as they are, and anything else as JSON.",
    input,
    mediaType: 'application/octet-stream',
    result: z.void(),
    async answer(call) {
      const result = await resultOf(call);
      const [content, ending] =
        typeof result === 'string'
          ? [result, 'txt']
          : result instanceof Uint8Array
            ? [result, 'bin']
            : [toJson(result), 'json'];
      const name = `${call.input.jid}-${call.input.minion.replace(/[^\w.-]/g, '_').slice(0, 100)}.${ending}`;
      void call.reply
        .type('application/octet-stream')
        .header('content-disposition', `attachment; filename="${name}"`)
        .send(Buffer.from(content));
    },
  }),
};
