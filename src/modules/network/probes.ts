// Functions that send packets or ask DNS.
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect } from 'node:net';
import { brief } from '../../contract/brief.ts';
import { p, Param } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { dict, float } from '../../lang/values.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import { wordsByLine } from '../../system/read.ts';
import { runCommand } from '../cmd/run.ts';
import { runTool } from '../file/flags.ts';
import { resolveDnsGrains } from '../grains/core/dns.ts';

const DNS_TIMEOUT_MS = 10_000;

/** A leading dash would make it an option. */
const host = new Param('a host name or address', (value) => /^[\w:][\w.:%-]*$/.exec(p.text.read(value) ?? '')?.[0]);

async function sendDatagram(data: Buffer, address: string, port: number, family: number): Promise<void> {
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  try {
    await once(socket.bind(), 'listening');
    socket.setBroadcast(true);
    await new Promise((resolve, reject) =>
      socket.send(data, port, address, (error) => (error ? reject(error) : resolve(null))),
    );
  } finally {
    socket.close();
  }
}

async function openAndClose(address: string, port: number, seconds: number): Promise<void> {
  const socket = connect({ host: address, port, timeout: seconds * 1000 });
  socket.on('timeout', () => socket.destroy(new Error(`no answer in ${seconds} seconds`)));
  await once(socket, 'connect').finally(() => socket.destroy());
}

export const probeFunctions = [
  brief(
    'network.ping 192.0.2.1 return_boolean=True',
    'Pings a host four times.',
    { host, timeout: p.value.default(false), return_boolean: p.bool.default(false) },
    async (context, args) => {
      const seconds = p.number.read(args.timeout);
      const argv = ['ping', ...(seconds ? ['-W', String(seconds)] : []), '-c', '4', args.host];
      return args.return_boolean
        ? (await runCommand(context, argv, { ignore_retcode: true })).retcode === 0
        : callFunction(context, 'cmd.run', [argv]);
    },
  ),
  brief('network.dig example.com', 'The output of dig for a name.', { host }, (context, args) =>
    callFunction(context, 'cmd.run', [['dig', args.host]]),
  ),
  brief('network.traceroute example.com', 'The hops on the way to a host.', { host }, async (_, args) => {
    const hops = wordsByLine(await runTool('traceroute', args.host)).filter(([count]) => /^\d+$/.test(count ?? ''));
    return hops.map(([count, ...words]) => {
      const [, hostname = '*', ip] = /(\S+) \((\S+)\)/.exec(words.join(' ')) ?? [];
      const times = words
        .filter((_word, index) => words[index + 1] === 'ms')
        .map((time, index) => [`ms${index + 1}`, float(Number(time))] as const);
      return dict({ count, hostname, ip, ...Object.fromEntries(times) });
    });
  }),
  brief(
    'network.connect db.example.com 5432',
    'Whether a TCP port accepts connections, or a UDP datagram can be sent.',
    {
      host,
      port: p.int,
      proto: p.oneOf('tcp', 'udp').default('tcp'),
      timeout: p.number.default(5),
      family: p.oneOf('ipv4', 'ipv6').optional(),
    },
    async (_, { host: name, port, proto, timeout, family }) => {
      try {
        const found = await lookup(name, family ? Number(family.at(-1)) : 0);
        await (proto === 'tcp'
          ? openAndClose(found.address, port, timeout)
          : sendDatagram(Buffer.alloc(0), found.address, port, found.family));
        return dict({ result: true, comment: `Connected to ${name} (${found.address}) on ${proto} port ${port}` });
      } catch (error) {
        return dict({
          result: false,
          comment: `Cannot connect to ${name} on ${proto} port ${port}: ${messageOf(error)}`,
        });
      }
    },
  ),
  brief(
    'network.wol 08:00:27:13:69:77',
    'Sends a Wake-on-LAN packet.',
    { mac: p.text, bcast: host.default('255.255.255.255'), destport: p.int.default(9) },
    async (_, args) => {
      const digits = args.mac.replace(/[:.-]/g, '');
      if (!/^[\da-f]{12}$/i.test(digits))
        throw new BrineError('argument.invalid', `'${args.mac}' is not a hardware address`);
      await sendDatagram(Buffer.from('ff'.repeat(6) + digits.repeat(16), 'hex'), args.bcast, args.destport, 4);
      return true;
    },
  ),
  brief('network.get_fqdn', 'The fully qualified name of this host.', {}, async (context) => {
    return (
      (await resolveDnsGrains({ opts: dict({ enable_fqdns_grains: false }) }, DNS_TIMEOUT_MS)).get('fqdn') ??
      context.grains.get('fqdn') ??
      null
    );
  }),
  brief('network.fqdns', "The names that this host's addresses resolve to.", {}, async () =>
    dict({ fqdns: (await resolveDnsGrains({ opts: dict() }, DNS_TIMEOUT_MS)).get('fqdns') ?? [] }),
  ),
];
