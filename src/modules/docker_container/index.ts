// The `docker_container` states.
import { defineState, failed, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { awaiting } from '../../contract/predict.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { at, Engine, NOT_THERE_YET } from '../docker/engine.ts';
import { remove, stateOf, stop } from './lifecycle.ts';
import { running } from './running.ts';

const stopped = defineState({
  name: 'docker_container.stopped',
  doc: 'Stops one container or several.',
  example: 'web:\n  docker_container.stopped',
  params: {
    name: p.text,
    containers: p.textList.optional(),
    shutdown_timeout: p.int.optional(),
    unpause: p.bool.default(false),
    error_on_absent: p.bool.default(true),
  },
  async plan(context, args) {
    const engine = await Engine.open(context);
    const live = new Map<string, Value>();
    for (const name of args.containers ?? [args.name]) {
      const container = await engine.named('containers', name);
      if (!container && args.error_on_absent) return failed('docker.refused', `There is no container ${name}`);
      if (stateOf(container) === 'paused' && !args.unpause)
        return failed('docker.refused', `The container ${name} is paused; pass unpause: True`);
      if (container && stateOf(container) !== 'stopped') live.set(name, container);
    }
    if (live.size === 0) return succeeded('Nothing is running that should not');
    const changes = new Dict(
      Array.from(live, ([name, each]) => [
        name,
        dict({ result: true, state: dict({ old: stateOf(each), new: 'stopped' }) }),
      ]),
    );
    const work = async () => {
      for (const container of live.values()) await stop(engine, container, args.shutdown_timeout);
    };
    return unpredicted(context, planned([...live.keys()].join(', '), 'stopped', changes, work));
  },
});

const absent = defineState({
  name: 'docker_container.absent',
  doc: 'Removes a container; with force, also one that is running. Its volumes stay.',
  example: 'web:\n  docker_container.absent:\n    - force: True',
  params: { name: p.text, force: p.bool.default(false) },
  async plan(context, { name, force }) {
    const engine = await Engine.open(context);
    const container = await engine.named('containers', name);
    if (!container) return succeeded(`There is no container ${name}`);
    if (stateOf(container) !== 'stopped' && !force)
      return failed('docker.refused', `The container ${name} is ${stateOf(container)}; pass force: True`);
    return unpredicted(
      context,
      planned(`The container ${name}`, 'removed', dict({ removed: [at(container, 'Id')] }), () =>
        remove(engine, container),
      ),
    );
  },
});

export const states = [
  awaiting(NOT_THERE_YET, running),
  awaiting(NOT_THERE_YET, stopped),
  awaiting(NOT_THERE_YET, absent),
];

export const notes = [
  'The Docker states talk to the engine at `docker.url`, `DOCKER_HOST` or `/var/run/docker.sock`, which must be ' +
    'a Unix socket. They need no Python library. Images are pulled by the `docker` program, with its logins; ' +
    '`docker-registries` in pillar is not read. They are tested with Docker 20.10.',
  'A container is replaced only after Docker has accepted the new one. `test=True` creates none to compare ' +
    'with, so it may predict a replacement for an option that the daemon overrides, such as a limit that the ' +
    'kernel lacks.',
  'Taking away `hostname`, `mac_address`, `ipc_mode`, `memswap_limit`, `runtime`, `shm_size` or the log options ' +
    'does not replace a container. Changing `hostname` does, and changing `detach` does not. Without `networks`, ' +
    'its connections are left alone.',
  'Quote port bindings, since YAML reads `22:22` as a number. `changes` has `Connected` for a network, and not ' +
    'the addresses that Docker chose.',
  '`docker_container.run` and the `docker`, `dockercompose` and `swarm` functions are not supported. Nor is ' +
    '`skip_translate`, if it is True or names an option that the state gives.',
];
