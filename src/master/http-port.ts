// What the master's port says in HTTP: its health, and WebSockets for minions behind an HTTP balancer.
import { createServer } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { createWebSocketStream, WebSocketServer } from 'ws';
import { MAX_WEBSOCKET_BYTES } from '../link/limits.ts';

export interface HttpPortOptions {
  /** Why the master cannot take jobs, if it cannot. */
  unreadiness(): string | undefined;
  onTunnel(stream: Duplex, address: string, forwardedFor: string): void;
}

const REQUEST_MS = 10_000;

/** Returns the way to hand it a connection. */
export function httpPort({ unreadiness, onTunnel }: HttpPortOptions): (socket: Socket, address: string) => void {
  const visitors = new WeakMap<object, { address: string; timer: NodeJS.Timeout }>();
  const tunnels = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_WEBSOCKET_BYTES });
  const answer = (path: string): [number, string] => {
    if (path === '/healthz') return [200, 'ok'];
    if (path !== '/readyz') return [404, 'not found'];
    const problem = unreadiness();
    return problem === undefined ? [200, 'ready'] : [503, problem];
  };
  const server = createServer({ requireHostHeader: false }, (request, response) => {
    const [status, text] = answer(request.url?.split('?', 1)[0] ?? '');
    response.writeHead(status, { 'content-type': 'text/plain', 'cache-control': 'no-store', connection: 'close' });
    response.end(`${text}\n`);
  });
  server.on('upgrade', (request, socket, head) => {
    const { address, timer } = visitors.get(socket)!;
    tunnels.handleUpgrade(request, socket, head, (tunnel) => {
      clearTimeout(timer);
      const stream = createWebSocketStream(tunnel, { allowHalfOpen: false }).on('error', () => {});
      onTunnel(stream, address, String(request.headers['x-forwarded-for'] ?? ''));
    });
  });
  return (socket, address) => {
    // A server that does not itself listen has none of Node's own timeouts.
    const timer = setTimeout(() => socket.destroy(), REQUEST_MS);
    visitors.set(socket, { address, timer });
    server.emit(
      'connection',
      socket.once('close', () => clearTimeout(timer)),
    );
    socket.resume();
  };
}
