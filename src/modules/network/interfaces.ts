// Functions about this host's interfaces. They may start `ip`, so none is read-only.
import { alsoNamed, brief } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { isInside, isOfKind } from '../../lang/jinja/filters/addresses.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import {
  type Address,
  listInterfaces,
  listInterfacesQuickly,
  type NetworkInterface,
  sortAddresses,
} from '../../system/interfaces.ts';
import { addressParam, describeNetwork, requireAddress } from './addresses.ts';

const networkOf = ({ address, prefixLength }: Address) => describeNetwork(requireAddress(`${address}/${prefixLength}`));

function describeAddress(each: Address): Dict {
  const { address, prefixLength, scope, broadcast = null, label } = each;
  const type = each.isSecondary ? (each.version === 4 ? 'inet' : 'inet6') : undefined;
  return each.version === 4
    ? dict({ type, address, netmask: networkOf(each).netmask, broadcast, label })
    : dict({ type, address, prefixlen: String(prefixLength), scope });
}

function describeInterface({ isUp, parent, hardwareAddress, addresses }: NetworkInterface): Dict {
  const listOf = (test: (address: Address) => unknown) =>
    addresses.some(test) ? addresses.filter(test).map(describeAddress) : undefined;
  return dict({
    up: isUp,
    parent,
    hwaddr: hardwareAddress,
    inet: listOf((each) => each.version === 4 && !each.isSecondary),
    secondary: listOf((each) => each.isSecondary),
    inet6: listOf((each) => each.version === 6 && !each.isSecondary),
  });
}

function interfaceNamed(name: string): NetworkInterface {
  const all = listInterfaces();
  const found = all.find((each) => each.name === name);
  if (!found)
    throw new BrineError(
      'argument.invalid',
      `there is no interface '${name}'; there are ${all.map((each) => each.name).join(', ')}`,
    );
  return found;
}

/** `names` are globs, as a list or separated by commas. Asking for `lo` by name includes loopback addresses. */
function ownAddresses(version: 4 | 6, names: readonly string[] = [], includesLoopback = false): Address[] {
  const globs = names
    .flatMap((name) => name.split(','))
    .map((name) => name.trim())
    .filter(Boolean);
  const chosen = listInterfacesQuickly().filter(
    ({ name }) => globs.length === 0 || globs.some((glob) => fnmatch(name, glob)),
  );
  const isWanted = ({ address }: Address) => includesLoopback || !isOfKind(requireAddress(address), 'loopback');
  return chosen.flatMap(({ addresses }) => addresses).filter((each) => each.version === version && isWanted(each));
}

function networksOf(addresses: readonly Address[]) {
  const networks = addresses.map(networkOf);
  const order = sortAddresses(networks.map(({ address }) => address));
  return [...new Map(networks.map((each) => [each.cidr, each])).values()].sort(
    (a, b) => order.indexOf(a.address) - order.indexOf(b.address),
  );
}

const selection = { interface: p.textList.default([]), include_loopback: p.bool.default(false) };

function versioned(version: 4 | 6) {
  const suffix = version === 6 ? '6' : '';
  const filters = { cidr: addressParam.optional(), type: p.oneOf('public', 'private').optional() };
  return [
    alsoNamed(
      `network.ipaddrs${suffix}`,
      brief(
        `network.ip_addrs${suffix} eth0`,
        `The IPv${version} addresses of this host.`,
        { ...selection, ...filters },
        (_, args) => {
          const all = sortAddresses(
            ownAddresses(version, args.interface, args.include_loopback).map(({ address }) => address),
          );
          return all.filter((text) =>
            args.cidr
              ? isInside(requireAddress(text), args.cidr)
              : !args.type || isOfKind(requireAddress(text), args.type),
          );
        },
      ),
    ),
    brief(
      `network.subnets${suffix}`,
      `The IPv${version} networks that this host is on.`,
      { interfaces: p.textList.default([]) },
      (_, args) => {
        return networksOf(ownAddresses(version, args.interfaces, args.interfaces.includes('lo'))).map(
          ({ cidr }) => cidr,
        );
      },
    ),
    brief(
      `network.ip_networks${suffix}`,
      `The IPv${version} networks that this host is on, optionally in detail.`,
      { ...selection, verbose: p.bool.default(false) },
      (_, args) => {
        const networks = networksOf(ownAddresses(version, args.interface, args.include_loopback));
        return args.verbose
          ? new Dict(networks.map(({ cidr, broadcast: _broadcast, ...details }) => [cidr, dict(details)]))
          : networks.map(({ cidr }) => cidr);
      },
    ),
  ];
}

const iface = { iface: p.text };

export const interfaceFunctions = [
  ...versioned(4),
  ...versioned(6),
  brief(
    'network.interfaces',
    'Every interface, with its addresses.',
    {},
    () => new Dict(listInterfaces().map((each) => [each.name, describeInterface(each)])),
  ),
  brief(
    'network.interface eth0',
    'The IPv4 addresses of an interface, in detail.',
    iface,
    (_, args): Value => describeInterface(interfaceNamed(args.iface)).get('inet') ?? '',
  ),
  brief(
    'network.interface_ip eth0',
    'The first IPv4 address of an interface.',
    iface,
    (_, args) => interfaceNamed(args.iface).addresses.find(({ version }) => version === 4)?.address ?? '',
  ),
  alsoNamed(
    'network.hwaddr',
    brief(
      'network.hw_addr eth0',
      'The hardware address of an interface.',
      iface,
      (_, args) => interfaceNamed(args.iface).hardwareAddress ?? '',
    ),
  ),
  brief(
    'network.in_subnet 10.0.0.0/8',
    'Whether this host has an address in a network.',
    { cidr: p.value },
    (_, args) => {
      const network = addressParam.read(args.cidr);
      return (
        network !== undefined &&
        ownAddresses(network.version).some(({ address }) => isInside(requireAddress(address), network))
      );
    },
  ),
  brief(
    'network.ifacestartswith 10.0',
    'The interfaces with an IPv4 address that starts with a text.',
    { cidr: p.text },
    (_, { cidr }) => {
      return listInterfacesQuickly().flatMap(({ name, addresses }) =>
        addresses.some((each) => each.version === 4 && each.address.startsWith(cidr)) ? [name] : [],
      );
    },
  ),
];
