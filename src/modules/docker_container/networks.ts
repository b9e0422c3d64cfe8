// The networks that a container is connected to.
import { bindArguments } from '../../contract/bind.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { differences } from '../docker/compare.ts';
import { at, dictAt, type Engine, pathOf } from '../docker/engine.ts';
import { each, form, itemsOf, text, texts } from '../docker/forms.ts';

const params = { aliases: texts, links: texts, ipv4_address: text, ipv6_address: text, link_local_ips: texts };

function endpointOf(network: Value, given: Value): Dict | undefined {
  const items = each(asList(given), (item) => (item instanceof Dict ? [...item] : undefined));
  if (!items) return undefined;
  const args = bindArguments({ name: `the network '${str(network)}'`, params }, [], new Dict(items.flat()));
  const addresses = dict({
    IPv4Address: args.ipv4_address,
    IPv6Address: args.ipv6_address,
    LinkLocalIPs: args.link_local_ips,
  });
  const links = args.links?.map((link) => (link.includes(':') ? link : `${link}:${link}`));
  return dict({
    Aliases: args.aliases?.toSorted(),
    Links: links?.sort(),
    IPAMConfig: addresses.size > 0 ? addresses : undefined,
  });
}

/** Each network's name, and its endpoint in the form of the Engine API. */
export const networksParam = form('a list of networks, each with a list of options or none', (value) => {
  const named = itemsOf(value).flatMap((item): [Value, Value][] => (item instanceof Dict ? [...item] : [[item, null]]));
  const entries = each(named, ([name, given]) => {
    const endpoint = endpointOf(name, given);
    return endpoint && ([str(name), endpoint] as const);
  });
  return entries && new Dict(entries);
});

export const networksOf = (container: Value | undefined) => dictAt(container, 'NetworkSettings', 'Networks');

function settingsOf(endpoint: Value, ownAliases: readonly Value[]): Dict {
  const sorted = (field: string) => asList(at(endpoint, field)).map(str).sort();
  const IPAMConfig = new Dict([...dictAt(endpoint, 'IPAMConfig')].filter(([, value]) => value));
  return dict({
    Aliases: sorted('Aliases').filter((alias) => !ownAliases.includes(alias)),
    Links: sorted('Links'),
    IPAMConfig,
  });
}

/** By network, what differs. */
export function compareNetworks(container: Value | undefined, wanted: Dict): Dict {
  const present = networksOf(container);
  // Docker adds these aliases by itself.
  const own = [str(at(container, 'Id')).slice(0, 12), at(container, 'Config', 'Hostname')];
  const describe = (endpoint: Value | undefined) =>
    settingsOf(endpoint ?? null, own).set('Connected', endpoint !== undefined);
  const names = [...new Set([...present.keys(), ...wanted.keys()])];
  const changes = names.map(
    (name) => [name, differences(describe(present.get(name)), describe(wanted.get(name)))] as const,
  );
  return new Dict(changes.filter(([, changed]) => changed.size > 0));
}

export async function connectAsWanted(engine: Engine, container: Value, wanted: Dict): Promise<void> {
  const Container = at(container, 'Id');
  const changed = [...compareNetworks(container, wanted).keys()];
  for (const name of changed.filter((each) => networksOf(container).has(each)))
    await engine.send('POST', pathOf('networks', name, 'disconnect'), { body: dict({ Container, Force: true }) });
  for (const name of changed.filter((each) => wanted.has(each)))
    await engine.send('POST', pathOf('networks', name, 'connect'), {
      body: dict({ Container, EndpointConfig: wanted.get(name) }),
    });
}
