// What the daemon offers to its workers and to `brine-call`, on a socket that only its own user can reach.
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Config } from '../config/load.ts';
import { bytesUpTo, jidSchema } from '../link/job.ts';
import { MAX_MESSAGE_BYTES } from '../link/limits.ts';
import { connectLocal } from '../link/local-socket.ts';
import { type Api, Peer } from '../link/peer.ts';
import { jobRequests, masterApi } from '../link/protocol.ts';

const data = bytesUpTo(MAX_MESSAGE_BYTES);

export const daemonApi = {
  ...jobRequests,
  'job.progress': masterApi['job.progress'],
  /** For a worker that cannot write the journal. The reply means that the master has committed the answer. */
  'job.finish': masterApi['job.finish'],
  /** Why the daemon has no connection, for `brine-doctor`. Null if it has one. */
  'link.trouble': { params: z.null(), result: z.nullable(z.object({ why: z.string(), isClone: z.boolean() })) },
  /** Gives an event to the minion's own reactor. */
  'event.fire': { params: z.object({ tag: z.string(), data }), result: z.null() },
  /** Starts an entry of the schedule, and gives the job's id. */
  'schedule.start': { params: z.string(), result: jidSchema },
  /** Compiles pillar again, after collecting grains again if asked, and stores both on the master. */
  'minion.refresh': { params: z.object({ grains: z.boolean() }), result: z.object({ grains: data, pillar: data }) },
} satisfies Api;
export type DaemonApi = typeof daemonApi;

/** All that a worker needs, on its standard input. Pillar thus never touches the disk. */
export const workOrderSchema = z.object({
  jid: jidSchema,
  id: z.string(),
  spec: data,
  /** For a job with checkpoints. With a refusal, it only reports what an earlier process had done. */
  resume: z.optional(z.object({ isResumed: z.boolean(), refusal: z.optional(z.string()) })),
  opts: data,
  grains: data,
  pillar: data,
  folders: z.object({ config: z.string(), data: z.string(), cache: z.string(), run: z.string() }),
});
export type WorkOrder = z.output<typeof workOrderSchema>;

/** How long a job waits for the master or the daemon: as long as the master waits before it calls the job lost. */
export const JOB_PATIENCE_MS = 900_000;

export const daemonSocket = ({ folders }: Config) => join(folders.run, 'socket');

export type DaemonPeer = Peer<Record<never, never>, DaemonApi>;

/** Undefined if the daemon is not running. */
export async function connectToDaemon(config: Config): Promise<DaemonPeer | undefined> {
  const socket = await connectLocal(daemonSocket(config));
  return socket && new Peer(socket, { local: {}, remote: daemonApi, handlers: {} });
}
