// Gives a worker its job's checkpoints, and keeps in them what the job has seen of the file server.
import type { Config } from '../config/load.ts';
import type { Checkpoints } from '../contract/checkpoints.ts';
import { asList } from '../lang/values.ts';
import { decodeMessage, encodeMessage } from '../link/codec.ts';
import type { ParamsOf, Requester } from '../link/peer.ts';
import { type JobRequests, manifestSchema } from '../link/protocol.ts';
import type { Logger } from '../system/log.ts';
import { finishOff, JOB_MARKER, markerAfter, processIdentity, signalTree } from '../system/processes.ts';
import { Journal } from './journal.ts';
import { RunLog } from './run-log.ts';
import { daemonPid, jobMarker, jobTree } from './running.ts';

interface ResumableJob {
  readonly jid: string;
  readonly isResumed: boolean;
  readonly refusal?: string | undefined;
  /** The job's own. Its marker follows the checkpoints, which tells the processes of one state from another's. */
  readonly environment: Record<string, string | undefined>;
}

export function checkpointsFor(
  config: Config,
  log: Logger,
  { jid, isResumed, refusal, environment }: ResumableJob,
): Checkpoints {
  return new RunLog(new Journal(config.folders.data).runLogFile(jid), {
    log,
    isResumed,
    refusal,
    daemon: () => processIdentity(daemonPid(config))?.birth ?? '',
    onCommit: (count) => (environment[JOB_MARKER] = markerAfter(jobMarker(config, jid), count)),
    async endProcessesSince(since) {
      const tree = () => ({ ...jobTree(config, jid, undefined), since });
      if (signalTree(tree(), 'SIGTERM') > 0) await finishOff(tree);
    },
  });
}

/** A run that resumes works from the manifests that it began with. */
export function keepingManifests(request: Requester<JobRequests>, checkpoints: Checkpoints): Requester<JobRequests> {
  const manifest = async (params: ParamsOf<JobRequests, 'files.manifest'>) => {
    const notes = checkpoints.earlier('manifest').map(asList);
    const kept = notes.find(([saltenv]) => saltenv === params.saltenv)?.[1];
    if (kept instanceof Uint8Array) return manifestSchema.parse(decodeMessage(kept));
    const fresh = await request('files.manifest', params);
    checkpoints.note('manifest', () => [params.saltenv, encodeMessage(fresh)]);
    return fresh;
  };
  return ((method: keyof JobRequests, params: never) =>
    method === 'files.manifest' ? manifest(params) : request(method, params)) as Requester<JobRequests>;
}
