import * as z from 'zod/mini';
import { about } from '../../client/job-request.ts';
import { defineRoute, text } from './route.ts';

export const eventRoutes = {
  streamEvents: defineRoute({
    method: 'GET',
    path: '/events',
    summary:
      'The events that the user may read, each as `{id, tag, data}`. A `cursor` message only moves the id on, and a `gap` message says that events since it are no longer kept.',
    input: z.strictObject({
      tag: z.optional(about('A glob.', text)),
      cursor: z.optional(about('Starts after this event, and not now. 0 gives all that are kept.', text)),
    }),
    headers: { 'Last-Event-ID': 'The same as `cursor`, which it overrides.' },
    mediaType: 'text/event-stream',
    result: z.void(),
    answer: ({ site, caller: { token }, input: { tag, cursor }, request, reply }) =>
      site.streams.sendAsText(request.raw, { token, cursor, tagmatch: tag }, 'v1', () => reply.hijack().raw),
  }),
};
