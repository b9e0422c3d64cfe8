// The `network` module.
import { hostname } from 'node:os';
import { brief, readOnly } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { applyChange } from '../ip/change.ts';
import { renameHost } from '../ip/hostname.ts';
import { addressFunctions } from './addresses.ts';
import { interfaceFunctions } from './interfaces.ts';
import { probeFunctions } from './probes.ts';
import { tableFunctions } from './tables.ts';

export { states } from './states.ts';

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
    async (context, { hostname: name }) => {
      await applyChange(context, renameHost(name));
      return true;
    },
  ),
];

export const notes = [
  '[Network configuration](../network.md) has the settings of the states, and explains the rollback.',
  'Routes, sockets and neighbours come from `/proc`, so `netstat` and `arp` need not be installed. Routes that only reject are left out.',
  'An unknown interface fails the job, where Salt returns a sentence. `ip_in_subnet` accepts a network with host bits, such as `10.0.0.5/8`.',
  '`get_bufsize` and `mod_bufsize` are not supported. `dig`, `ping`, `traceroute` and `wol` are untested.',
];
