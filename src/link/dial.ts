// Opens a TLS connection to one master address, directly or inside a WebSocket.
import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls, createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import { errorCode, messageOf } from '../system/failure.ts';
import type { Address } from '../system/address.ts';
import { tlsOptions } from './identity.ts';
import { MAX_WEBSOCKET_BYTES } from './limits.ts';
import type { Resolver } from './resolver.ts';

export const ATTEMPT_MS = 3000;
/** The head start of each address over the next. */
const STAGGER_MS = 250;

export interface DialOptions {
  readonly identity: string;
  readonly resolver: Resolver;
  readonly localAddress?: string | undefined;
  /** The authorities that a `wss://` balancer's certificate is checked against. */
  authorities(): string | undefined;
  /** Addresses that let this host down, the latest last. Each is tried after those that did not. */
  readonly letDowns?: readonly string[];
  /** Called with the address that won the race, whatever comes of it. */
  readonly onConnected?: (address: string) => void;
  /** Abandons the attempt. */
  readonly signal?: AbortSignal;
}

export function causeOf(error: unknown): string {
  return errorCode(error) ?? messageOf(error);
}

/** Takes IPv6 and IPv4 in turn, so that one broken family costs a single head start. */
function interleaved(addresses: readonly LookupAddress[]): string[] {
  const rank = (entry: LookupAddress) => addresses.filter(({ family }) => family === entry.family).indexOf(entry);
  return addresses.toSorted((left, right) => rank(left) - rank(right)).map(({ address }) => address);
}

/** Node's own racing gives up on an address after its head start, which shuts out a master that is far away. */
export function connectFirst(
  hosts: readonly string[],
  port: number,
  localAddress: string | undefined,
  signal: AbortSignal,
) {
  return new Promise<Socket>((resolve, reject) => {
    const [waiting, racing, causes] = [[...hosts], new Set<Socket>(), new Set<string>()];
    let timer: NodeJS.Timeout | undefined;
    const finish = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', abandon);
      for (const socket of racing) socket.destroy();
    };
    const abandon = () => {
      finish();
      reject(signal.aborted ? signal.reason : new Error([...causes].join(', ')));
    };
    const startNext = () => {
      clearTimeout(timer);
      const host = waiting.shift();
      if (host === undefined) return racing.size === 0 && abandon();
      const socket = connectTcp({ host, port, noDelay: true, ...(localAddress && { localAddress }) });
      racing.add(socket);
      socket.on('error', (error) => racing.delete(socket) && causes.add(causeOf(error)) && startNext());
      socket.once('connect', () => {
        racing.delete(socket);
        finish();
        resolve(socket);
      });
      timer = setTimeout(startNext, STAGGER_MS);
    };
    if (signal.aborted) return abandon();
    signal.addEventListener('abort', abandon);
    startNext();
  });
}

export async function openTunnel(
  tcp: Socket,
  { host, url }: Address,
  ca: string | undefined,
  signal: AbortSignal,
): Promise<Duplex> {
  const { WebSocket, createWebSocketStream } = await import('ws');
  const isSecure = url?.protocol === 'wss:';
  const carrier = isSecure ? connectTls({ socket: tcp, host, ca, ...(!isIP(host) && { servername: host }) }) : tcp;
  const tunnel = new WebSocket(String(url), {
    createConnection: () => carrier,
    perMessageDeflate: false,
    maxPayload: MAX_WEBSOCKET_BYTES,
  });
  const stream = createWebSocketStream(tunnel, { allowHalfOpen: false }).on('error', () => {});
  await once(tunnel, 'open', { signal });
  return stream;
}

/** Reading the key again would double the cost of each redial. */
const contexts = new Map<string, SecureContext>();

export async function secure(stream: Duplex, identity: string, signal: AbortSignal): Promise<TLSSocket> {
  const options = tlsOptions(identity);
  if (!contexts.has(identity)) contexts.set(identity, createSecureContext(options));
  const tls = connectTls({ ...options, secureContext: contexts.get(identity), socket: stream }).on('error', () => {});
  await once(tls, 'secureConnect', { signal });
  return tls;
}

/** The name is looked up afresh and its addresses are raced. An error says which step failed. */
export async function dial(address: Address, options: DialOptions): Promise<{ tls: TLSSocket; tcp: Socket }> {
  const ending = new AbortController();
  const { signal } = ending;
  const abandon = () => ending.abort(options.signal?.reason);
  const expire = () => ending.abort(new Error(`no answer in ${ATTEMPT_MS / 1000} s`));
  const timer = setTimeout(expire, ATTEMPT_MS);
  options.signal?.addEventListener('abort', abandon);
  let step = 'looking up the name';
  let tcp: Socket | undefined;
  try {
    const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
    const found = await Promise.race([options.resolver.resolve(address.host), aborted]);
    timer.refresh();
    step = 'connecting';
    const { letDowns = [] } = options;
    const hosts = interleaved(found).sort((left, right) => letDowns.indexOf(left) - letDowns.indexOf(right));
    tcp = await connectFirst(hosts, address.port, options.localAddress, signal);
    options.onConnected?.(tcp.remoteAddress ?? '');
    step = 'opening the WebSocket';
    const stream = address.url ? await openTunnel(tcp, address, options.authorities(), signal) : tcp;
    step = 'the TLS handshake';
    return { tcp, tls: await secure(stream, options.identity, signal) };
  } catch (error) {
    tcp?.destroy();
    throw new Error(`${step} failed (${causeOf(signal.aborted ? signal.reason : error)})`);
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener('abort', abandon);
  }
}
