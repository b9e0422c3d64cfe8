// The fleet as a whole: who matches a target, and the masters and syndics that serve it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod/mini';
import { about, jobRequestSchema } from '../../client/job-request.ts';
import { setting } from '../../config/settings.ts';
import { parseArguments } from '../../lang/command-line.ts';
import { encodeValue } from '../../link/codec.ts';
import { type JobStatus, OPEN_STATUSES } from '../../link/job.ts';
import { readUplinkState } from '../../master/syndic/uplink-state.ts';
import { resolveTarget } from '../../master/targeting.ts';
import { fleetIds } from '../../store/fleet-views.ts';
import { latestJobs } from '../../store/listings.ts';
import { countMinionsByMaster, liveMasters } from '../../store/masters.ts';
import { listSyndics } from '../../store/syndics.ts';
import { wordsField } from './jobs.ts';
import { type Call, defineRoute, flag, refusalOf, text, time, timeOf } from './route.ts';
import { STATE_RUNS } from './state-runs.ts';

const PREVIEWED = 100;
const IDS_PER_TURN = 250;

const outcome = z.enum(['succeeded', 'failed', 'open', 'none']);
const { target, target_type } = jobRequestSchema.shape;

function outcomeOf(status: JobStatus | undefined): z.output<typeof outcome> {
  if (status === undefined) return 'none';
  return status === 'succeeded' ? status : OPEN_STATUSES.some((open) => open === status) ? 'open' : 'failed';
}

async function withOutcome(
  { caller: { permissions }, services }: Call<unknown, unknown>,
  ids: readonly string[],
  wanted: string,
) {
  const login = permissions.readsAllJobs ? undefined : permissions.login;
  const kept: string[] = [];
  for (let start = 0; start < ids.length; start += IDS_PER_TURN) {
    const some = ids.slice(start, start + IDS_PER_TURN);
    const runs = new Map(
      (await latestJobs(services.store.db, some, STATE_RUNS, login)).map((run) => [run.minion, run]),
    );
    kept.push(...some.filter((id) => outcomeOf(runs.get(id)?.status) === wanted));
    await nextTurn();
  }
  return kept;
}

export const fleetRoutes = {
  searchFleet: defineRoute({
    method: 'GET',
    path: '/fleet',
    summary: 'The ids of all the minions that match and that the user may see. `/minions?ids=` has their details.',
    input: z.strictObject({
      target: z.optional(text),
      target_type,
      connected: z.optional(flag),
      last_run: z.optional(about('`failed` is every final status but `succeeded`.', outcome)),
    }),
    result: z.object({
      ids: z.array(z.string()),
      matched: about('How many there are, whatever `connected` says.', z.int()),
      away: about('How many of those are away.', z.int()),
    }),
    async answer(call) {
      const [{ control, permissions }, { db }, { input }] = [call.caller, call.services.store, call];
      const matched =
        input.target === undefined
          ? await permissions.visible(await fleetIds(db, 'all'))
          : (await control('target.resolve', { tgt: encodeValue(input.target), tgtType: input.target_type ?? 'glob' }))
              .minions;
      const away = new Set(await fleetIds(db, 'away'));
      const kept = input.last_run ? await withOutcome(call, matched, input.last_run) : matched;
      return {
        ids: kept.filter((id) => input.connected !== away.has(id)),
        matched: kept.length,
        away: kept.filter((id) => away.has(id)).length,
      };
    },
  }),
  previewJob: defineRoute({
    method: 'POST',
    path: '/preview',
    summary: 'The minions that a job would go to, of those that the user may see. Nothing is run.',
    body: z.strictObject({ target, target_type, function: z.optional(text), words: wordsField }),
    result: z.object({
      matched: z.int(),
      away: z.int(),
      undecided: about('Left out because the master lacks the grains or pillar that the target needs.', z.int()),
      minions: about(`The first ${PREVIEWED}.`, z.array(z.object({ id: z.string(), connected: z.boolean() }))),
      refusal: about('Why the user may not submit it.', z.nullable(z.string())),
    }),
    async answer({ caller: { permissions }, services: { store, config }, body }) {
      const [tgt, tgtType] = [body.target, body.target_type ?? (Array.isArray(body.target) ? 'list' : 'glob')];
      permissions.requireTarget(tgt, tgtType);
      const match = await resolveTarget(store.db, config.opts, { tgt, tgtType });
      const [seen, away] = [await permissions.visible(match.minions), new Set(await fleetIds(store.db, 'away'))];
      const job = body.function && { fun: body.function, arg: parseArguments(body.words ?? []) };
      return {
        matched: seen.length,
        away: seen.filter((id) => away.has(id)).length,
        undecided: (await permissions.visible(match.undecided)).length,
        minions: seen.slice(0, PREVIEWED).map((id) => ({ id, connected: !away.has(id) })),
        refusal: job ? await refusalOf(permissions.requireJob(job, match.minions)) : null,
      };
    },
  }),
  getCluster: defineRoute({
    method: 'GET',
    path: '/cluster',
    summary: 'The running masters, the syndics below them, and the link to an upper master.',
    result: z.object({
      database: z.string(),
      masters: z.array(
        z.object({
          name: z.string(),
          version: z.string(),
          minions: about('Those that are connected to it.', z.int()),
          started_at: z.nullable(time),
          silent_seconds: about('Since it last renewed its lease, which lapses after 10.', z.number()),
        }),
      ),
      syndics: z.array(
        z.object({
          id: z.string(),
          connected: z.boolean(),
          last_seen: about('While it is connected, when it arrived.', z.nullable(time)),
          reason: about('Why it left.', z.nullable(z.string())),
          address: z.string(),
          version: z.string(),
          minions: z.int(),
          conflicts: about('The ids of its minions that something else has too.', z.array(z.string())),
        }),
      ),
      upper_master: z.nullable(
        z.object({ addresses: z.array(z.string()), reason: about('Null while connected.', z.nullable(z.string())) }),
      ),
    }),
    async answer({ caller: { permissions }, services: { store, config } }) {
      permissions.requireOnMaster('runner', 'cluster.status');
      const [now, counts] = [store.now(), await countMinionsByMaster(store.db)];
      const addresses = setting(config.opts, 'syndic_master').filter(Boolean);
      return {
        database: store.engine.label,
        masters: (await liveMasters(store.db, now)).map(({ id, name, version, started_at, alive_at }) => ({
          name,
          version,
          minions: counts.get(id) ?? 0,
          started_at: timeOf(started_at),
          silent_seconds: Math.max(0, Math.round(now - alive_at)) / 1000,
        })),
        syndics: (await listSyndics(store.db)).map(({ isConnected, lastSeen, ...syndic }) => ({
          ...syndic,
          connected: isConnected,
          last_seen: timeOf(lastSeen),
        })),
        upper_master: addresses.length > 0 ? { addresses, reason: (await readUplinkState(store)).trouble } : null,
      };
    },
  }),
};
