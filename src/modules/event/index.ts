import {
  defineFunction,
  defineState,
  type Module,
  type Plan,
  type StateContext,
  succeeded,
} from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { Dict, dict, isTruthy, type Value } from '../../lang/values.ts';

/** True takes all of it, and a list takes those keys. */
function chosen(from: Dict, choice: Value): Dict {
  return Array.isArray(choice) ? new Dict([...from].filter(([key]) => choice.includes(key))) : from;
}

const send = defineFunction({
  name: 'event.send',
  doc: 'Send an event to the master. Further named arguments become part of its data.',
  example: "event.send app/deployed '{version: 7}'",
  params: {
    tag: p.text,
    data: p.dict.optional(),
    preload: p.unsupported,
    with_env: p.value.default(false),
    with_grains: p.value.default(false),
    with_pillar: p.value.default(false),
    with_env_opts: p.bool.default(false),
    fields: p.keywords,
  },
  async run({ host, grains, pillar, environment, opts }, args) {
    const data = new Dict();
    const variables = new Dict(Object.entries(environment).map(([name, value]) => [name, value ?? '']));
    if (isTruthy(args.with_env)) data.set('environ', chosen(variables, args.with_env));
    if (isTruthy(args.with_grains)) data.set('grains', chosen(grains, args.with_grains));
    if (isTruthy(args.with_pillar)) data.set('pillar', chosen(pillar, args.with_pillar));
    if (args.with_env_opts)
      data.set('saltenv', opts.get('saltenv') ?? 'base').set('pillarenv', opts.get('pillarenv') ?? null);
    const whole = new Dict([...data, ...args.fields, ...(args.data ?? [])]);
    // As in Salt, the event of a minion that has no master is for its own reactor.
    return (await host.sendEvent(args.tag, whole)) || (host.fireEvent?.(args.tag, whole) ?? false);
  },
});

const fireMaster = defineFunction({
  name: 'event.fire_master',
  doc: 'Send an event to the master.',
  example: "event.fire_master '{version: 7}' app/deployed",
  params: { data: p.value, tag: p.text, preload: p.unsupported, timeout: p.notNeeded },
  run: ({ host }, { tag, data }) => host.sendEvent(tag, data),
});

const fire = defineFunction({
  name: 'event.fire',
  doc: "Give an event to this minion's own reactor.",
  example: "event.fire '{version: 7}' app/deployed",
  params: { data: p.value, tag: p.text, timeout: p.notNeeded },
  run: ({ host }, { tag, data }) => host.fireEvent?.(tag, data) ?? false,
});

export const functions: Module['functions'] = [send, fire, fireMaster];

const stateParams = { name: p.text, data: p.dict.optional(), show_changed: p.bool.default(true), kwargs: p.keywords };

function planSend(context: StateContext, { name, data, show_changed, kwargs }: Args<typeof stateParams>): Plan {
  const changes = show_changed ? dict({ tag: name, data: data ?? null }) : new Dict();
  return {
    comment: 'The event would be sent',
    changes,
    async apply() {
      const wasSent = await callFunction(context, 'event.send', [name, data ?? null], kwargs);
      return succeeded(wasSent ? 'The event was sent' : 'There is no master and no daemon to hear the event', changes);
    },
  };
}

export const states: Module['states'] = [
  defineState({
    name: 'event.send',
    aliases: ['event.fire_master'],
    doc: 'Sends an event to the master, on every run.',
    example: 'app/deployed:\n  event.send:\n    - data: {version: 7}',
    params: stateParams,
    unsafeToRepeat: true,
    plan: planSend,
    react: planSend,
  }),
  defineState({
    name: 'event.wait',
    doc: 'Sends it only when a state that it watches has changed.',
    example: 'app/restarted:\n  event.wait:\n    - watch: [service: app]',
    params: stateParams,
    plan: () => succeeded(''),
    react: planSend,
  }),
];
