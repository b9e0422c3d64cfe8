// The `network` module.
import { hostname } from 'node:os';
import { brief, readOnly } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { BrineError } from '../../system/failure.ts';
import { readTextFile, saveText } from '../file/edits/text-file.ts';
import { runTool } from '../file/flags.ts';
import { realPath, statOf } from '../file/paths.ts';
import { addressFunctions } from './addresses.ts';
import { interfaceFunctions } from './interfaces.ts';
import { probeFunctions } from './probes.ts';
import { tableFunctions } from './tables.ts';

/** Renames the host wherever it is a whole name in the hosts file, except that localhost stays. */
export function renameInHosts(hosts: string, old: string, name: string): string {
  const renamed = new Map([
    [old.split('.')[0], name.split('.')[0]],
    [old, name],
  ]);
  return hosts.replace(/#.*|\S+/g, (word) => (word.startsWith('localhost') ? word : (renamed.get(word) ?? word)));
}

export const functions = [
  ...addressFunctions,
  ...interfaceFunctions,
  ...tableFunctions,
  ...probeFunctions,
  readOnly(brief('network.get_hostname', 'The name of this host.', {}, () => hostname())),
  brief(
    'network.mod_hostname web2.example.com',
    'Renames this host, now and in /etc/hostname and /etc/hosts.',
    { hostname: p.text },
    async (_, { hostname: name }) => {
      if (!/^\w[\w.-]{0,63}$/.test(name)) throw new BrineError('argument.invalid', `'${name}' is not a host name`);
      const [old, hosts] = [hostname(), readTextFile('/etc/hosts')];
      await runTool('hostname', name);
      saveText({ path: realPath('/etc/hostname'), stats: statOf('/etc/hostname') }, `${name}\n`);
      saveText(hosts, renameInHosts(hosts.text, old, name));
      return true;
    },
  ),
];

export const notes = [
  'Routes, sockets and neighbours come from `/proc`, so `netstat` and `arp` need not be installed. Routes that only reject are left out.',
  'An unknown interface fails the job, where Salt returns a sentence. `ip_in_subnet` accepts a network with host bits, such as `10.0.0.5/8`.',
  '`get_bufsize` and `mod_bufsize` are not supported. `dig`, `ping`, `traceroute`, `wol` and `mod_hostname` are untested.',
];
