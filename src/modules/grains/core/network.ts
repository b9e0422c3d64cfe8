// Grains about names and addresses that need no DNS.
import { isIP } from 'node:net';
import { Dict, dict } from '../../../lang/values.ts';
import { type Address, listInterfacesQuickly, sortAddresses } from '../../../system/interfaces.ts';
import { readSystemFile, wordsByLine } from '../../../system/read.ts';

export function networkGrains(hostname: string): Dict {
  const interfaces = listInterfacesQuickly();
  const plain = (addresses: readonly Address[], version?: number) =>
    addresses.filter((each) => each.version === (version ?? each.version)).map((each) => each.address);
  const byInterface = (version?: number) =>
    new Dict(interfaces.map(({ name, addresses }) => [name, plain(addresses, version)]));
  const all = interfaces.flatMap(({ addresses }) => addresses);
  const ip4Gateway = parseGateway4(readSystemFile('/proc/net/route'));
  const ip6Gateway = parseGateway6(readSystemFile('/proc/net/ipv6_route'));
  return dict({
    localhost: hostname,
    ...nameGrains(hostname, readSystemFile('/etc/hosts') ?? '', plain(all)),
    ipv4: sortAddresses(plain(all, 4)),
    ipv6: sortAddresses(plain(all, 6)),
    ip_interfaces: byInterface(),
    ip4_interfaces: byInterface(4),
    ip6_interfaces: byInterface(6),
    hwaddr_interfaces: new Dict(
      interfaces.flatMap(({ name, hardwareAddress }) => (hardwareAddress ? [[name, hardwareAddress]] : [])),
    ),
    ip_gw: ip4Gateway !== false || ip6Gateway !== false,
    ip4_gw: ip4Gateway,
    ip6_gw: ip6Gateway,
    dns: parseResolver(readSystemFile('/etc/resolv.conf') ?? ''),
  });
}

export function splitName(fqdn: string): { fqdn: string; host: string; domain: string } {
  const [host = '', ...domain] = fqdn.split('.');
  return { fqdn, host, domain: domain.join('.') };
}

export function isRoutable(address: string): boolean {
  return !/^(127\.|::1$|fe80:)/.test(address);
}

export function nameGrains(hostname: string, hostsFile: string, ownAddresses: readonly string[]) {
  const hosts = wordsByLine(hostsFile.replace(/#.*/g, '')).map(([address = '', ...names]) => ({ address, names }));
  const named = (name: string) =>
    hosts.filter(({ names }) => names.some((each) => each.toLowerCase() === name.toLowerCase()));
  const candidates = named(hostname).flatMap(({ names }) => names);
  const fqdn = candidates.find((name) => name.includes('.') && !name.startsWith('localhost')) ?? hostname;
  const addresses = named(fqdn).map(({ address }) => address);
  const own = hosts.filter(({ address }) => isRoutable(address) && ownAddresses.includes(address));
  return {
    ...splitName(fqdn),
    fqdn_ip4: sortAddresses(addresses.filter((address) => isIP(address) === 4)),
    fqdn_ip6: sortAddresses(addresses.filter((address) => isIP(address) === 6)),
    fqdns: [
      ...new Set(own.flatMap(({ names }) => names.filter((name, index) => index === 0 || name.includes('.')))),
    ].sort(),
  };
}

export function parseResolver(text: string): Dict {
  const lines = wordsByLine(text.replace(/[#;].*/g, ''));
  const values = (keyword: string) => lines.filter(([first]) => first === keyword).map((words) => words.slice(1));
  const nameservers = [...new Set(values('nameserver').map(([address = '']) => address))].filter(isIP);
  return dict({
    nameservers,
    ip4_nameservers: nameservers.filter((address) => isIP(address) === 4),
    ip6_nameservers: nameservers.filter((address) => isIP(address) === 6),
    sortlist: values('sortlist').flat(),
    domain: values('domain').at(-1)?.[0] ?? '',
    search: values('search').at(-1) ?? [],
    options: [...new Set(values('options').flat())],
  });
}

/** The gateway's address, true for a default route that has none, and false without a default route. */
export function parseGateway4(routes = ''): string | boolean {
  const gateway = /^\S+\t0{8}\t(\w{8})\t(?:\S+\t){4}0{8}/m.exec(routes)?.[1];
  if (gateway === undefined) return false;
  return gateway === '00000000' || Buffer.from(gateway, 'hex').reverse().join('.');
}

export function parseGateway6(routes = ''): string | boolean {
  const gateway = /^0{32} 00 0{32} 00 (\w{32}) .* (?!lo$)\S+$/m.exec(routes)?.[1];
  if (gateway === undefined) return false;
  return /^0+$/.test(gateway) || new URL(`http://[${gateway.match(/.{4}/g)!.join(':')}]`).hostname.slice(1, -1);
}
