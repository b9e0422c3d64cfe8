// Answers the commands on the master's host.
import type { Control, ControlApi } from '../client/control-api.ts';
import { masterNotRunning } from '../client/connection.ts';
import { decodeValue } from '../link/codec.ts';
import { publicKeyOf } from '../link/identity.ts';
import type { Handlers } from '../link/peer.ts';
import { listKeys } from '../store/keys.ts';
import { readEvents } from './event-feed.ts';
import { changeKeys } from './key-changes.ts';
import type { Services } from './services.ts';
import { resolveTarget } from './targeting.ts';

/** With `isLive` false, for a command that opened the store itself, whatever needs minions is refused. */
export function localControl(services: Services, { isLive }: { isLive: boolean }): Control {
  const { config, store, jobs } = services;
  const whenLive = <T>(work: () => T): T => {
    if (!isLive) throw masterNotRunning(config);
    return work();
  };
  const handlers: Required<Handlers<ControlApi>> = {
    'target.resolve': ({ tgt, ...rest }) => resolveTarget(store.db, config.opts, { tgt: decodeValue(tgt), ...rest }),
    'job.submit': (submission) => whenLive(() => jobs.submit(submission)),
    'job.follow': (position) => whenLive(() => jobs.follow(position)),
    'events.read': ({ cursor }) => whenLive(() => readEvents(store, cursor)),
    'keys.list': async () => ({ master: publicKeyOf(services.identity), keys: await listKeys(store.db) }),
    'keys.change': ({ action, keys }) => changeKeys(services, action, keys),
    'runner.call': async (call) =>
      (await import('./runners/index.ts')).callRunner({ ...services, control, isLive }, call),
  };
  const control = (async (method: keyof ControlApi, params: never) => handlers[method](params)) as Control;
  return control;
}
