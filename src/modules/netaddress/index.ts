// The addresses of a network.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Address, format } from '../../lang/jinja/filters/addresses.ts';
import { checkItemCount } from '../../lang/python/limits.ts';
import type { Value } from '../../lang/values.ts';
import { addressParam, describeNetwork } from '../network/addresses.ts';

function allOf(member: Address): string[] {
  const [first, length] = [member.number - (member.number % member.size), Number(member.size)];
  checkItemCount(length);
  return Array.from({ length }, (_, index) =>
    format({ ...member, number: first + BigInt(index), zone: '', prefix: '' }),
  );
}

function question(name: string, doc: string, answer: (network: Address) => Value): FunctionDeclaration {
  return defineFunction({
    name: `netaddress.${name}`,
    doc,
    example: `netaddress.${name} 192.0.2.0/28`,
    params: { cidr: addressParam },
    run: (_context, { cidr }) => answer(cidr),
  });
}

export const functions: FunctionDeclaration[] = [
  question('list_cidr_ips', 'Every address of a network, its first and last included.', allOf),
  question('list_cidr_ips_ipv6', 'The same, with IPv4 addresses mapped into IPv6.', (network) =>
    allOf(network).map((text) => (network.version === 4 ? `::ffff:${text}` : text)),
  ),
  question('cidr_netmask', "A network's mask.", (network) => describeNetwork(network).netmask),
  question('cidr_broadcast', "A network's last address, or the text None for an IPv4 /31 or /32.", (network) =>
    network.version === 4 && network.size <= 2n ? 'None' : describeNetwork(network).broadcast,
  ),
];
