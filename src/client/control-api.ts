// What a master offers to commands and programs on its own host.
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Config } from '../config/load.ts';
import { answerSchema, bytesUpTo, jidSchema, OPEN_STATUSES, progressSchema, shortText } from '../link/job.ts';
import { MAX_JOB_BYTES, MAX_MESSAGE_BYTES } from '../link/limits.ts';
import type { Api, ParamsOf, Requester } from '../link/peer.ts';
import { joinApi } from './join-api.ts';

export const controlSocket = ({ folders }: Config) => join(folders.run, 'socket');

/** The sockets of the host's other users, who cannot enter the master's own folder. */
export const usersFolder = ({ folders }: Config) => `${folders.run}-users`;
export const userSocket = (config: Config, uid: number) => join(usersFolder(config), String(uid));
export const loginSocket = (config: Config) => join(usersFolder(config), 'login');

export const MAX_TTL_MS = 366 * 86_400_000;

const data = bytesUpTo(MAX_MESSAGE_BYTES);
const duration = z.int().check(z.nonnegative(), z.lte(MAX_TTL_MS));
const positive = z.number().check(z.positive());

/** A number of minions, or a percentage of those targeted. */
const shareSchema = z.object({ size: positive, isPercent: z.boolean() });
export type Share = z.output<typeof shareSchema>;

/** `login` is absent for the master's own user. Whatever any other caller puts here is replaced. */
const askerSchema = z.object({ origin: z.string(), login: z.optional(z.string()) });
export type Asker = z.output<typeof askerSchema>;
const asker = z.optional(askerSchema);

/** A minion that a job is open on, and that is not connected. */
const awaySchema = z.object({
  minion: z.string(),
  status: z.enum([...OPEN_STATUSES, 'expired']),
  /** When it was last seen and why it left. */
  absence: z.string(),
  startBy: z.nullable(z.number()),
});
export type Away = z.output<typeof awaySchema>;

const keySchema = z.object({
  id: z.string(),
  state: z.enum(['accepted', 'pending', 'rejected', 'denied']),
  fingerprint: z.string(),
});
export type KeyName = z.output<typeof keySchema>;

const matchSchema = z.object({
  minions: z.array(z.string()),
  /** Named in a list, but without an accepted key. */
  unknown: z.array(z.string()),
  /** Left out because the target needs grains or pillar that the master does not have for them. */
  undecided: z.array(z.string()),
});
export type Match = z.output<typeof matchSchema>;

export const controlApi = {
  'target.resolve': {
    params: z.object({ tgt: data, tgtType: z.string(), delimiter: z.optional(z.string()) }),
    result: matchSchema,
  },
  'job.submit': {
    params: z.object({
      spec: bytesUpTo(MAX_JOB_BYTES),
      /** Makes a repeated submission the same job. */
      idempotencyKey: shortText(400),
      /** A program chose the key, and is refused if it has used it for another job. */
      isCallersKey: z.optional(z.boolean()),
      delimiter: z.optional(z.string()),
      /** How long each minion has to start the job. */
      ttlMs: duration,
      /** Whether to give that time also to a minion that is long gone. */
      waitForGone: z.boolean(),
      /** The job on a master that makes this one, and with which it is cancelled. */
      parent: z.optional(jidSchema),
      asker,
      subset: z.optional(z.int().check(z.positive())),
      batch: z.optional(
        z.extend(shareSchema, { waitMs: duration, failhard: z.boolean(), maxFailures: z.optional(shareSchema) }),
      ),
      /** Runs as a batch of this size only if the target matches at least `from` minions. */
      safeBatch: z.optional(z.object({ from: positive, size: positive })),
    }),
    /** No job is made if no minion matches. */
    result: z.extend(matchSchema, { jid: z.nullable(jidSchema), away: z.array(awaySchema) }),
  },
  /** Replies when there are answers after the cursor, when the minions that are away change, or after a while. */
  'job.follow': {
    params: z.object({ jid: jidSchema, cursor: z.int(), awayDigest: z.string() }),
    result: z.object({
      answers: z.array(z.object({ minion: z.string(), didReturn: z.boolean(), answer: answerSchema })),
      cursor: z.int(),
      away: z.array(awaySchema),
      awayDigest: z.string(),
      /** Nothing more is worth waiting for. Any minion still in `away` never acknowledged the job. */
      isOver: z.boolean(),
    }),
  },
  /** Stores a job for a master to run: a runner, a wheel function or an orchestration. */
  'run.submit': {
    params: z.object({
      spec: bytesUpTo(MAX_JOB_BYTES),
      idempotencyKey: shortText(400),
      parent: z.optional(jidSchema),
      asker,
    }),
    result: jidSchema,
  },
  /** Where a job stands, for a display: `open` has the first `limit` minions that have not answered. */
  'job.glance': {
    params: z.object({ jid: jidSchema, limit: z.int().check(z.nonnegative()) }),
    result: z.object({
      counts: z.record(z.string(), z.int()),
      open: z.array(z.object({ minion: z.string(), status: z.string(), progress: z.optional(progressSchema) })),
    }),
  },
  /** The store's file, or its URL without the password. The store itself is not asked. */
  'store.label': { params: z.null(), result: z.string() },
  'keys.list': {
    params: z.null(),
    result: z.object({
      master: z.object({ pem: z.string(), fingerprint: z.string() }),
      keys: z.array(z.extend(keySchema, { pem: z.string() })),
    }),
  },
  /** Returns the keys that it changed. */
  'keys.change': {
    params: z.object({ action: z.enum(['accept', 'reject', 'delete']), keys: z.array(keySchema) }),
    result: z.array(keySchema),
  },
  ...joinApi,
  /** Frees the store of the content that a job has carried. */
  'job.dropPayload': { params: jidSchema, result: z.null() },
  'runner.call': {
    params: z.object({
      kind: z.optional(z.enum(['runner', 'wheel'])),
      fun: z.string(),
      arg: data,
      user: z.string(),
      /** Makes whatever a repeated call submits or sends the same job or event. */
      key: z.optional(shortText(350)),
      /** The job on whose behalf it is called. With `isStored`, the call is that job. */
      cause: z.optional(jidSchema),
      isStored: z.optional(z.boolean()),
      asker,
    }),
    /** `jid` is in the tags of the call's events. */
    result: z.object({
      value: data,
      outputter: z.optional(z.string()),
      isFailure: z.boolean(),
      jid: z.optional(jidSchema),
    }),
  },
  /** Without a cursor, replies at once with the present one. */
  'events.read': {
    params: z.object({ cursor: z.nullable(z.int()), tagmatch: z.optional(z.string()), waitMs: z.optional(z.number()) }),
    result: z.object({
      cursor: z.int(),
      events: z.array(z.object({ seq: z.int(), tag: z.string(), data })),
      isAtEnd: z.boolean(),
      /** The number of the oldest event that is still kept. */
      oldest: z.optional(z.int()),
    }),
  },
} satisfies Api;

export type ControlApi = typeof controlApi;
export type Control = Requester<ControlApi>;
export type Submission = ParamsOf<ControlApi, 'job.submit'>;

export const credentialsSchema = z.object({ eauth: z.string(), username: z.string(), password: z.string() });
export type Credentials = z.output<typeof credentialsSchema>;
export type Proof = Credentials | { readonly token: string };
export type OnToken = (token: string, ttlMs: number) => void;

/** The socket that anyone on the host may use, after a login. */
export const loginApi = {
  ...controlApi,
  login: {
    params: z.object({ proof: z.union([credentialsSchema, z.object({ token: z.string() })]), wantsToken: z.boolean() }),
    result: z.nullable(z.object({ token: z.string(), ttlMs: z.number() })),
  },
} satisfies Api;

const MAKES_JOBS: ReadonlySet<string> = new Set(['job.submit', 'run.submit', 'runner.call']);

/** Has every job that is made through it record who asked. */
export function onBehalfOf(control: Control, who: Asker): Control {
  return (method, params) =>
    control(method, MAKES_JOBS.has(method) ? Object.assign({}, params, { asker: who }) : params);
}
