// Renames the host.
import { hostname } from 'node:os';
import { BrineError } from '../../system/failure.ts';
import { differs, readConfig, run, type Step } from './change.ts';

export function checkHostname(name: string): string {
  if (!/^\w[\w.-]{0,63}$/.test(name)) throw new BrineError('argument.invalid', `'${name}' is not a host name`);
  return name;
}

/** Renames the host wherever it is a whole name in the hosts file, except that localhost stays. */
function renameInHosts(hosts: string, old: string, name: string): string {
  const [oldShort, short] = [old, name].map((each) => each.split('.')[0]);
  const renamed = (word: string) => (word === oldShort ? short! : word === old ? name : word);
  // Resolvers take the first name of a line as the full one.
  const full = (word: string) => (name.includes('.') && word.startsWith(`${oldShort}.`) ? name : renamed(word));
  return hosts.replace(/#.*|\S+/g, (word) => (word.startsWith('localhost') ? word : full(word)));
}

/** No steps if it has that name already. */
export function renameHost(name: string): Step[] {
  const files = [
    { path: '/etc/hostname', text: `${checkHostname(name)}\n` },
    { path: '/etc/hosts', text: renameInHosts(readConfig('/etc/hosts') ?? '', hostname(), name) },
  ];
  return hostname() === name ? files.slice(0, 1).filter(differs) : [run('hostname', name), ...files.filter(differs)];
}
