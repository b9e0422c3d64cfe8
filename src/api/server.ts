// The HTTP servers of a master: what holds for every route, and which routes there are.
import { readFileSync } from 'node:fs';
import { createServer as createPlainServer, IncomingMessage, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { TooManyAttempts } from '../master/access/attempts.ts';
import type { ServeApi } from '../master/daemon.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { addConsole } from './console.ts';
import { Entrance } from './entrance.ts';
import { EventStreams } from './event-streams.ts';
import { addMetrics } from './metrics.ts';
import { HttpProblem, problemOf } from './problems.ts';
import { addSaltRoutes } from './salt/routes.ts';
import { apiSettings, type ApiSettings } from './settings.ts';
import type { Site } from './site.ts';
import { StrangersBudget } from './strangers.ts';
import { addTypedRoutes } from './v1/index.ts';

/** Node takes every request with `Upgrade` away from the routes, and Java's client offers `h2c` with each. */
class Request extends IncomingMessage {
  get upgrade(): boolean {
    return this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(_: boolean) {}
}

const OPTIONS = {
  IncomingMessage: Request,
  headersTimeout: 20_000,
  requestTimeout: 120_000,
  keepAliveTimeout: 75_000,
  keepAlive: true,
  noDelay: true,
};
const REREAD_CERTIFICATE_MS = 60_000;

function httpServer(
  { section, disable_ssl, ssl_crt, ssl_key, ssl_chain }: ApiSettings,
  log: Logger,
  handler: RequestListener,
): Server {
  if (disable_ssl || ssl_crt === null) return createPlainServer(OPTIONS, handler);
  const read = (file: string | null) => (file === null ? '' : readFileSync(file, 'utf8'));
  const identity = () => ({ cert: `${read(ssl_crt)}\n${read(ssl_chain)}`, key: read(ssl_key ?? ssl_crt) });
  try {
    let current = identity();
    const server = createSecureServer({ ...OPTIONS, ...current, handshakeTimeout: OPTIONS.headersTimeout }, handler);
    const renew = () => {
      try {
        const fresh = identity();
        if (fresh.cert !== current.cert) server.setSecureContext((current = fresh));
      } catch (error) {
        log.warning(`The API keeps its old certificate: ${messageOf(error)}`);
      }
    };
    setInterval(renew, REREAD_CERTIFICATE_MS).unref();
    return server;
  } catch (error) {
    throw new BrineError(
      'config.invalid',
      `in ${section}: the certificate or its key cannot be used: ${messageOf(error)}`,
    );
  }
}

/** Returns whether that was all of the request. Only a site that is named may send the cookie along. */
function answerCors(
  { cors_origin: allowed }: ApiSettings,
  { headers, method }: FastifyRequest,
  reply: FastifyReply,
): boolean {
  const { origin = '' } = headers;
  const isNamed = allowed.includes(origin);
  if (!isNamed && !allowed.includes('*')) return false;
  reply.raw.setHeader('access-control-allow-origin', isNamed ? origin : '*').setHeader('vary', 'origin');
  reply.raw.setHeader('access-control-expose-headers', 'x-auth-token');
  if (isNamed) reply.raw.setHeader('access-control-allow-credentials', 'true');
  if (method !== 'OPTIONS') return false;
  reply.header(
    'access-control-allow-headers',
    'authorization, content-type, idempotency-key, last-event-id, x-auth-token, x-requested-with',
  );
  return true;
}

function guardRoutes(app: FastifyInstance, entrance: Entrance): Site['visitOf'] {
  const visits = new WeakMap<FastifyRequest, ReturnType<Site['visitOf']>>();
  app.addHook('onRequest', async (request, reply) => {
    reply.raw.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    entrance.requireAuthorizedAddress(request.raw);
    if (answerCors(entrance.settings, request, reply)) return reply.code(204).send();
    if (request.is404) throw new HttpProblem(404, `there is no ${request.method} at this path`);
    const { entry } = request.routeOptions.config;
    if (entry === 'open') return;
    const query = new URLSearchParams(entry === 'token in URL' ? request.url.split('?')[1] : '');
    const token = entrance.tokenOf(request.raw, query.get('token') ?? query.get('salt_token') ?? undefined);
    visits.set(request, { ...(await entrance.byToken(request.raw, token)), token });
  });
  return (request) => {
    const visit = visits.get(request);
    if (visit) return visit;
    throw new BrineError('login.failed', 'log in first');
  };
}

function sendProblem(entrance: Entrance, error: unknown, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { log } = entrance.services;
  const { status, error: body } = problemOf(error);
  // The route's pattern, since the URL may hold a token.
  const route = `${request.method} ${request.routeOptions.url}`;
  if (body.code === 'internal') log.error(`${route} failed: ${error instanceof Error ? error.stack : ''}`);
  if (status === 403) log.warning(`${route} from ${entrance.addressOf(request.raw)} was refused: ${body.message}`);
  if (error instanceof TooManyAttempts) reply.header('retry-after', error.retryAfterSeconds);
  const shown = status === 403 && request.routeOptions.config?.isSalt && !(error instanceof HttpProblem) ? 401 : status;
  if (shown === 401) reply.header('www-authenticate', 'Bearer');
  return reply
    .code(shown)
    .type('application/json')
    .send(JSON.stringify({ status: shown, error: body }));
}

async function serve(entrance: Entrance, unreadiness: () => string | undefined): Promise<() => void> {
  const {
    settings,
    services: { log },
  } = entrance;
  const unused = () => () => {
    throw new Error('routes check their own fields');
  };
  const root = Fastify({
    serverFactory: (handler) => httpServer(settings, log, handler),
    bodyLimit: Math.max(1, Math.floor(settings.max_request_body_size) || 2 ** 28),
    exposeHeadRoutes: false,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    frameworkErrors: (error, request, reply) => sendProblem(entrance, error, request, reply),
    // Without these, two schema compilers would be loaded for nothing.
    schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
  });
  root.removeAllContentTypeParsers();
  root.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  root.setErrorHandler((error, request, reply) => sendProblem(entrance, error, request, reply));
  const [visitOf, streams] = [guardRoutes(root, entrance), new EventStreams(entrance)];
  root.addHook('onRoute', ({ method, url, config }) => log.debug(`API route: ${method} ${url} ${config?.entry ?? ''}`));
  const prefix = `/${settings.root_prefix}`.replace(/\/+/g, '/').replace(/\/$/, '');
  const addRoutes = async (app: FastifyInstance) => {
    const open = { config: { entry: 'open' } } as const;
    app.get('/healthz', open, () => 'ok\n');
    app.get('/readyz', open, (_, reply) => reply.code(unreadiness() ? 503 : 200).send(`${unreadiness() ?? 'ready'}\n`));
    for (const add of [addSaltRoutes, addTypedRoutes, addMetrics, addConsole]) add({ app, entrance, streams, visitOf });
  };
  await root.register(addRoutes, { prefix });
  root.server.on('upgrade', (request, socket, head) => {
    const path = request.url?.startsWith(prefix) ? request.url.slice(prefix.length) : '';
    void streams.sendOverWebSocket(request, socket, head, path);
  });

  const [host, port] = [settings.address ?? settings.host, settings.port];
  await root.listen({ host, port }).catch((error: unknown) => {
    throw new BrineError('config.invalid', `cannot listen for the API of ${settings.section}: ${messageOf(error)}`);
  });
  log.info(`Serving the API on ${host} port ${port}${settings.disable_ssl ? ', without TLS' : ''}`);
  return () => {
    root.server.close().closeAllConnections();
    streams.close();
  };
}

export const serveApi: ServeApi = async (doorman, unreadiness) => {
  const stops: (() => void)[] = [];
  const budget = new StrangersBudget();
  for (const settings of apiSettings(doorman.services.config.opts))
    stops.push(await serve(new Entrance(doorman, settings, budget), unreadiness));
  return () => stops.forEach((stop) => stop());
};
