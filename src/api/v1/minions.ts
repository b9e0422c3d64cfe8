// The fleet.
import * as z from 'zod/mini';
import { about, anyDict, jobRequestSchema } from '../../client/job-request.ts';
import { str } from '../../lang/repr.ts';
import { decodeDict, encodeValue } from '../../link/codec.ts';
import { decodeSpec, jidSchema } from '../../link/job.ts';
import { jobSpec } from '../../store/jobs.ts';
import { latestJobs, minionIds, minionsInFull } from '../../store/listings.ts';
import { storedGrains } from '../../store/minions.ts';
import { connectionHistory } from '../../store/presence.ts';
import { HttpProblem } from '../problems.ts';
import { failureOf, failureSchema } from './answers.ts';
import { statusSchema } from './jobs.ts';
import { type Call, cut, defineRoute, flag, idList, pageOf, paging, text, time, timeOf } from './route.ts';
import { isDryRun, STATE_RUNS } from './state-runs.ts';

const HISTORY = 50;

const minionSchema = z.object({
  id: z.string(),
  connected: z.boolean(),
  last_seen: about('While it is connected, when it arrived.', z.nullable(time)),
  reason: about('Why it left.', z.nullable(z.string())),
  address: z.nullable(z.string()),
  version: z.nullable(z.string()),
  master: z.nullable(z.string()),
  syndic: z.nullable(z.string()),
  last_run: about(
    'Its newest state run that the user may read.',
    z.nullable(
      z.object({
        jid: jidSchema,
        function: z.string(),
        status: statusSchema,
        is_dry_run: z.boolean(),
        failure: failureSchema,
        created_at: z.nullable(time),
      }),
    ),
  ),
});

async function describe(
  { services: { store }, caller: { permissions } }: Call<unknown, unknown>,
  ids: readonly string[],
) {
  const latest = await latestJobs(store.db, ids, STATE_RUNS, permissions.readsAllJobs ? undefined : permissions.login);
  const runs = new Map(latest.map((run) => [run.minion, run]));
  const dryRuns = new Set<string>();
  for (const jid of new Set(latest.map((run) => run.jid))) {
    const spec = await jobSpec(store.db, jid);
    if (spec && isDryRun(decodeSpec(spec))) dryRuns.add(jid);
  }
  return (await minionsInFull(store.db, ids)).map((row): z.output<typeof minionSchema> => {
    const [{ id, address, version, syndic }, connected, run] = [row, row.left_at === null, runs.get(row.id)];
    return {
      id,
      connected,
      last_seen: timeOf(row.last_seen),
      reason: row.left_reason,
      address,
      version,
      master: connected ? row.masterName : null,
      syndic,
      last_run: run
        ? {
            jid: run.jid,
            function: run.fun,
            status: run.status,
            is_dry_run: dryRuns.has(run.jid),
            failure: failureOf(run.failure),
            created_at: timeOf(run.created_at),
          }
        : null,
    };
  });
}

export const minionRoutes = {
  listMinions: defineRoute({
    method: 'GET',
    path: '/minions',
    summary: 'The minions that the user may see, by id.',
    input: z.strictObject({
      target: z.optional(text),
      target_type: jobRequestSchema.shape.target_type,
      connected: z.optional(flag),
      ids: idList,
      ...paging(500),
    }),
    result: pageOf(minionSchema),
    async answer(call) {
      const { target, target_type: tgtType = 'glob', connected: isConnected, cursor, limit } = call.input;
      const [{ control, permissions }, { db }] = [call.caller, call.services.store];
      const matched =
        target === undefined
          ? undefined
          : new Set((await control('target.resolve', { tgt: encodeValue(target), tgtType })).minions);
      const ids: string[] = [];
      // Targets and permissions are not SQL, so the pages of the table are sifted until this one is full.
      for (let after = cursor; ids.length <= limit;) {
        const page = (await minionIds(db, { after, isConnected, ids: call.input.ids?.split(','), limit: 1000 })).map(
          ({ id }) => id,
        );
        if (page.length === 0) break;
        ids.push(...(matched ? page.filter((id) => matched.has(id)) : await permissions.visible(page)));
        after = page.at(-1);
      }
      const { rows, next } = cut(ids, limit, (id) => id);
      return { items: await describe(call, rows), next };
    },
  }),
  getMinion: defineRoute({
    method: 'GET',
    path: '/minions/:id',
    summary: 'One minion, with its grains and why its connections ended.',
    input: z.strictObject({ id: text }),
    result: z.extend(minionSchema, {
      grains: about('Null if the master has none, or the user may not read them.', z.nullable(anyDict)),
      history: z.array(
        z.object({
          at: z.nullable(time),
          what: about('`left`, `refused` or `cloned`.', z.string()),
          address: z.string(),
          reason: z.string(),
        }),
      ),
    }),
    async answer(call) {
      const [{ id }, { permissions }, { db }] = [call.input, call.caller, call.services.store];
      if ((await permissions.visible([id])).length === 0) throw permissions.refusal(`see ${id}`);
      const [minion] = await describe(call, [id]);
      if (!minion) throw new HttpProblem(404, `there is no minion ${id}`);
      const grains = (await permissions.mayReadGrains(id)) ? await storedGrains(db, id) : undefined;
      const history = (await connectionHistory(db, id, HISTORY)).map(({ tag, at, data }) => {
        const detail = (name: string) => str((data && decodeDict(data).get(name)) ?? '');
        return {
          at: timeOf(at),
          what: tag.slice(tag.lastIndexOf('/') + 1),
          address: detail('address'),
          reason: detail('reason'),
        };
      });
      return { ...minion, grains: grains ? decodeDict(grains) : null, history };
    },
  }),
};
