import { defineFunction, type Module } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';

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
  run({ host, grains, pillar, environment, opts }, args) {
    const data = new Dict();
    const variables = new Dict(Object.entries(environment).map(([name, value]) => [name, value ?? '']));
    if (isTruthy(args.with_env)) data.set('environ', chosen(variables, args.with_env));
    if (isTruthy(args.with_grains)) data.set('grains', chosen(grains, args.with_grains));
    if (isTruthy(args.with_pillar)) data.set('pillar', chosen(pillar, args.with_pillar));
    if (args.with_env_opts)
      data.set('saltenv', opts.get('saltenv') ?? 'base').set('pillarenv', opts.get('pillarenv') ?? null);
    return host.sendEvent(args.tag, new Dict([...data, ...args.fields, ...(args.data ?? [])]));
  },
});

const fireMaster = defineFunction({
  name: 'event.fire_master',
  doc: 'Send an event to the master.',
  example: "event.fire_master '{version: 7}' app/deployed",
  params: { data: p.value, tag: p.text, preload: p.unsupported, timeout: p.notNeeded },
  run: ({ host }, { tag, data }) => host.sendEvent(tag, data),
});

export const functions: Module['functions'] = [send, fireMaster];
