// What DNS adds to the grains. Look-ups run in `getent`, which can be ended: a stuck `dns.lookup` would hold one of
// Node's four pool threads, and the process's exit, until the resolver gave up.
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { type Dict, dict } from '../../../lang/values.ts';
import { listInterfacesQuickly, sortAddresses } from '../../../system/interfaces.ts';
import { queryProgram, runProgram, which } from '../../../system/programs.ts';
import { wordsByLine } from '../../../system/read.ts';
import { isRoutable, splitName } from './network.ts';

/** The arguments of each `getent`: the host's name, and then its addresses if `fqdns` is wanted. */
function questions(opts: Dict): string[][] {
  const own = listInterfacesQuickly().flatMap(({ addresses }) => addresses.map(({ address }) => address));
  const reversed = opts.get('enable_fqdns_grains') === false ? [] : own.filter(isRoutable);
  return [['ahosts', hostname()], ...(reversed.length > 0 ? [['hosts', ...reversed]] : [])];
}

/** The grains that were resolved in time; the others are left out. */
export async function resolveDnsGrains({ opts }: { readonly opts: Dict }, timeoutMs: number): Promise<Dict> {
  const getent = which('getent');
  if (!getent) return dict();
  const results = await Promise.all(questions(opts).map((args) => runProgram([getent, ...args], { timeoutMs })));
  return grainsFrom(results.map(({ stdout }) => stdout.toString()));
}

/** The same, for a reader that cannot go on without them. It blocks the thread. */
export function resolveDnsGrainsNow(opts: Dict, timeoutMs: number): Dict {
  const [name, addresses] = questions(opts);
  const forward = queryProgram(['getent', ...name!], timeoutMs) ?? '';
  // `getent` fails as a whole if one key has no answer.
  const backward = addresses?.slice(1, 5).map((address) => queryProgram(['getent', 'hosts', address], timeoutMs / 4));
  return grainsFrom([forward, backward?.join('') ?? '']);
}

function grainsFrom(answers: readonly string[]): Dict {
  const [forward = [], backward = []] = answers.map((text) => wordsByLine(text));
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
