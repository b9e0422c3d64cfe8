// Requests to /api/v1, and what they tell of the master and the session.
import { followClock } from './clock.ts';
import { API } from './place.ts';
import { Shared } from './shared.ts';
import type { Body, Input, Reply, RouteName, Session } from './wire.ts';

const ROUTES = {
  listBackends: 'GET /login',
  logIn: 'POST /login',
  logOut: 'POST /logout',
  getSession: 'GET /session',
  searchFleet: 'GET /fleet',
  listMinions: 'GET /minions',
  getMinion: 'GET /minions/:id',
  getCluster: 'GET /cluster',
  listFunctions: 'GET /functions',
  previewJob: 'POST /preview',
  submitJob: 'POST /jobs',
  listJobs: 'GET /jobs',
  getJob: 'GET /jobs/:jid',
  getJobCommand: 'GET /jobs/:jid/command',
  getJobStatuses: 'GET /jobs/:jid/statuses',
  getJobDigest: 'GET /jobs/:jid/digest',
  listJobMinions: 'GET /jobs/:jid/minions',
  listGists: 'GET /jobs/:jid/gists',
  getReport: 'GET /jobs/:jid/minions/:minion/report',
  downloadResult: 'GET /jobs/:jid/minions/:minion/download',
  cancelJob: 'POST /jobs/:jid/cancel',
  retryJob: 'POST /jobs/:jid/retry',
  listKeys: 'GET /keys',
  countKeys: 'GET /keys/counts',
  changeKey: 'POST /keys/:id/:action',
  streamEvents: 'GET /events',
} satisfies Partial<Record<RouteName, string>>;
type Name = keyof typeof ROUTES;

const PATIENCE_MS = 30_000;
/** Keeps a URL within what servers and proxies take. */
const MAX_IDS_LENGTH = 6000;

/** Why the master cannot be used. Undefined while it can. */
export const outage = new Shared<string | undefined>(undefined);
/** Undefined until the master has said, and `ended` once it no longer takes a session that it took. */
export const session = new Shared<Session | 'none' | 'ended' | undefined>(undefined);

export class ApiError extends Error {
  /** `status` is 0 where no reply came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** The same request may work later. */
  get isPassing(): boolean {
    return this.status === 0 || this.status >= 502;
  }
}

export function urlOf<Route extends Name>(name: Route, input: Input<Route> = {}): string {
  const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined && value !== ''));
  const path = ROUTES[name].replace(/^\w+ /, '').replace(/:(\w+)/g, (_, field: string) => {
    const value = String(fields.get(field));
    fields.delete(field);
    return encodeURIComponent(value);
  });
  const query = new URLSearchParams(Array.from(fields, ([field, value]) => [field, String(value)])).toString();
  return API + path + (query && `?${query}`);
}

/** An integer that JavaScript would round is kept as its digits. */
export function parseJson(text: string): unknown {
  if (!/[:,[] ?-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value,
  );
}

function problemOf(status: number, text: string): ApiError {
  try {
    return new ApiError(status, (JSON.parse(text) as { error: { message: string } }).error.message);
  } catch {
    return new ApiError(status, `the server in front of the master answered ${status}`);
  }
}

interface Options<Route extends Name> {
  readonly body?: Body<Route>;
  readonly signal?: AbortSignal;
  readonly idempotencyKey?: string;
  readonly patienceMs?: number;
}

export async function api<Route extends Name>(
  name: Route,
  input: Input<Route> = {},
  { body, signal, idempotencyKey, patienceMs = PATIENCE_MS }: Options<Route> = {},
): Promise<Reply<Route>> {
  const asked = session.value;
  let problem: ApiError;
  try {
    const response = await fetch(urlOf(name, input), {
      method: ROUTES[name].split(' ')[0]!,
      headers: {
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
      },
      body: body === undefined ? null : JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(patienceMs), ...(signal ? [signal] : [])]),
    });
    followClock(response.headers.get('date'));
    const text = await response.text();
    if (response.ok) {
      const reply = parseJson(text) as Reply<Route>;
      outage.set(undefined);
      return reply;
    }
    problem = problemOf(response.status, text);
  } catch (error) {
    if (signal?.aborted) throw error;
    problem = new ApiError(0, 'the master does not answer');
  }
  // A login backend that is away says nothing about the master.
  outage.set(problem.isPassing && (name !== 'logIn' || problem.status === 0) ? problem.message : undefined);
  if (problem.status === 401 && session.value === asked && typeof asked !== 'string')
    session.set(asked ? 'ended' : 'none');
  throw problem;
}

/** As values for a route's `ids`. */
export function idLists(ids: readonly string[]): string[] {
  const lists: string[][] = [];
  let length = Infinity;
  for (const id of ids) {
    const own = new URLSearchParams({ id }).toString().length;
    if (length + own > MAX_IDS_LENGTH) [length] = [0, lists.push([])];
    lists.at(-1)!.push(id);
    length += own;
  }
  return lists.map((list) => list.join(','));
}

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
export const freshKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');
