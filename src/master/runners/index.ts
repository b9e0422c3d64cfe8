// The runners, and how one is called.
import { randomUUID } from 'node:crypto';
import { type ControlApi, onBehalfOf } from '../../client/control-api.ts';
import { bindArguments } from '../../contract/bind.ts';
import { describe, selectNames } from '../../contract/describe.ts';
import { p } from '../../contract/params.ts';
import { mayBeExtension, type Place } from '../../extensions/folders.ts';
import { splitArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import type { ParamsOf, ResultOf } from '../../link/peer.ts';
import { BrineError } from '../../system/failure.ts';
import { newJid } from '../../system/jid.ts';
import { announced } from './announce.ts';
import { cacheRunners } from './cache.ts';
import { clusterRunners } from './cluster.ts';
import { defineRunner, type Runner, type RunnerContext } from './declare.ts';
import { eventRunners } from './event.ts';
import { fileserverRunners } from './fileserver.ts';
import { gitRunners } from './git.ts';
import { jobControlRunners } from './job-control.ts';
import { jobsRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { mineRunners } from './mine.ts';
import { orchestrateRunners, stored } from './orchestrate.ts';
import { pillarRunners } from './pillar.ts';
import { storeRunners } from './store.ts';
import { testRunners } from './test.ts';
import { tokenRunners } from './tokens.ts';
import { wheelFunctions } from './wheel.ts';

const doc = defineRunner({
  name: 'doc.runner',
  doc: 'Show the documentation of the runners named, or of all.',
  example: 'doc.runner jobs',
  params: { names: p.rest },
  run(_, { names }): Dict {
    const selected = selectNames([...RUNNERS.keys()].sort(), names.map(str));
    return new Dict(selected.map((name) => [name, describe(RUNNERS.get(name)!, 'brine-run ')]));
  },
});

const ALL: readonly Runner[] = [
  doc,
  ...cacheRunners,
  ...clusterRunners,
  ...eventRunners,
  ...fileserverRunners,
  ...gitRunners,
  ...jobsRunners,
  ...jobControlRunners,
  ...manageRunners,
  ...mineRunners,
  ...orchestrateRunners,
  ...pillarRunners,
  ...storeRunners,
  ...testRunners,
  ...tokenRunners,
];
const byName = (runners: readonly Runner[]): ReadonlyMap<string, Runner> =>
  new Map(runners.flatMap((runner) => [runner.name, ...(runner.aliases ?? [])].map((name) => [name, runner])));
const [RUNNERS, WHEEL] = [byName(ALL), byName(wheelFunctions)];

export const runnerNames = () => [...RUNNERS.keys()];

/** Whether a stored job's function, such as `runner.shop.report`, may be in `_runners`. */
export function isOwnRunner(place: Place, fun: string): boolean {
  const name = fun.slice('runner.'.length);
  return fun.startsWith('runner.') && mayBeExtension(place, 'runners', name, RUNNERS.has(name));
}

export async function callRunner(
  surroundings: Omit<RunnerContext, 'user' | 'presentation' | 'key' | 'cause'>,
  {
    kind = 'runner',
    fun,
    arg: encoded,
    user,
    key = randomUUID(),
    cause,
    isStored,
    asker,
  }: ParamsOf<ControlApi, 'runner.call'>,
): Promise<ResultOf<ControlApi, 'runner.call'>> {
  const known = kind === 'wheel' ? WHEEL : RUNNERS;
  // A tree's own runner is a stored job with a process of its own, so that it cannot hold up the master.
  const isOwn = !isStored && isOwnRunner(surroundings.config, `${kind}.${fun}`);
  const runner = isOwn ? stored([fun], '', '') : known.get(fun);
  if (!runner) throw new BrineError('function.not_found', `'${fun}' is not available.${didYouMean(fun, known.keys())}`);
  const arg = asList(decodeValue(encoded));
  const { args, kwargs } = splitArguments(arg);
  const control = asker ? onBehalfOf(surroundings.control, asker) : surroundings.control;
  const jid = newJid(surroundings.store.now());
  const context = { ...surroundings, control, user, key, cause, presentation: { isFailure: false } };
  const run = async () => runner.run(context, bindArguments(runner, args, kwargs));
  const value = await (isStored || isOwn
    ? run()
    : announced(context, { jid, fun: `${kind}.${fun}`, arg, origin: asker?.origin }, run));
  return { jid, value: encodeValue(value), ...context.presentation };
}
