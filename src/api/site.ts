// What the routes of one server share.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Caller } from '../master/access/doorman.ts';
import type { Entrance } from './entrance.ts';
import type { EventStreams } from './event-streams.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Unless a route says otherwise, a request without a valid token never reaches it. */
    entry?: 'open' | 'token in URL';
    /** Salt's clients expect 401 for a call that is not permitted. */
    isSalt?: boolean;
  }
}

export interface Site {
  readonly app: FastifyInstance;
  readonly entrance: Entrance;
  readonly streams: EventStreams;
  /** Throws on an open route. */
  visitOf(request: FastifyRequest): Caller & { readonly token: string };
}
