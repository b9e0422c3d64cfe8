// The messages between a minion and a master. None names its sender: that comes from the key.
import * as z from 'zod/mini';
import { answerSchema, bytesUpTo, jidSchema, MASTER_ID, progressSchema, shortText } from './job.ts';
import {
  FILE_CHUNK_BYTES,
  FILES_AT_ONCE,
  MAX_EVENT_BYTES,
  MAX_GRAINS_BYTES,
  MAX_JOB_BYTES,
  MAX_MINE_BYTES,
  MAX_RESULT_BYTES,
  SMALL_FILE_BYTES,
} from './limits.ts';
import type { Api } from './peer.ts';
import { syndicRequests, upperRequests } from './syndic.ts';

/** Raise it for a change that an older minion could misread, and keep serving those from `OLDEST_PROTOCOL` on. */
export const PROTOCOL = 1;
export const OLDEST_PROTOCOL = 1;

/** Why an id cannot be used, if it cannot. Ids end up in paths, event tags, target lists and terminals. */
export function idProblem(id: string): string | undefined {
  if (id === '' || Buffer.byteLength(id) > 255) return 'it must be 1 to 255 bytes long';
  if (id === MASTER_ID) return 'it stands for the master';
  if (/[/\\,\p{C}]/u.test(id)) return 'it must not hold a slash, a comma or a control character';
  if (/^[.\-\s]|\s$|\.\./.test(id))
    return "it must not start with a dot, a dash or a space, end with a space, or hold '..'";
  return undefined;
}

const nothing = z.null();
const data = bytesUpTo(MAX_RESULT_BYTES);
const environment = shortText(255);
const servedPath = z.object({ saltenv: environment, path: shortText(4096), revision: z.optional(shortText(65_536)) });
const SHA256 = /^[0-9a-f]{64}$/;
const sha256 = z.string().check(z.regex(SHA256));
const environments = { saltenv: z.optional(environment), pillarenv: z.optional(environment) };

/** A large file has no hash here: it is worked out when someone asks. */
type ListedFile = [path: string, size: number, mode: number, hash: string | null];

/** Written out, since every run checks every file's entry in three processes, and a schema is far slower. */
function isListedFile(entry: unknown): boolean {
  if (!Array.isArray(entry) || entry.length !== 4) return false;
  const hash: unknown = entry[3];
  const hasNumbers = Number.isSafeInteger(entry[1]) && Number.isSafeInteger(entry[2]);
  return (
    typeof entry[0] === 'string' && hasNumbers && (hash === null || (typeof hash === 'string' && SHA256.test(hash)))
  );
}

export const manifestSchema = z.object({
  files: z.custom<ListedFile[]>((files) => Array.isArray(files) && files.every(isListedFile)),
  directories: z.array(z.string()),
  emptyDirectories: z.array(z.string()),
  symlinks: z.array(z.tuple([z.string(), z.string()])),
  /** Stands for the git commits that were listed. A request that repeats it is served from those, by any master. */
  revision: z.optional(z.string()),
  warnings: z.optional(z.array(z.string())),
});
export type Manifest = z.output<typeof manifestSchema>;

export const minionEventSchema = z.object({
  /** Makes a repeated event the same event. */
  id: shortText(64),
  tag: shortText(1000),
  data: bytesUpTo(MAX_EVENT_BYTES),
  /** The job that raised it. */
  jid: z.optional(jidSchema),
});
export type MinionEvent = z.output<typeof minionEventSchema>;

const mineName = shortText(255);
const target = { tgt: bytesUpTo(MAX_EVENT_BYTES), tgtType: shortText(64) };
const peerCall = { key: shortText(64), fun: shortText(255), arg: bytesUpTo(MAX_JOB_BYTES) };

/** What a running job may ask of the master. Each is safe to send again on a new connection. */
export const jobRequests = {
  'master.opts': { params: nothing, result: data },
  'master.tops': { params: nothing, result: z.array(z.object({ saltenv: z.string(), names: z.array(z.string()) })) },
  'pillar.compile': {
    params: z.object({
      grains: bytesUpTo(MAX_GRAINS_BYTES),
      override: z.optional(bytesUpTo(MAX_JOB_BYTES)),
      ...environments,
    }),
    result: data,
  },
  'files.environments': { params: nothing, result: z.array(z.string()) },
  'files.manifest': { params: z.object({ saltenv: environment }), result: manifestSchema },
  'files.hash': { params: servedPath, result: z.nullable(sha256) },
  'files.read': {
    params: z.extend(servedPath, { offset: z.int().check(z.nonnegative()) }),
    /** `version` differs between two chunks if the file changed in between. */
    result: z.nullable(z.object({ data: bytesUpTo(FILE_CHUNK_BYTES), size: z.int(), version: z.string() })),
  },
  /** Null for each that is missing or not small. */
  'files.readMany': {
    params: z.extend(z.omit(servedPath, { path: true }), {
      paths: z.array(shortText(4096)).check(z.maxLength(FILES_AT_ONCE)),
    }),
    result: z.array(z.nullable(bytesUpTo(SMALL_FILE_BYTES))),
  },
  /** False if the earlier parts are missing: they went to another master, or the file is already whole. */
  'files.push': {
    params: z.object({
      transfer: z.string().check(z.regex(/^[0-9a-f-]{36}$/)),
      path: shortText(3072),
      size: z.int().check(z.nonnegative()),
      offset: z.int().check(z.nonnegative()),
      data: bytesUpTo(FILE_CHUNK_BYTES),
      isLast: z.boolean(),
    }),
    result: z.boolean(),
  },
  'event.send': {
    params: minionEventSchema,
    result: nothing,
  },
  /** The result is a dict by name, and then by minion. */
  'mine.get': { params: z.object({ ...target, names: z.array(mineName) }), result: data },
  'mine.change': {
    params: z.object({
      remove: z.union([z.literal('all'), z.array(mineName)]),
      set: z.array(
        z.object({ name: mineName, value: bytesUpTo(MAX_MINE_BYTES), audience: z.nullable(bytesUpTo(65_536)) }),
      ),
    }),
    result: nothing,
  },
  /** The result is a dict of the answers that came in time, by minion. `key` makes a repeated request the same job. */
  'peer.publish': { params: z.object({ ...target, ...peerCall, timeoutMs: z.int().check(z.gte(0)) }), result: data },
  'peer.runner': { params: z.object(peerCall), result: z.object({ value: data, isFailure: z.boolean() }) },
  'key.revoke': { params: nothing, result: z.boolean() },
} satisfies Api;

export const masterApi = {
  ...jobRequests,
  ...syndicRequests,
  hello: {
    params: z.object({
      protocol: z.int(),
      version: shortText(64),
      /** The id that the key claims. It counts only once that key is accepted for it. */
      id: shortText(1024),
      /** A daemon or a syndic receives jobs, and supersedes an earlier connection in the same role. */
      role: z.enum(['minion', 'call', 'syndic']),
      /** Of a syndic: that of its key as a master, by which loops are found. */
      masterFingerprint: z.optional(shortText(100)),
      journal: shortText(64),
      /** New each time that the process starts. */
      instance: shortText(64),
      /** Counts this process's connections, so that a greeting which was held up cannot displace a later one. */
      attempt: z.int(),
      /** This process has been accepted before. */
      isReturning: z.boolean(),
      /** Of a join token. It is shown only to the master that the token names. */
      joinSecret: z.optional(shortText(64)),
      /** Those of `autosign_grains`, as text. */
      grains: z.optional(z.record(z.string(), z.string())),
    }),
    result: z.object({
      refusal: z.optional(z.string()),
      /** The refusal is about this master's own state: another, or the same one soon, may well accept. */
      isTemporary: z.optional(z.boolean()),
      /** Another machine is connected with the same id and key. */
      isClone: z.optional(z.boolean()),
      now: z.number(),
      hasData: z.boolean(),
    }),
  },
  /** Stores the grains and compiles and stores the pillar. A minion with its own roots sends its pillar along. */
  'minion.sync': {
    params: z.object({ grains: bytesUpTo(MAX_GRAINS_BYTES), pillar: z.optional(data), ...environments }),
    result: data,
  },
  /** Names every job that the minion holds, running or finished. Deliveries begin after it. */
  'jobs.reconcile': {
    params: z.object({ held: z.array(jidSchema), startGrains: z.optional(bytesUpTo(MAX_EVENT_BYTES)) }),
    result: nothing,
  },
  'job.started': { params: z.object({ jid: jidSchema, pid: z.optional(z.int32()) }) },
  'job.progress': { params: z.object({ jid: jidSchema, progress: progressSchema }) },
  /** The reply means that the master has room for an answer of this size, one of more than a frame. */
  'job.turn': { params: z.object({ bytes: z.int().check(z.nonnegative()) }), result: nothing },
  /** The reply means that the answer is committed. */
  'job.finish': { params: z.object({ jid: jidSchema, answer: answerSchema }), result: nothing },
  /** Stores a job that the minion began itself. It keeps `key` as its id, if that is free. */
  'job.record': {
    params: z.object({ key: shortText(64), spec: bytesUpTo(MAX_JOB_BYTES), answer: answerSchema }),
    result: nothing,
  },
} satisfies Api;

export const minionApi = {
  ...upperRequests,
  'job.start': {
    params: z.object({ jid: jidSchema, spec: bytesUpTo(MAX_JOB_BYTES), startBy: z.number(), now: z.number() }),
  },
  /** The minion answers as usual: `cancelled`, or `expired` if it had not started the job. */
  'job.cancel': { params: z.object({ jid: jidSchema, startBy: z.number() }) },
} satisfies Api;

export type JobRequests = typeof jobRequests;
export type MasterApi = typeof masterApi;
export type MinionApi = typeof minionApi;
