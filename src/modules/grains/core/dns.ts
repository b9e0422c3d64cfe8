// What DNS adds to the grains. Only a daemon asks, in the background.
import { hostname } from 'node:os';
import { isIP } from 'node:net';
import { type Dict, dict } from '../../../lang/values.ts';
import { listInterfacesQuickly, sortAddresses } from '../../../system/interfaces.ts';
import { runProgram, which } from '../../../system/programs.ts';
import { wordsByLine } from '../../../system/read.ts';
import { isRoutable, splitName } from './network.ts';

/**
 * The grains that were resolved in time; the others are left out. Look-ups run in `getent`, which can be ended:
 * a stuck `dns.lookup` would hold one of Node's four pool threads, and the process's exit, until the resolver gave up.
 */
export async function resolveDnsGrains({ opts }: { readonly opts: Dict }, timeoutMs: number): Promise<Dict> {
  const getent = which('getent');
  if (!getent) return dict();
  const deadline = performance.now() + timeoutMs;
  const ask = async (database: string, keys: readonly string[]): Promise<string[][]> => {
    const left = deadline - performance.now();
    if (keys.length === 0 || left <= 0) return [];
    return wordsByLine((await runProgram([getent, database, ...keys], { timeoutMs: left })).stdout.toString());
  };
  const own = listInterfacesQuickly().flatMap(({ addresses }) => addresses.map(({ address }) => address));
  const reverse = ask('hosts', opts.get('enable_fqdns_grains') === false ? [] : own.filter(isRoutable));
  const [forward, backward] = await Promise.all([ask('ahosts', [hostname()]), reverse]);
  const canonical = forward[0]?.[2];
  const addresses = forward.map(([address = '']) => address);
  const names = backward.flatMap(([, ...found]) => found.filter((name, index) => index === 0 || name.includes('.')));
  const ofVersion = (version: number) => {
    const found = sortAddresses(addresses.filter((address) => isIP(address) === version));
    return found.length > 0 ? found : undefined;
  };
  return dict({
    ...(canonical?.includes('.') && !canonical.startsWith('localhost') && splitName(canonical)),
    fqdn_ip4: ofVersion(4),
    fqdn_ip6: ofVersion(6),
    fqdns: names.length > 0 ? [...new Set(names)].sort() : undefined,
  });
}
