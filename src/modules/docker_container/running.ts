// `docker_container.running`.
import { createHash } from 'node:crypto';
import {
  defineState,
  failed,
  failedBy,
  type Outcome,
  type Plan,
  type StateContext,
  succeeded,
} from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { at, dictAt, Engine, pathOf } from '../docker/engine.ts';
import { remove, stateOf, stop } from './lifecycle.ts';
import { compareNetworks, connectAsWanted, networksParam } from './networks.ts';
import { compareContainers, isGiven, optionParams, specOf, withImage } from './options.ts';

const ownParams = {
  name: p.text,
  image: p.text,
  skip_translate: commaList.default([]),
  ignore_collisions: p.bool.default(false),
  validate_ip_addrs: p.notNeeded,
  force: p.bool.default(false),
  watch_action: p.text.default('force'),
  start: p.bool.default(true),
  shutdown_timeout: p.int.optional(),
  client_timeout: p.int.default(60),
  networks: networksParam,
};
const params = { ...ownParams, ...optionParams };
type RunningArgs = Args<typeof ownParams> & Args<typeof optionParams>;

const change = (old: Value, now: Value) => dict({ old, new: now });

/** One container, from what was observed to what is wanted. `changes` grows as the work is done. */
class Convergence {
  readonly changes = new Dict();

  constructor(
    private readonly engine: Engine,
    private readonly args: RunningArgs,
    private readonly spec: Dict,
    private readonly old: Value | undefined,
  ) {}

  async apply(image: Value | undefined, mayReplace: boolean, signal: string | undefined): Promise<Outcome> {
    const { engine, args, old, changes } = this;
    const { name, networks } = args;
    // Docker would say so only when the new container starts, after the old one is gone.
    for (const network of networks?.keys() ?? [])
      if (!(await engine.named('networks', str(network))))
        return failed('docker.refused', `There is no network ${str(network)}`);
    if (image === undefined) {
      image = await engine.pull(args.image);
      changes.set('image', change(null, at(image, 'Id')));
    }
    const made = mayReplace ? await this.#replace(image) : undefined;
    const id = at(made ?? old, 'Id');
    const moves = networks && compareNetworks(old, networks);
    if (networks && !made) await connectAsWanted(engine, old!, networks);
    if (moves?.size) changes.set('container', dictAt(changes, 'container').set('Networks', moves));
    if (signal && !made && stateOf(old) === 'running') {
      await engine.send('POST', pathOf('containers', id, `kill?signal=${encodeURIComponent(signal)}`));
      changes.set('signal', signal);
    }
    if (old === undefined || (args.start && (made || stateOf(old) === 'stopped')))
      await engine.send('POST', pathOf('containers', id, 'start'));
    const state = stateOf(await engine.inspect('containers', id));
    if (state !== stateOf(old)) changes.set('state', change(stateOf(old), state));
    if (args.start && state !== 'running')
      return failed(
        'docker.refused',
        `The container ${name} is ${state ?? 'gone'}; read its log with docker logs`,
        changes,
      );
    const outcome = made
      ? old
        ? 'was replaced'
        : 'was created'
      : changes.size > 0
        ? 'was updated'
        : 'is as it should be';
    return succeeded(`The container ${name} ${outcome}`, changes);
  }

  /** The old one goes only once Docker has accepted the new one. Undefined if the two turn out alike. */
  async #replace(image: Value): Promise<Value | undefined> {
    const { engine, args, spec, old, changes } = this;
    // Always the same name, so that one left by a run that died is found again.
    const spare = `brine-next-${createHash('sha256').update(args.name).digest('hex').slice(0, 16)}`;
    const leftover = await engine.named('containers', spare);
    if (leftover) await remove(engine, leftover);
    const body = new Dict(dictAt(spec, 'Config')).set('Image', args.image).set('HostConfig', at(spec, 'HostConfig'));
    const id = at(
      await engine.send('POST', `/containers/create?name=${encodeURIComponent(old ? spare : args.name)}`, { body }),
      'Id',
    );
    const made = (await engine.inspect('containers', id)) ?? null;
    let isKept = false;
    try {
      if (args.networks) await connectAsWanted(engine, made, args.networks);
      if (old) {
        // Docker drops limits that the kernel lacks and adds its own defaults, so only it can tell what is alike.
        const differing = compareContainers(old, made, spec);
        const hasNewImage = at(old, 'Image') !== at(image, 'Id');
        if (!args.force && !hasNewImage && differing.size === 0) return undefined;
        await stop(engine, old, args.shutdown_timeout);
        await remove(engine, old);
        changes.set('container_id', dict({ removed: [at(old, 'Id')] }));
        if (hasNewImage) changes.set('image', change(at(old, 'Image'), at(image, 'Id')));
        else if (differing.size > 0) changes.set('container', differing);
        await engine.send('POST', pathOf('containers', id, `rename?name=${encodeURIComponent(args.name)}`));
      }
      changes.set('container_id', dictAt(changes, 'container_id').set('added', id));
      isKept = true;
      return made;
    } finally {
      if (!isKept) await remove(engine, made);
    }
  }
}

/** Formulas set `skip_translate` for every container. It matters only for an option that is given. */
function refuseUntranslated(args: RunningArgs): void {
  const named = args.skip_translate.find((name) => name === 'True' || isGiven(args, name));
  if (named)
    throw new BrineError(
      'unsupported',
      `'skip_translate: ${named}' is not supported; write the options in Salt's own forms`,
    );
}

async function plan(context: StateContext, args: RunningArgs, signal?: string): Promise<Outcome | Plan> {
  const { name, networks } = args;
  refuseUntranslated(args);
  const spec = specOf(args, args.ignore_collisions);
  const engine = await Engine.open(context, args.client_timeout);
  const [old, image] = [await engine.named('containers', name), await engine.inspect('images', args.image)];
  const changes = new Dict();
  if (args.force) changes.set('forced_update', true);
  else if (!old || at(old, 'Image') !== at(image, 'Id'))
    changes.set('image', change(at(old, 'Image'), at(image, 'Id') ?? args.image));
  else {
    const differing = compareContainers(old, withImage(spec, image ?? null), spec);
    if (differing.size > 0) changes.set('container', differing);
  }
  const mayReplace = changes.size > 0;
  const moves = old && networks ? compareNetworks(old, networks) : undefined;
  if (moves?.size) changes.set('container', dictAt(changes, 'container').set('Networks', moves));
  if (args.start && old && stateOf(old) !== 'running') changes.set('state', change(stateOf(old), 'running'));
  if (signal && stateOf(old) === 'running') changes.set('signal', signal);
  if (changes.size === 0) return succeeded(`The container ${name} is as it should be`);
  return {
    comment: `The container ${name} would be ${old ? (mayReplace ? 'replaced' : 'updated') : 'created'}`,
    changes,
    apply() {
      const convergence = new Convergence(engine, args, spec, old);
      return convergence.apply(image, mayReplace, signal).catch((error) => failedBy(error, convergence.changes));
    },
  };
}

export const running = defineState({
  name: 'docker_container.running',
  doc: 'Keeps a container running with these options, and replaces it when they or its image have changed.',
  example:
    "web:\n  docker_container.running:\n    - image: nginx:1.27\n    - port_bindings: ['8080:80']\n    - restart_policy: always",
  params,
  plan: (context, args) => plan(context, args as RunningArgs),
  react(context, given) {
    const args = given as RunningArgs;
    return args.watch_action === 'force'
      ? plan(context, { ...args, force: true } as RunningArgs)
      : plan(context, args, str(args.watch_action));
  },
});
