// The addresses of a name, and serial numbers for zone files.
import { lookup, Resolver } from 'node:dns/promises';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { strftime } from '../../lang/python/strftime.ts';
import { str } from '../../lang/repr.ts';
import { isTruthy } from '../../lang/values.ts';
import { errorCode } from '../../system/failure.ts';

async function addressesOf(host: string, family: 4 | 6, nameserver: string | undefined): Promise<string[]> {
  if (nameserver === undefined) return (await lookup(host, { all: true, family })).map(({ address }) => address);
  const resolver = new Resolver({ timeout: 5000, tries: 3 });
  resolver.setServers([(await lookup(nameserver)).address]);
  return family === 4 ? resolver.resolve4(host) : resolver.resolve6(host);
}

const lookups = ([4, 6] as const).map((family) => {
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

const serial = defineFunction({
  name: 'dnsutil.serial',
  doc: "A zone's serial number, as YYYYMMDDNN. With update, the next one, which is kept in the grain dnsserial_ZONE.",
  example: 'dnsutil.serial example.com update=True',
  params: { zone: p.text.default(''), update: p.bool.default(false) },
  async run(context, { zone, update }) {
    const grain = zone ? `dnsserial_${zone}` : 'dnsserial';
    const [kept, firstOfToday] = [context.grains.get(grain), strftime(new Date(), '%Y%m%d01')];
    if (!update) return isTruthy(kept) ? kept! : firstOfToday;
    const next = String(Math.max(Number(firstOfToday), (Number(str(kept ?? 0)) || 0) + 1));
    await callFunction(context, 'grains.setval', [grain, next]);
    return next;
  },
});

export const functions: FunctionDeclaration[] = [...lookups, serial];
