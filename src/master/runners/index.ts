// The runners, and how one is called.
import type { ControlApi } from '../../client/control-api.ts';
import { bindArguments } from '../../contract/bind.ts';
import { describe, selectNames } from '../../contract/describe.ts';
import { p } from '../../contract/params.ts';
import { splitArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import type { ParamsOf, ResultOf } from '../../link/peer.ts';
import { BrineError } from '../../system/failure.ts';
import { cacheRunners } from './cache.ts';
import { clusterRunners } from './cluster.ts';
import { defineRunner, type Runner, type RunnerContext } from './declare.ts';
import { eventRunners } from './event.ts';
import { fileserverRunners } from './fileserver.ts';
import { jobsRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { pillarRunners } from './pillar.ts';
import { storeRunners } from './store.ts';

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
  ...jobsRunners,
  ...manageRunners,
  ...pillarRunners,
  ...storeRunners,
];
const RUNNERS: ReadonlyMap<string, Runner> = new Map(
  ALL.flatMap((runner) => [runner.name, ...(runner.aliases ?? [])].map((name) => [name, runner])),
);

export async function callRunner(
  surroundings: Omit<RunnerContext, 'user' | 'presentation'>,
  { fun, arg, user }: ParamsOf<ControlApi, 'runner.call'>,
): Promise<ResultOf<ControlApi, 'runner.call'>> {
  const runner = RUNNERS.get(fun);
  if (!runner)
    throw new BrineError('function.not_found', `'${fun}' is not available.${didYouMean(fun, RUNNERS.keys())}`);
  const { args, kwargs } = splitArguments(asList(decodeValue(arg)));
  const presentation = { isFailure: false };
  const value = await runner.run({ ...surroundings, user, presentation }, bindArguments(runner, args, kwargs));
  return { value: encodeValue(value), ...presentation };
}
