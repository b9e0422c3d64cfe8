// HTTP requests for sources: redirects, credentials in the URL, the host's own certificate authorities, and a proxy.
import { once } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { isIP, type Socket } from 'node:net';
import tls from 'node:tls';
import { str } from '../../lang/repr.ts';
import { asList, type Dict, isTruthy } from '../../lang/values.ts';
import { trustedAuthorities } from '../../system/authorities.ts';
import { BrineError } from '../../system/failure.ts';

export interface Request {
  readonly method: string;
  readonly verifyTls: boolean;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Buffer | undefined;
}

const MAX_REDIRECTS = 10;
const IDLE_TIMEOUT_MS = 60_000;

/** The final response, whatever its status. The caller must read or destroy it. */
export async function openUrl(opts: Dict, address: string, request: Request): Promise<IncomingMessage> {
  let url = new URL(address);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(opts, url, request);
    const { location } = response.headers;
    if (location === undefined || ![301, 302, 303, 307, 308].includes(response.statusCode ?? 0)) return response;
    response.destroy();
    // Credentials are part of the URL, so only a relative redirect keeps them.
    const next = new URL(location, url);
    if (next.origin !== url.origin) {
      const kept = Object.entries(request.headers ?? {}).filter(
        ([name]) => !/^(authorization|cookie|host)$/i.test(name),
      );
      request = { ...request, headers: Object.fromEntries(kept) };
    }
    if (request.method !== 'HEAD' && response.statusCode! < 307)
      request = { ...request, method: 'GET', body: undefined };
    url = next;
  }
  throw new BrineError('source.unreachable', `it redirects more than ${MAX_REDIRECTS} times`);
}

async function send(opts: Dict, url: URL, { method, verifyTls, headers, body }: Request): Promise<IncomingMessage> {
  const isSecure = url.protocol === 'https:';
  const trust = isSecure ? { rejectUnauthorized: verifyTls, ca: trustedAuthorities(opts) } : {};
  const options = { method, headers: { 'user-agent': 'Brine', ...headers }, ...trust };
  const proxy = proxyFor(opts, url);
  if (!proxy) return responseTo((isSecure ? https : http).request(url, { ...options, agent: false }), body);
  if (!isSecure) {
    const auth = url.username ? `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}` : undefined;
    const allHeaders = { ...options.headers, ...proxy.headers, host: url.host };
    return responseTo(
      http.request({
        ...proxy,
        method,
        auth,
        path: url.origin + url.pathname + url.search,
        headers: allHeaders,
        agent: false,
      }),
      body,
    );
  }
  const connect = http.request({
    ...proxy,
    method: 'CONNECT',
    path: `${url.hostname}:${url.port || 443}`,
    agent: false,
  });
  const [answer, socket] = (await once(finish(connect), 'connect')) as [IncomingMessage, Socket];
  if (answer.statusCode !== 200) {
    socket.destroy();
    throw new BrineError('source.unreachable', `the proxy answered ${answer.statusCode}`);
  }
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const createConnection = () => tls.connect({ socket, host, servername: isIP(host) ? undefined : host, ...trust });
  return responseTo(https.request(url, { ...options, defaultPort: 443, createConnection }), body);
}

function finish(request: http.ClientRequest, body?: Buffer): http.ClientRequest {
  const giveUp = () => request.destroy(new Error(`nothing arrived for ${IDLE_TIMEOUT_MS / 1000} seconds`));
  request.on('socket', (socket) => socket.setTimeout(IDLE_TIMEOUT_MS, giveUp));
  // An error after the response has begun also reaches whoever reads the response.
  return request.on('error', () => {}).end(body);
}

async function responseTo(request: http.ClientRequest, body?: Buffer): Promise<IncomingMessage> {
  return ((await once(finish(request, body), 'response')) as [IncomingMessage])[0];
}

function proxyFor(opts: Dict, url: URL): { host: string; port: number; headers: OutgoingHttpHeaders } | undefined {
  const [host, port, user, password] = ['host', 'port', 'username', 'password'].map(
    (key) => opts.get(`proxy_${key}`) ?? null,
  );
  if (!isTruthy(host) || !isTruthy(port) || asList(opts.get('no_proxy')).includes(url.hostname)) return undefined;
  const login = Buffer.from(`${str(user ?? '')}:${str(password ?? '')}`).toString('base64');
  return {
    host: str(host!),
    port: Number(port),
    headers: isTruthy(user) ? { 'proxy-authorization': `Basic ${login}` } : {},
  };
}
