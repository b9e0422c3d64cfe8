// Looks up the addresses of a name.
import { lookup, Resolver } from 'node:dns/promises';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { errorCode } from '../../system/failure.ts';

async function addressesOf(host: string, family: 4 | 6, nameserver: string | undefined): Promise<string[]> {
  if (nameserver === undefined) return (await lookup(host, { all: true, family })).map(({ address }) => address);
  const resolver = new Resolver({ timeout: 5000, tries: 3 });
  resolver.setServers([(await lookup(nameserver)).address]);
  return family === 4 ? resolver.resolve4(host) : resolver.resolve6(host);
}

export const functions: FunctionDeclaration[] = ([4, 6] as const).map((family) => {
  const name = family === 4 ? 'dnsutil.A' : 'dnsutil.AAAA';
  return defineFunction({
    name,
    doc: `The IPv${family} addresses of a name; none if it does not resolve.`,
    example: `${name} www.example.com`,
    params: { host: p.text, nameserver: p.text.optional() },
    run: ({ log }, { host, nameserver }) =>
      addressesOf(host, family, nameserver).catch((error: unknown) => {
        log.warning(`${name}: '${host}' does not resolve (${errorCode(error)})`);
        return [];
      }),
  });
});
