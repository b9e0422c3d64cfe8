// The master's one port. The first bytes of a connection tell a PROXY header, TLS and HTTP apart.
import { createServer, type Server, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { setting } from '../config/settings.ts';
import type { Dict } from '../lang/values.ts';
import { readProxyHeader } from '../link/proxy-header.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { Handshakes } from './handshakes.ts';
import { httpPort } from './http-port.ts';
import { plainAddress, Proxies } from './proxies.ts';
import { Throttle } from './throttle.ts';

const FIRST_BYTES_MS = 10_000;
const TLS_RECORD = 0x16;
const ZEROMQ_GREETING = 0xff;

/** A listener made for one connection would keep that one's first bytes for as long as it lasts. */
const ignore = () => {};

export interface ListenOptions {
  readonly opts: Dict;
  readonly identity: string;
  readonly log: Logger;
  unreadiness(): string | undefined;
  /** While it holds, no further connection is let in. */
  readonly isBehind?: () => boolean;
  onConnection(socket: TLSSocket, address: string): void;
}

export async function listenForMinions({
  opts,
  identity,
  log,
  unreadiness,
  isBehind,
  onConnection,
}: ListenOptions): Promise<Server> {
  const throttle = new Throttle();
  const warn = (message: string) => throttle.allows(message) && log.warning(message);
  const proxies = new Proxies(opts);
  const handshakes = new Handshakes(identity, warn, onConnection, isBehind);
  const serveHttp = httpPort({
    unreadiness,
    onTunnel: (stream, from, forwardedFor) => handshakes.offer(stream, proxies.clientOf(from, forwardedFor)),
  });
  const refuse = (socket: Socket, address: string, why: string) => {
    socket.destroy();
    warn(`Refused a connection from ${address}: ${why}`);
  };
  const route = (socket: Socket, address: string, first: number) => {
    if (first === TLS_RECORD) handshakes.offer(socket, address);
    else if (/[A-Z]/.test(String.fromCharCode(first))) serveHttp(socket, address);
    else if (first === ZEROMQ_GREETING)
      refuse(socket, address, 'it speaks ZeroMQ: Salt minions cannot join a Brine master');
    else refuse(socket, address, 'it speaks neither TLS nor HTTP');
  };

  const server = createServer({ noDelay: true }, (socket) => {
    const from = plainAddress(socket.remoteAddress);
    // A balancer's bare check connects and hangs up, which is worth no line in the log.
    const timer = setTimeout(() => socket.destroy(), FIRST_BYTES_MS);
    const stopWaiting = () => clearTimeout(timer);
    let received: Buffer = Buffer.alloc(0);
    const onData = (chunk: Buffer) => {
      received = Buffer.concat([received, chunk]);
      try {
        const header = readProxyHeader(received);
        if (header === 'incomplete') return;
        const objection = header === 'none' ? undefined : proxies.objectionToHeader(from);
        if (objection) throw new Error(objection);
        const { length, address } = header === 'none' ? { length: 0, address: from } : header;
        if (received.length === length) return;
        stopWaiting();
        socket.pause().off('data', onData).off('close', stopWaiting).unshift(received.subarray(length));
        route(socket, plainAddress(address ?? from), received.readUInt8(length));
      } catch (error) {
        refuse(socket, from, messageOf(error));
      }
    };
    socket.on('data', onData).on('error', ignore).on('close', stopWaiting);
  });

  const [host, port] = [setting(opts, 'interface').replace(/^\[(.*)\]$/, '$1'), setting(opts, 'ret_port')];
  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) =>
      reject(new BrineError('config.invalid', `cannot listen for minions: ${messageOf(error)}`)),
    );
    // Salt's default means "every address". Left out, Node listens on IPv6 too where the host has it.
    server.listen({ port, backlog: 4096, ...(host !== '0.0.0.0' && { host }) }, resolve);
  });
  log.info(`Listening for minions on ${host} port ${port}`);
  return server.on('error', (error) => warn(`Accepting a connection failed: ${messageOf(error)}`));
}
