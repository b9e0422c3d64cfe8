// `status.master`.
import { lookup } from 'node:dns/promises';
import { setting } from '../../config/settings.ts';
import { brief } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { dict } from '../../lang/values.ts';
import { parseAddress } from '../../system/address.ts';
import { establishedConnections } from '../network/tables.ts';

export const masterStatus = brief(
  'status.master salt.example.com',
  "Whether this host has a connection to a master's port. None without a name that resolves.",
  { master: p.text.optional(), connected: p.bool.default(true) },
  async ({ opts, host }, { master, connected }) => {
    if (!master) return null;
    const parse = (text: string) => parseAddress(text, setting(opts, 'master_port'));
    const wanted = parse(master);
    // A bare name has the port that the minion's own settings give it.
    const own = setting(opts, 'master')
      .map(parse)
      .filter((each) => each.host === master);
    const ports = (own.length > 0 ? own : [wanted]).map(({ port }) => port);
    const addresses = (await lookup(wanted.host, { all: true }).catch(() => [])).map(({ address }) => address);
    if (addresses.length === 0) return null;
    const isConnected = establishedConnections().some(
      ({ remote }) => addresses.includes(remote.address) && ports.includes(remote.port),
    );
    if (isConnected !== connected)
      await host.fireEvent?.(isConnected ? '__master_connected' : '__master_disconnected', dict({ master }));
    return isConnected;
  },
);
