// What the kernel has for an interface now, which its files need not describe.
import { listInterfaces } from '../../system/interfaces.ts';
import { queryProgram } from '../../system/programs.ts';
import { wordsByLine } from '../../system/read.ts';
import { attempt, type CommandStep } from './change.ts';

/** An alias such as `eth0:1` is a labelled address of its device. */
const deviceOf = (name: string) => name.split(':')[0]!;
const isAlias = (name: string) => name.includes(':');

export function isUp(name: string): boolean {
  const device = listInterfaces().find((each) => each.name === deviceOf(name));
  return Boolean(device?.isUp && (!isAlias(name) || device.addresses.some(({ label }) => label === name)));
}

export function hardwareAddress(name: string): string | undefined {
  return listInterfaces().find((each) => each.name === name)?.hardwareAddress;
}

/** Removes what was set by hand or by another tool, which `ifdown` leaves and `ifup` stumbles over. */
export function clearing(name: string): CommandStep[] {
  const addresses = attempt('ip', '-4', 'address', 'flush', 'dev', deviceOf(name), 'label', name, 'scope', 'global');
  if (isAlias(name) || name === 'lo') return [addresses];
  return [
    addresses,
    attempt('ip', '-6', 'address', 'flush', 'dev', name, 'scope', 'global'),
    attempt('ip', 'link', 'set', 'dev', name, 'down'),
  ];
}

/** The steps that bring back the present addresses and routes. Leases are left to a client that will ask again. */
export function reviving(name: string, { withLeases }: { readonly withLeases: boolean }): CommandStep[] {
  const device = deviceOf(name);
  const show = (...words: string[]) => wordsByLine(queryProgram(['ip', '-o', ...words, 'dev', device]));
  const after = (words: string[], key: string) => (words.includes(key) ? [key, words[words.indexOf(key) + 1]!] : []);
  const addresses = show('address', 'show', 'scope', 'global')
    .filter((words) => withLeases || !words.includes('dynamic'))
    .map((words) => {
      const label = words.find((word) => word.startsWith(`${device}:`))?.replace(/\\$/, '');
      const details = [...after(words, 'peer'), ...after(words, 'brd'), ...(label ? ['label', label] : [])];
      return attempt('ip', 'address', 'replace', words[3]!, ...details, 'dev', device);
    });
  const learnt = withLeases ? ['kernel', 'ra'] : ['kernel', 'ra', 'dhcp'];
  const routes = ['-4', '-6'].flatMap((family) =>
    show(family, 'route', 'show', 'table', 'all')
      .filter((words) => !learnt.includes(after(words, 'proto')[1] ?? ''))
      // A gateway must be reachable before a route can use it.
      .sort((left, right) => Number(left.includes('via')) - Number(right.includes('via')))
      .map((words) => {
        const kept = words.join(' ').replace(/ (linkdown|dead|expires \S+)/g, '');
        return attempt('ip', family, 'route', 'replace', ...kept.split(' '), 'dev', device);
      }),
  );
  const link = show('link', 'show').map((words) =>
    attempt('ip', 'link', 'set', 'dev', device, ...after(words, 'mtu'), 'up'),
  );
  return [...link, ...addresses, ...routes];
}
