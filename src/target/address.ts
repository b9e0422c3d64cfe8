// Matches an address or a subnet against a minion's `ipv4` and `ipv6` grains.
import ipaddr from 'ipaddr.js';
import { asList, type Dict } from '../lang/values.ts';

function parse(text: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  return ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text) ? ipaddr.parse(text) : undefined;
}

/** Undefined if the text is neither. The prefix is a length or a netmask. */
export function compileAddressMatch(text: string): ((grains: Dict) => boolean) | undefined {
  const [address = '', prefix, ...extra] = text.split('/');
  const network = parse(address);
  if (!network || extra.length > 0) return undefined;
  const bits = network.kind() === 'ipv4' ? 32 : 128;
  const length =
    prefix === undefined ? bits : /^\d+$/.test(prefix) ? Number(prefix) : parse(prefix)?.prefixLengthFromSubnetMask();
  if (typeof length !== 'number' || length > bits) return undefined;
  return (grains) =>
    asList(grains.get(network.kind())).some((each) => {
      const own = typeof each === 'string' ? parse(each) : undefined;
      return own?.kind() === network.kind() && own.match(network, length);
    });
}
