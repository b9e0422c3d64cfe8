// Turns a web hook into an event.
import type { FastifyRequest } from 'fastify';
import { InvalidField } from '../../client/job-request.ts';
import { Dict, dict } from '../../lang/values.ts';
import { encodeWithin } from '../../link/codec.ts';
import { MAX_EVENT_BYTES } from '../../link/limits.ts';
import type { Permissions } from '../../master/access/permissions.ts';
import { appendEvent } from '../../store/events.ts';
import { bytesOf, readBody } from '../bodies.ts';
import type { Entrance } from '../entrance.ts';

/** The event holds the body twice: as it came, for checking a signature, and as data. */
const MAX_HOOK_BYTES = 4 * MAX_EVENT_BYTES;

/** Without `permissions`, the hook is open to anyone. */
export async function fireHook(
  entrance: Entrance,
  request: FastifyRequest,
  path: string,
  permissions: Permissions | undefined,
): Promise<void> {
  if (permissions && !permissions.sendsHooks) throw permissions.refusal("send hooks, which needs '@hook'");
  if (/\p{C}/u.test(path) || path.length > 900)
    throw new InvalidField('path', 'it is too long, or holds a control character');
  // Whoever reads events must not learn the sender's token. An open hook's own secret is left for the reactor to check.
  const isOurs = (name: string) =>
    name === 'cookie' || name === 'x-auth-token' || (name === 'authorization' && permissions !== undefined);
  const headers = Object.entries(request.headers).flatMap(([name, value]): [string, string][] =>
    isOurs(name) ? [] : [[name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()), String(value)]],
  );
  const data = await entrance.metered(request, (isStrangers) => {
    const event = dict({
      post: readBody(request, isStrangers, true) ?? new Dict(),
      body: bytesOf(request).toString(),
      get: new Dict(new URLSearchParams(request.url.split('?')[1])),
      headers: new Dict(headers),
      user: permissions?.user.name ?? null,
    });
    encodeWithin(event, MAX_HOOK_BYTES, 'the event');
    return event;
  });
  const tag = ['salt/netapi/hook', ...path.split('/').filter(Boolean)].join('/');
  await entrance.services.store.write((transaction) => appendEvent(transaction, tag, data));
}
