// Salt's filters for IP and MAC addresses, which follow Python's ipaddress module.
import { randomBytes } from 'node:crypto';
import ipaddr from 'ipaddr.js';
import { asText, table, takes, valueError } from '../../python/arguments.ts';
import { checkItemCount } from '../../python/limits.ts';
import { Lazy, toList } from '../../python/sequences.ts';
import { Dict, int, isInt, isTruthy, type Value } from '../../values.ts';
import type { Filter, Scope } from '../scope.ts';

export interface Address {
  readonly version: 4 | 6;
  readonly number: bigint;
  /** The number of addresses in its network: 1 without a prefix. */
  readonly size: bigint;
  /** Each as it is written after the address, or ''. */
  readonly zone: string;
  readonly prefix: string;
}

const BITS = { 4: 32, 6: 128 };

export function parse(value: Value): Address | undefined {
  if (isInt(value) && Number(value) >= 0 && Number(value) < 2 ** 128) {
    return {
      version: Number(value) < 2 ** 32 ? 4 : 6,
      number: BigInt(value as number),
      size: 1n,
      zone: '',
      prefix: '',
    };
  }
  const [, host = '', zone = '', mask] =
    (typeof value === 'string' && /^([^%/]*)(%[^%/]+)?(?:\/([\d.]+))?$/.exec(value)) || [];
  const version = ipaddr.IPv4.isValidFourPartDecimal(host) && !zone ? 4 : ipaddr.IPv6.isValid(host) ? 6 : undefined;
  if (!version) return undefined;
  const length =
    mask === undefined
      ? BITS[version]
      : /^\d+$/.test(mask)
        ? Number(mask)
        : version === 4
          ? maskLength(mask)
          : undefined;
  if (length === undefined || length > BITS[version]) return undefined;
  // ipaddr.js would read `::1.2.3.4` as `::ffff:1.2.3.4`.
  const bytes = ipaddr.parse(host.replace(/^::(?=\d+\.)/, '0::')).toByteArray();
  const number = BigInt(`0x${Buffer.from(bytes).toString('hex')}`);
  return {
    version,
    number,
    size: 1n << BigInt(BITS[version] - length),
    zone,
    prefix: mask === undefined ? '' : `/${length}`,
  };
}

function maskLength(mask: string): number | undefined {
  if (!ipaddr.IPv4.isValidFourPartDecimal(mask)) return undefined;
  const netmask = ipaddr.IPv4.parse(mask);
  const inverse = new ipaddr.IPv4(netmask.octets.map((octet) => 255 - octet));
  return netmask.prefixLengthFromSubnetMask() ?? inverse.prefixLengthFromSubnetMask() ?? undefined;
}

export function format({ version, number, zone, prefix }: Address): string {
  const bytes = Buffer.from(number.toString(16).padStart(BITS[version] / 4, '0'), 'hex');
  const address = ipaddr.fromByteArray([...bytes]);
  return (address instanceof ipaddr.IPv6 ? address.toRFC5952String() : address.toString()) + zone + prefix;
}

export function isInside(address: Address, network: Address): boolean {
  return address.version === network.version && address.number / network.size === network.number / network.size;
}

const PRIVATE =
  '0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 ' +
  '198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10';
const RANGES = new Map(
  Object.entries({
    private: PRIVATE,
    loopback: '127.0.0.0/8 ::1',
    link_local: '169.254.0.0/16 fe80::/10',
    site_local: 'fec0::/10',
    multicast: '224.0.0.0/4 ff00::/8',
    reserved: '240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9',
    unspecified: '0.0.0.0 ::',
  }),
);
const OTHER_NAMES = new Map(
  Object.entries({ lo: 'loopback', ll: 'link_local', linklocal: 'link_local', sl: 'site_local' }),
);

export function isOfKind(address: Address, kind: string): boolean {
  if (kind === 'global' || kind === 'public') return !isOfKind(address, 'private');
  const ranges = RANGES.get(OTHER_NAMES.get(kind) ?? kind.replace('-', '_'));
  if (!ranges) throw valueError(`the options are public, global, ${[...RANGES.keys()].join(', ')}`);
  return ranges.split(' ').some((range) => isInside(address, parse(range)!));
}

function accepted(value: Value, version: Value, options: Value): Address | undefined {
  const address = parse(value);
  if (!address || (version !== null && address.version !== version)) return undefined;
  return !isTruthy(options) ||
    asText(options)
      .split(',')
      .every((kind) => isOfKind(address, kind.trim()))
    ? address
    : undefined;
}

/** One text gives one answer or None. A list gives the answers for its addresses, IPv4 first. */
function select(value: Value, version: Value, options: Value, answer: (address: Address) => Value): Value {
  if (Array.isArray(value) || value instanceof Lazy) {
    const addresses = toList(value).flatMap((item) => accepted(item, version, options) ?? []);
    return addresses.sort((a, b) => a.version - b.version).map(answer);
  }
  const address = typeof value === 'string' ? accepted(value, version, options) : undefined;
  return address ? answer(address) : null;
}

function hostsOf(address: Address): Value {
  checkItemCount(Number(address.size));
  const first = address.number - (address.number % address.size);
  const all = Array.from({ length: Number(address.size) }, (_, index) =>
    format({ ...address, number: first + BigInt(index), prefix: '' }),
  );
  return all.length <= 2 ? all : all.slice(1, address.version === 4 ? -1 : undefined);
}

function filterByNetworks(values: Value, networks: Value): Value {
  if (networks === null) return values;
  const required = (value: Value): Address => {
    const address = parse(value);
    if (!address) throw valueError('an item is not an IP address or a network');
    return address;
  };
  const ranges = toList(networks).map(required);
  const inside = (items: Value) =>
    toList(items).filter((item) => ranges.some((range) => isInside(required(item), range)));
  return values instanceof Dict
    ? new Dict(Array.from(values, ([name, items]) => [name, inside(items)]))
    : inside(values);
}

function bracketed(value: Value): Value {
  const address = accepted(value, 6, null);
  return address && !address.prefix ? `[${format(address)}]` : value;
}

const testing = (version: Value) =>
  takes('ip_addr options?', (value, options = null) => accepted(value, version, options) !== undefined);
const keeping = (version: Value) =>
  takes('value options?', (value, options = null) => select(value, version, options, format));

function describing(answer: (address: Address) => Value): Filter {
  return takes('value options? version?', (value, options = null, version = null) => {
    const answers = select(value, version, options, answer);
    return isTruthy(answers) ? answers : null;
  });
}

export const ADDRESS_FILTERS = table<Scope>({
  filter_by_networks: takes('values networks', filterByNetworks),
  gen_mac: takes(
    'prefix',
    (prefix) => asText(prefix) + randomBytes(3).toString('hex').toUpperCase().replace(/../g, ':$&'),
  ),
  ip_host: describing((address) => format({ ...address, prefix: address.prefix || `/${BITS[address.version]}` })),
  ipaddr: keeping(null),
  ipv4: keeping(4),
  ipv6: keeping(6),
  ipwrap: takes('data', (value) => (Array.isArray(value) ? value.map(bracketed) : bracketed(value))),
  is_ip: testing(null),
  is_ipv4: testing(4),
  is_ipv6: testing(6),
  mac_str_to_bytes: takes('mac_str', (text) => {
    if (!/^[\da-f]{2}([^\da-f]?)[\da-f]{2}(\1[\da-f]{2}){4}$/i.test(asText(text)))
      throw valueError('this is not a MAC address');
    return Buffer.from(asText(text).replace(/[^\da-f]/gi, ''), 'hex');
  }),
  network_hosts: describing(hostsOf),
  network_size: describing((address) => int(address.size)),
});
