// The slow work that a master hands to helper processes, so that it never holds up connections.
import * as z from 'zod/mini';
import { bytesUpTo } from '../link/job.ts';
import { MAX_MESSAGE_BYTES } from '../link/limits.ts';
import type { Api } from '../link/peer.ts';
import { jobRequests, manifestSchema } from '../link/protocol.ts';

const data = bytesUpTo(MAX_MESSAGE_BYTES);
const subject = z.extend(jobRequests['pillar.compile'].params, { id: z.string(), grains: data });
const commits = z.optional(z.array(z.tuple([z.string(), z.string()])));
const backends = z.array(z.enum(['roots', 'gitfs']));
const servedPath = z.object({ saltenv: z.string(), path: z.string(), commits });

export const helperApi = {
  configure: {
    params: z.object({
      opts: data,
      folders: z.object({ config: z.string(), data: z.string(), cache: z.string(), run: z.string() }),
    }),
  },
  'pillar.compile': { params: subject, result: data },
  'pillar.top': { params: subject, result: data },
  'reactor.render': {
    params: z.object({ files: z.array(z.string()), tag: z.string(), data }),
    result: z.object({
      /** `place` is the file, the line and the ID, for errors. */
      reactions: z.array(z.object({ file: z.string(), place: z.string(), fun: z.string(), options: data })),
      errors: z.array(z.object({ file: z.string(), message: z.string() })),
    }),
  },
  'trees.digest': { params: z.null(), result: z.record(z.string(), z.string()) },
  'files.environments': { params: backends, result: z.array(z.string()) },
  'files.manifest': {
    params: z.object({ saltenv: z.string(), backends }),
    result: z.extend(manifestSchema, { commits }),
  },
  'files.hash': { params: servedPath, result: jobRequests['files.hash'].result },
  /** Where a file of gitfs lies unpacked. */
  'files.unpack': { params: servedPath, result: z.nullable(z.object({ path: z.string(), size: z.int() })) },
} satisfies Api;

export type HelperApi = typeof helperApi;

/** The descriptor of the helper's socket to its master. */
export const HELPER_DESCRIPTOR = 3;
