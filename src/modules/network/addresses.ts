// Functions on addresses and networks that look nothing up.
import { brief, readOnly } from '../../contract/brief.ts';
import { p, Param } from '../../contract/params.ts';
import { type Address, format, isInside, isOfKind, parse } from '../../lang/jinja/filters/addresses.ts';
import { asList, dict, int } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';

export const addressParam = new Param('an IP address or network', (value) =>
  typeof value === 'string' ? parse(value) : undefined,
);

export function requireAddress(text: string): Address {
  const address = parse(text);
  if (!address) throw new BrineError('argument.invalid', `'${text}' is not an IP address or network`);
  return address;
}

export function describeNetwork(member: Address) {
  const bits = member.version === 4 ? 32 : 128;
  const first = member.number - (member.number % member.size);
  const plain = (number: bigint) => format({ ...member, number, zone: '', prefix: '' });
  const prefixlen = bits - (member.size.toString(2).length - 1);
  return {
    cidr: `${plain(first)}/${prefixlen}`,
    address: plain(first),
    netmask: plain((1n << BigInt(bits)) - member.size),
    broadcast: plain(first + member.size - 1n),
    num_addresses: int(member.size),
    prefixlen,
  };
}

function hexDigits({ number, version }: Address): string {
  return number.toString(16).padStart(version === 4 ? 8 : 32, '0');
}

export const addressFunctions = [
  brief(
    'network.ip_in_subnet 10.0.0.5 10.0.0.0/8',
    'Whether an address, or one of a list, is in a network.',
    { ip_addr: p.value, cidr: p.value },
    (_, args) => {
      const network = addressParam.read(args.cidr);
      return asList(args.ip_addr)
        .map(addressParam.read)
        .some((address) => address && network && isInside(address, network));
    },
  ),
  brief(
    'network.convert_cidr 10.1.2.3/24',
    'The address, netmask and broadcast address of a network.',
    { cidr: addressParam },
    (_, { cidr }) => {
      const { address, netmask, broadcast } = describeNetwork(cidr);
      return dict({ network: address, netmask, broadcast });
    },
  ),
  brief(
    'network.calc_net 10.1.2.3 255.255.0.0',
    'The network of an address, in CIDR form.',
    { ip_addr: p.text, netmask: p.text.optional() },
    (_, { ip_addr, netmask }) => {
      return describeNetwork(requireAddress(netmask === undefined ? ip_addr : `${ip_addr}/${netmask}`)).cidr;
    },
  ),
  brief('network.is_private 10.0.0.5', 'Whether an address is private.', { ip_addr: addressParam }, (_, args) =>
    isOfKind(args.ip_addr, 'private'),
  ),
  brief(
    'network.is_loopback 127.0.0.1',
    'Whether an address is a loopback address.',
    { ip_addr: addressParam },
    (_, args) => isOfKind(args.ip_addr, 'loopback'),
  ),
  brief(
    'network.reverse_ip 10.0.0.5',
    'The name under which DNS keeps the PTR record of an address.',
    { ip_addr: addressParam },
    (_, { ip_addr: address }) => {
      if (address.version === 6) return `${[...hexDigits(address)].reverse().join('.')}.ip6.arpa`;
      return `${Buffer.from(hexDigits(address), 'hex').reverse().join('.')}.in-addr.arpa`;
    },
  ),
  brief('network.iphexval 10.0.0.1', 'An address in hex.', { ip: addressParam }, (_, { ip }) =>
    hexDigits(ip).toUpperCase(),
  ),
].map(readOnly);
