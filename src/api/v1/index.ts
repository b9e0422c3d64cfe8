// Serves /api/v1.
import * as z from 'zod/mini';
import { controlApi } from '../../client/control-api.ts';
import { checkFields, InvalidField } from '../../client/job-request.ts';
import { CONTROL_TYPE } from '../../client/over-http.ts';
import { toValue } from '../../client/plain-data.ts';
import { decodeMessage, encodeMessage } from '../../link/codec.ts';
import { MAX_JOB_BYTES } from '../../link/limits.ts';
import { bytesOf, fieldsOf, readBody, sendValue } from '../bodies.ts';
import type { Site } from '../site.ts';
import { answerRoutes } from './answers.ts';
import { eventRoutes } from './events.ts';
import { fleetRoutes } from './fleet.ts';
import { functionRoutes } from './functions.ts';
import { jobViewRoutes } from './job-views.ts';
import { jobRoutes } from './jobs.ts';
import { keyRoutes } from './keys.ts';
import { minionRoutes } from './minions.ts';
import { reportRoutes } from './reports.ts';
import type { Route } from './route.ts';
import { sessionRoutes } from './sessions.ts';

const BASE = '/api/v1';
const ROUTES = {
  ...sessionRoutes,
  ...jobRoutes,
  ...answerRoutes,
  ...jobViewRoutes,
  ...reportRoutes,
  ...minionRoutes,
  ...fleetRoutes,
  ...functionRoutes,
  ...keyRoutes,
  ...eventRoutes,
};
export type Routes = typeof ROUTES;

/** What the library and the commands speak: the same calls as on the local socket. */
function addControl({ app, visitOf }: Site): void {
  for (const [method, { params }] of Object.entries(controlApi)) {
    app.post(`${BASE}/control/${method}`, { bodyLimit: MAX_JOB_BYTES + 65_536 }, async (request, reply) => {
      let given: unknown;
      try {
        given = decodeMessage(bytesOf(request));
      } catch {
        throw new InvalidField('body', 'it is not MessagePack');
      }
      const result = await visitOf(request).control(
        method as keyof typeof controlApi,
        checkFields(params, given) as never,
      );
      return reply.type(CONTROL_TYPE).send(encodeMessage(result ?? null));
    });
  }
}

export function addTypedRoutes(site: Site): void {
  const {
    app,
    visitOf,
    entrance: { services },
  } = site;
  const routes: Readonly<Record<string, Route>> = ROUTES;
  for (const route of Object.values(routes)) {
    app.route({
      method: route.method,
      url: BASE + route.path,
      config: route.isOpen ? { entry: 'open' } : {},
      async handler(request, reply) {
        const input = checkFields(route.input ?? z.strictObject({}), Object.assign({}, request.query, request.params));
        const body =
          route.body &&
          checkFields(
            route.body,
            await site.entrance.metered(request, (isStrangers) => fieldsOf(readBody(request, isStrangers))),
          );
        const call = {
          site,
          services,
          input,
          body,
          request,
          reply,
          get caller() {
            return visitOf(request);
          },
        };
        const result = await route.answer(call);
        return route.mediaType ? reply : sendValue(reply.code(route.status ?? 200), toValue(result));
      },
    });
  }
  app.get(`${BASE}/openapi.json`, async (_, reply) => {
    const { openApiDocument } = await import('./openapi.ts');
    return reply.type('application/json').send(JSON.stringify(openApiDocument(routes, app.prefix + BASE)));
  });
  addControl(site);
}
