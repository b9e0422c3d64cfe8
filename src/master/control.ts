// Answers the commands on the master's host.
import type { Control, ControlApi } from '../client/control-api.ts';
import { masterNotRunning } from '../client/connection.ts';
import { decodeValue } from '../link/codec.ts';
import { publicKeyOf } from '../link/identity.ts';
import type { Handlers } from '../link/peer.ts';
import { listKeys } from '../store/keys.ts';
import { liveMasters } from '../store/masters.ts';
import { dropPayload } from '../store/payloads.ts';
import { BrineError } from '../system/failure.ts';
import { readEvents } from './event-feed.ts';
import { joinHandlers } from './join-tokens.ts';
import { changeKeys } from './key-changes.ts';
import type { RunnerContext } from './runners/declare.ts';
import type { Services } from './services.ts';
import { resolveTarget } from './targeting.ts';

/** A command that opened the store itself reaches minions only through the other masters of a shared one. */
export function localControl(services: Services, place: RunnerContext['place']): Control {
  const { config, store, jobs } = services;
  const { isShared, label } = store.engine;
  const isLive = async () => place === 'daemon' || (isShared && (await liveMasters(store.db, store.now())).length > 0);
  const whenLive = async <T>(work: () => Promise<T>): Promise<T> => {
    if (await isLive()) return work();
    throw isShared
      ? new BrineError('master.unreachable', `no master is running on ${label}`)
      : masterNotRunning(config);
  };
  const handlers: Required<Handlers<ControlApi>> = {
    'target.resolve': ({ tgt, ...rest }) => resolveTarget(store.db, config.opts, { tgt: decodeValue(tgt), ...rest }),
    'job.submit': (submission) => whenLive(() => jobs.submit(submission)),
    'job.follow': (position) => whenLive(() => jobs.follow(position)),
    'job.glance': (params) => jobs.glance(params),
    'run.submit': (run) => whenLive(() => jobs.submitRun(run)),
    'events.read': (params) => whenLive(() => readEvents(store, params)),
    'store.label': () => label,
    'keys.list': async () => ({ master: publicKeyOf(services.identity), keys: await listKeys(store.db) }),
    'keys.change': ({ action, keys }) => changeKeys(services, action, keys),
    ...joinHandlers(services),
    'job.dropPayload': (jid) => store.write((transaction) => dropPayload(transaction, jid)),
    'runner.call': async (call) =>
      (await import('./runners/index.ts')).callRunner({ ...services, control, isLive, place }, call),
  };
  const control = (async (method: keyof ControlApi, params: never) => handlers[method](params)) as Control;
  return control;
}
