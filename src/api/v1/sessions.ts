// Logging in and out.
import * as z from 'zod/mini';
import { credentialsSchema } from '../../client/control-api.ts';
import { about, anyValue } from '../../client/job-request.ts';
import type { Caller } from '../../master/access/doorman.ts';
import { defineRoute, time, timeOf } from './route.ts';

const sessionSchema = z.object({
  user: z.string(),
  eauth: about('`token` for an API token.', z.string()),
  perms: z.array(anyValue),
  may: z.object({ list_keys: z.boolean(), see_cluster: z.boolean() }),
  created_at: z.nullable(time),
  expires_at: z.nullable(time),
});

function sessionOf({ permissions, validity }: Caller): z.output<typeof sessionSchema> {
  const { user } = permissions;
  const may = { list_keys: permissions.readsKeys, see_cluster: permissions.mayOnMaster('runner', 'cluster.status') };
  const times = { created_at: timeOf(validity?.created_at), expires_at: timeOf(validity?.expires_at) };
  return { user: user.name, eauth: user.backend, perms: [...user.items], may, ...times };
}

export const sessionRoutes = {
  listBackends: defineRoute({
    method: 'GET',
    path: '/login',
    summary: 'The backends that a login can name.',
    isOpen: true,
    result: z.object({ backends: z.array(z.string()) }),
    answer: ({ site }) => ({ backends: site.entrance.doorman.backends }),
  }),
  logIn: defineRoute({
    method: 'POST',
    path: '/login',
    summary: 'Begin a session, which is valid on every master. Its token is also set as a cookie.',
    isOpen: true,
    body: credentialsSchema,
    result: z.extend(sessionSchema, { token: z.string() }),
    async answer({ site: { entrance }, body, request, reply }) {
      if (!entrance.settings.cors_origin.includes('*')) entrance.requireOwnSite(request.raw);
      const { token, ...caller } = await entrance.logIn(request.raw, body);
      reply.header('set-cookie', entrance.cookieFor(request.raw, token, caller.validity.expires_at));
      return { ...sessionOf(caller), token };
    },
  }),
  getSession: defineRoute({
    method: 'GET',
    path: '/session',
    summary: "The token's user and permissions.",
    result: sessionSchema,
    answer: ({ caller }) => sessionOf(caller),
  }),
  logOut: defineRoute({
    method: 'POST',
    path: '/logout',
    summary: 'End the session. An API token stays valid.',
    result: z.object({}),
    async answer({ site: { entrance }, caller, request, reply }) {
      await entrance.doorman.logOut(caller.token);
      reply.header('set-cookie', entrance.cookieFor(request.raw, ''));
      return {};
    },
  }),
};
