// Asks for the addresses of a name.
import { lookup, Resolver } from 'node:dns/promises';
import { isIP } from 'node:net';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { errorCode } from '../../system/failure.ts';

type Family = 4 | 6;
type Lookup = (host: string, family: Family, nameserver: string | undefined) => Promise<string[]>;

/** Only DNS: `/etc/hosts` and the search domains play no part. */
export const askDns: Lookup = async (host, family, nameserver) => {
  const resolver = new Resolver({ timeout: 5000, tries: 2 });
  if (nameserver) {
    const isAddress = isIP(nameserver) !== 0 || /:\d+$/.test(nameserver);
    resolver.setServers([isAddress ? nameserver : (await lookup(nameserver)).address]);
  }
  return family === 4 ? resolver.resolve4(host) : resolver.resolve6(host);
};

export const askSystem: Lookup = async (host, family, nameserver) =>
  nameserver
    ? askDns(host, family, nameserver)
    : (await lookup(host, { family, all: true })).map(({ address }) => address);

/** `MODULE.A` and `MODULE.AAAA`. */
export function lookupFunctions(module: string, ask: Lookup, where: string): FunctionDeclaration[] {
  return ([4, 6] as const).map((family) => {
    const name = `${module}.${family === 4 ? 'A' : 'AAAA'}`;
    return defineFunction({
      name,
      doc: `The IPv${family} addresses of a name, ${where}; an empty list if it cannot be resolved.`,
      example: `${name} example.org`,
      params: { host: p.text, nameserver: p.text.optional() },
      run: ({ log }, { host, nameserver }) =>
        ask(host, family, nameserver).catch((error: unknown) => {
          log.warning(`${name}: cannot resolve '${host}' (${errorCode(error)})`);
          return [];
        }),
    });
  });
}
