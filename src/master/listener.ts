// The master's port: TLS handshakes at a bounded rate, so that a storm of redials does not stop the work under way.
import { createServer as createTcpServer, type Server, type Socket } from 'node:net';
import { createServer as createTlsServer, type TLSSocket } from 'node:tls';
import { tlsOptions } from '../link/identity.ts';
import { BrineError, errorCode, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { plainAddress } from './admission.ts';
import { Throttle } from './throttle.ts';

const HANDSHAKES_PER_TICK = 8;
const TICK_MS = 50;
/** A minion gives an attempt 3 s, so one that has waited this long is not worth a handshake. */
const LONGEST_WAIT_MS = 2500;
const HANDSHAKE_MS = 10_000;

export interface ListenOptions {
  readonly host: string;
  readonly port: number;
  readonly identity: string;
  readonly log: Logger;
  onConnection(socket: TLSSocket): void;
}

export async function listenForMinions({ host, port, identity, log, onConnection }: ListenOptions): Promise<Server> {
  const throttle = new Throttle();
  const warn = (message: string) => throttle.allows(message) && log.warning(message);
  const tls = createTlsServer(
    { ...tlsOptions(identity), requestCert: true, handshakeTimeout: HANDSHAKE_MS },
    onConnection,
  );
  tls.on('tlsClientError', (error, socket) => {
    // A balancer's bare TCP check connects and hangs up.
    if (errorCode(error) !== 'ECONNRESET') {
      warn(
        `A connection from ${plainAddress(socket)} is not from a Brine minion: ${errorCode(error) ?? error.message}`,
      );
    }
    socket.destroy();
  });

  const waiting: { socket: Socket; since: number }[] = [];
  let allowance = HANDSHAKES_PER_TICK;
  let refill: NodeJS.Timeout | undefined;
  const admit = () => {
    while (waiting[0] && performance.now() - waiting[0].since > LONGEST_WAIT_MS) {
      waiting.shift()?.socket.destroy();
      warn('More minions are connecting than can be admitted at once; the rest will try again');
    }
    for (; allowance > 0 && waiting[0]; allowance--) {
      const { socket } = waiting.shift()!;
      // Reading the address now keeps it known after the socket has failed.
      if (!socket.destroyed && socket.remoteAddress) tls.emit('connection', socket);
      else socket.destroy();
    }
    if (allowance === HANDSHAKES_PER_TICK) return;
    refill ??= setTimeout(() => {
      [allowance, refill] = [HANDSHAKES_PER_TICK, undefined];
      admit();
    }, TICK_MS);
  };
  const server = createTcpServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
    waiting.push({ socket: socket.on('error', () => {}), since: performance.now() });
    admit();
  });

  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) =>
      reject(new BrineError('config.invalid', `cannot listen for minions: ${messageOf(error)}`)),
    );
    // Salt's default means "every address". Left out, Node listens on IPv6 too where the host has it.
    server.listen(
      { port, backlog: 4096, ...(host !== '0.0.0.0' && { host: host.replace(/^\[(.*)\]$/, '$1') }) },
      resolve,
    );
  });
  return server.on('error', (error) => warn(`Accepting a connection failed: ${messageOf(error)}`));
}
