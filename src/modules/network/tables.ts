// The kernel's tables of routes, neighbours and sockets.
import { endianness } from 'node:os';
import { brief, readOnly } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { format } from '../../lang/jinja/filters/addresses.ts';
import { Dict, dict } from '../../lang/values.ts';
import { listProcessIds, listSystemFolder, readSystemFile, resolveLinkText, wordsByLine } from '../../system/read.ts';
import { runTool } from '../file/flags.ts';
import { addressParam } from './addresses.ts';

const ROUTE_FLAGS = Object.entries({ U: 1, G: 2, H: 4 });
const ROUTE_REJECTS = 0x200;
const TCP_STATES = [
  '',
  'ESTABLISHED',
  'SYN_SENT',
  'SYN_RECV',
  'FIN_WAIT1',
  'FIN_WAIT2',
  'TIME_WAIT',
  'CLOSE',
  'CLOSE_WAIT',
  'LAST_ACK',
  'LISTEN',
  'CLOSING',
];

const hex = (text = '0') => parseInt(text, 16);
const rowsOf = (table: string) => wordsByLine(readSystemFile(`/proc/net/${table}`));

/** Most tables write each 32-bit word in this host's byte order. */
function addressFromHex(digits = '', isSwapped = endianness() === 'LE'): string {
  const bytes = Buffer.from(digits, 'hex');
  const number = BigInt(`0x${(isSwapped ? bytes.swap32() : bytes).toString('hex')}`);
  return format({ version: bytes.length === 4 ? 4 : 6, number, size: 1n, zone: '', prefix: '' });
}

function routes(family: 'inet' | 'inet6' | undefined) {
  const ipv4 = rowsOf('route')
    .slice(1)
    .map(([name, destination, gateway, bits, , , , mask]) => {
      return {
        addr_family: 'inet',
        destination: addressFromHex(destination),
        gateway: addressFromHex(gateway),
        netmask: addressFromHex(mask),
        bits,
        interface: name,
      };
    });
  const ipv6 = rowsOf('ipv6_route').map(([destination, length, , , gateway, , , , bits, name]) => {
    return {
      addr_family: 'inet6',
      destination: `${addressFromHex(destination, false)}/${hex(length)}`,
      gateway: addressFromHex(gateway, false),
      netmask: '',
      bits,
      interface: name,
    };
  });
  const usable = [...ipv4, ...ipv6].filter(
    (route) => route.addr_family === (family ?? route.addr_family) && !(hex(route.bits) & ROUTE_REJECTS),
  );
  return usable.map(({ bits, ...route }) => ({
    ...route,
    flags: ROUTE_FLAGS.flatMap(([letter, bit]) => (hex(bits) & bit ? letter : [])).join(''),
  }));
}

function sockets(protocols: readonly string[]) {
  const endpoint = (text = '') => ({ address: addressFromHex(text.split(':')[0]), port: hex(text.split(':')[1]) });
  return protocols.flatMap((proto) =>
    rowsOf(proto)
      .slice(1)
      .map(([, local, remote, state, queues = '', , , uid, , inode]) => {
        return {
          proto,
          local: endpoint(local),
          remote: endpoint(remote),
          state: TCP_STATES[hex(state)],
          queues: queues.split(':').map(hex),
          uid,
          inode,
        };
      }),
  );
}

export const establishedConnections = () => sockets(['tcp', 'tcp6']).filter(({ state }) => state === 'ESTABLISHED');

/** `pid/name` by the text of the link to each socket. */
function socketOwners(): Map<string | undefined, string> {
  const pids = listProcessIds();
  return new Map(
    pids.flatMap((pid) => {
      const program = `${pid}/${readSystemFile(`/proc/${pid}/comm`)?.trim()}`;
      return listSystemFolder(`/proc/${pid}/fd`).map(
        (descriptor) => [resolveLinkText(`/proc/${pid}/fd/${descriptor}`), program] as const,
      );
    }),
  );
}

const family = { family: p.oneOf('inet', 'inet6').optional() };

export const tableFunctions = [
  brief('network.routes inet', 'The routing table.', family, (_, args) =>
    routes(args.family).map((route) => dict(route)),
  ),
  brief('network.default_route', 'The default routes.', family, (_, args) => {
    return routes(args.family).flatMap((route) =>
      route.netmask === '0.0.0.0' || route.destination === '::/0' ? [dict(route)] : [],
    );
  }),
  brief(
    'network.get_route 192.0.2.1',
    'The gateway, interface and source address that an address is reached through.',
    { ip: addressParam },
    async (_, { ip }) => {
      const answer = await runTool('ip', 'route', 'get', format(ip));
      const [gateway, name, source] = ['via', 'dev', 'src'].map(
        (key) => new RegExp(` ${key} (\\S+)`).exec(answer)?.[1] ?? null,
      );
      return dict({ destination: format(ip), gateway, interface: name, source });
    },
  ),
  readOnly(
    brief(
      'network.arp',
      'The IPv4 neighbours, by hardware address.',
      {},
      () =>
        new Dict(
          rowsOf('arp')
            .slice(1)
            .flatMap(([ip, , bits, mac]) => (hex(bits) ? [[mac!, ip!]] : [])),
        ),
    ),
  ),
  brief('network.active_tcp', 'The established TCP connections.', {}, () => {
    return new Dict(
      establishedConnections().map(({ local, remote }, index) => [
        index,
        dict({
          local_addr: local.address,
          local_port: local.port,
          remote_addr: remote.address,
          remote_port: remote.port,
        }),
      ]),
    );
  }),
  brief('network.netstat', 'The TCP and UDP sockets, with their processes.', {}, () => {
    const owners = socketOwners();
    return sockets(['tcp', 'tcp6', 'udp', 'udp6']).map(({ proto, local, remote, state, queues, uid, inode }) =>
      dict({
        proto,
        'recv-q': String(queues[1]),
        'send-q': String(queues[0]),
        'local-address': `${local.address}:${local.port}`,
        'remote-address': `${remote.address}:${remote.port || '*'}`,
        state: proto.startsWith('tcp') ? state : undefined,
        user: uid,
        inode,
        program: owners.get(`socket:[${inode}]`) ?? '-',
      }),
    );
  }),
];
