// The `docker_network` states.
import { bindArguments } from '../../contract/bind.ts';
import { defineState, failedBy, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { awaiting } from '../../contract/predict.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { differences } from '../docker/compare.ts';
import { at, dictAt, Engine, NOT_THERE_YET, pathOf } from '../docker/engine.ts';
import { flag, labels, pairs, text, texts } from '../docker/forms.ts';

const poolParams = {
  subnet: text,
  iprange: text,
  ip_range: text,
  gateway: text,
  aux_addresses: pairs,
  aux_address: pairs,
};

const params = {
  name: p.text,
  skip_translate: p.unsupported,
  ignore_collisions: p.notNeeded,
  validate_ip_addrs: p.notNeeded,
  containers: texts,
  reconnect: p.bool.default(true),
  driver: text,
  driver_opts: pairs,
  driver_opt: pairs,
  options: pairs,
  check_duplicate: p.notNeeded,
  internal: flag,
  labels,
  enable_ipv6: flag,
  ipv6: flag,
  attachable: flag,
  ingress: flag,
  scope: p.unsupported,
  ipam: p.unsupported,
  ipam_driver: text,
  ipam_opts: pairs,
  ipam_pools: p.list.optional(),
  ...poolParams,
};

function poolOf(args: Args<typeof poolParams>): Dict {
  const { subnet: Subnet, gateway: Gateway } = args;
  return dict({
    Subnet,
    Gateway,
    IPRange: args.iprange ?? args.ip_range,
    AuxiliaryAddresses: args.aux_addresses ?? args.aux_address,
  });
}

function specOf(args: Args<typeof params>): Dict {
  const own = poolOf(args);
  if (args.ipam_pools && own.size > 0)
    throw new BrineError('argument.invalid', "give 'ipam_pools' or the options of one pool, not both");
  const listed = args.ipam_pools?.map((pool) =>
    poolOf(bindArguments({ name: 'ipam_pools', params: poolParams }, [], dictAt(pool))),
  );
  return dict({
    Driver: args.driver ?? 'bridge',
    Options: args.options ?? args.driver_opts ?? args.driver_opt ?? new Dict(),
    Internal: args.internal ?? false,
    Labels: args.labels ?? new Dict(),
    EnableIPv6: args.enable_ipv6 ?? args.ipv6 ?? false,
    Attachable: args.attachable ?? false,
    Ingress: args.ingress ?? false,
    IPAM: dict({
      Driver: args.ipam_driver ?? 'default',
      Options: args.ipam_opts ?? new Dict(),
      Config: listed ?? (own.size > 0 ? [own] : []),
    }),
  });
}

/** What Docker chose by itself, such as a subnet, a gateway or a driver's option, is no difference. */
function compare(network: Value, spec: Dict): Dict {
  const wantedPools = asList(at(spec, 'IPAM', 'Config'));
  const pools = asList(at(network, 'IPAM', 'Config'));
  const fits = (pool: Value) =>
    pools.some((other) => differences(dictAt(other), new Dict([['IPRange', null], ...dictAt(pool)])).size === 0);
  const hasPools = wantedPools.length === 0 || (wantedPools.length === pools.length && wantedPools.every(fits));
  const ipam = differences(
    dictAt(network, 'IPAM'),
    new Dict(dictAt(spec, 'IPAM')).set('Config', hasPools ? pools : wantedPools),
  );
  const chosen = [...dictAt(network, 'Options')].filter(([key]) => /\.(vxlanid_list|enable_ipv[46])$/.test(str(key)));
  const wanted = new Dict(spec).set('Options', new Dict([...chosen, ...dictAt(spec, 'Options')]));
  wanted.delete('IPAM');
  const changes = differences(dictAt(network), wanted);
  return ipam.size > 0 ? changes.set('IPAM', ipam) : changes;
}

/** Stopped ones too, which the network itself does not list, and which could not start without it. */
async function membersOf(engine: Engine, network: Value): Promise<Map<string, Dict>> {
  const name = str(at(network, 'Name'));
  const members = new Map<string, Dict>();
  for (const listed of asList(await engine.send('GET', '/containers/json?all=1'))) {
    if (!dictAt(listed, 'NetworkSettings', 'Networks').has(name)) continue;
    const container = await engine.inspect('containers', at(listed, 'Id'));
    const endpoint = dictAt(container, 'NetworkSettings', 'Networks', name);
    const kept = [...endpoint].filter(([key]) => key === 'IPAMConfig' || key === 'Aliases' || key === 'Links');
    if (container) members.set(str(at(container, 'Name')).slice(1), new Dict(kept));
  }
  return members;
}

const note = (changes: Dict, key: string, name: string) => changes.set(key, [...asList(changes.get(key)), name]);

async function removeNetwork(engine: Engine, network: Value, members: Iterable<string>, changes: Dict): Promise<void> {
  const id = at(network, 'Id');
  if (['bridge', 'host', 'none'].includes(str(at(network, 'Name'))))
    throw new BrineError(
      'docker.refused',
      `The network ${str(at(network, 'Name'))} is Docker's own, and cannot be changed or removed`,
    );
  for (const Container of members) {
    await engine.send('POST', pathOf('networks', id, 'disconnect'), { body: dict({ Container, Force: true }) });
    note(changes, 'disconnected', Container);
  }
  await engine.send('DELETE', pathOf('networks', id));
}

async function connect(engine: Engine, network: string, Container: string, endpoint = new Dict()): Promise<void> {
  const send = (EndpointConfig: Dict) =>
    engine.send('POST', pathOf('networks', network, 'connect'), { body: dict({ Container, EndpointConfig }) });
  await send(endpoint).catch((error: unknown) => {
    if (!endpoint.get('IPAMConfig')) throw error;
    // Its fixed address may lie outside the new subnet.
    return send(new Dict(endpoint).set('IPAMConfig', null));
  });
}

const present = defineState({
  name: 'docker_network.present',
  doc: 'Creates a network, or makes it anew if its options have changed, and connects containers to it.',
  example: 'backend:\n  docker_network.present:\n    - subnet: 10.0.20.0/24',
  params,
  async plan(context, args) {
    const { name } = args;
    const spec = specOf(args);
    const engine = await Engine.open(context);
    const old = await engine.named('networks', name);
    const differing = old ? compare(old, spec) : new Dict();
    const members = old ? await membersOf(engine, old) : new Map<string, Dict>();
    const [listed, warnings]: [string[], string[]] = [[], []];
    for (const each of args.containers ?? []) {
      if (await engine.named('containers', each)) listed.push(each);
      else warnings.push(`There is no container ${each} to connect`);
    }
    const isNew = !old || differing.size > 0;
    const joining = isNew
      ? args.containers || !args.reconnect
        ? listed
        : [...members.keys()]
      : listed.filter((each) => !members.has(each));
    if (!isNew && joining.length === 0) return { ...succeeded(`The network ${name} is as it should be`), warnings };

    const participle = old ? (isNew ? 'recreated' : 'joined') : 'created';
    const predicted = new Dict(differing.size > 0 ? [[name, differing]] : []);
    const create = (Name: string, from: Dict) =>
      engine.send('POST', '/networks/create', { body: new Dict([...from, ...dict({ Name, CheckDuplicate: true })]) });
    const changes = new Dict();
    const recreate = async (network: Value) => {
      await removeNetwork(engine, network, members.keys(), changes);
      try {
        await create(name, spec);
      } catch (error) {
        // Two networks cannot share a subnet, so the new options could not be tried first.
        await create(name, new Dict([...dictAt(network)].filter(([key]) => spec.has(key))));
        for (const [each, endpoint] of members) await connect(engine, name, each, endpoint);
        changes.clear();
        throw error;
      }
      changes.set(name, differing);
    };
    const work = async () => {
      if (isNew) {
        await (old ? recreate(old) : create(name, spec));
        changes.set(participle, true);
      }
      for (const each of joining) {
        await connect(engine, name, each, members.get(each));
        note(changes, members.has(each) ? 'reconnected' : 'connected', each);
      }
      const left = asList(changes.get('disconnected')).filter((each) => !joining.includes(str(each)));
      if (left.length > 0) changes.set('disconnected', left);
      else changes.delete('disconnected');
      return succeeded(`The network ${name} was ${participle}`, changes);
    };
    return {
      comment: `The network ${name} would be ${participle}`,
      changes: predicted,
      warnings,
      apply: () => work().catch((error) => failedBy(error, changes)),
    };
  },
});

const absent = defineState({
  name: 'docker_network.absent',
  doc: 'Disconnects the containers of a network, and removes it.',
  example: 'backend:\n  docker_network.absent',
  params: { name: p.text },
  async plan(context, { name }) {
    const engine = await Engine.open(context);
    const network = await engine.named('networks', name);
    if (!network) return succeeded(`There is no network ${name}`);
    const changes = new Dict();
    const work = async () => {
      await removeNetwork(engine, network, (await membersOf(engine, network)).keys(), changes);
      return succeeded(`The network ${name} was removed`, changes.set('removed', true));
    };
    return {
      comment: `The network ${name} would be removed`,
      changes: new Dict(),
      apply: () => work().catch((error) => failedBy(error, changes)),
    };
  },
});

export const states = [awaiting(NOT_THERE_YET, present), awaiting(NOT_THERE_YET, absent)];

export const notes = [
  '[docker_container](docker_container.md) says how Docker is reached. Stopped containers are connected and reconnected too. If Docker refuses the new options, the old network is put back.',
  'Taking away the subnet or the gateway does not make a network anew. Swarm networks are untested.',
];
