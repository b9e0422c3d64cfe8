// Between a master and the process that runs one of its own jobs.
import * as z from 'zod/mini';
import { controlApi } from '../../client/control-api.ts';
import { answerSchema, bytesUpTo, jidSchema, progressSchema } from '../../link/job.ts';
import { MAX_MESSAGE_BYTES } from '../../link/limits.ts';
import type { Api } from '../../link/peer.ts';
import { helperApi } from '../helper-api.ts';

const data = bytesUpTo(MAX_MESSAGE_BYTES);

export const runProcessApi = {
  run: {
    params: z.extend(helperApi.configure.params, { jid: jidSchema, spec: data, isResumed: z.boolean() }),
    result: answerSchema,
  },
} satisfies Api;

export const runMasterApi = {
  ...controlApi,
  'checkpoint.read': { params: z.int(), result: z.nullable(data) },
  'checkpoint.save': { params: z.object({ seq: z.int(), notes: data }), result: z.null() },
  'run.progress': { params: progressSchema },
} satisfies Api;

export type RunProcessApi = typeof runProcessApi;
export type RunMasterApi = typeof runMasterApi;

/** The functions that get a process of their own, since they render templates and run states. */
export function needsProcess(fun: string): boolean {
  return /^(runner\.(state\.(orch\w*|sls|single|high)|salt\.cmd|http\.query|saltutil\.sync_\w+)|caller\..*)$/.test(fun);
}

/** Those of them that go on from their checkpoints when their master has died. */
export function isOrchestration(fun: string): boolean {
  return needsProcess(fun) && fun.startsWith('runner.state.');
}
