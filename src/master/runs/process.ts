// Starts and serves the process of one job on the master.
import { spawn } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import type { Config } from '../../config/load.ts';
import { type Answer, encodeSpec } from '../../link/job.ts';
import { type Handlers, LinkClosed, Peer } from '../../link/peer.ts';
import type { Run } from '../../store/runs.ts';
import { JOB_MARKER, markerAfter, signalTree } from '../../system/processes.ts';
import { HELPER_DESCRIPTOR } from '../helper-api.ts';
import { childSettings } from '../helper-process.ts';
import { type RunMasterApi, runMasterApi, runProcessApi } from './api.ts';

export interface RunProcess {
  /** Undefined if the process ended without one. */
  readonly answer: Promise<Answer | undefined>;
  /** Ends it with the commands that it is running. */
  kill(): void;
}

export const runMarker = ({ folders }: Config, jid: string) => `${jid} ${folders.run}`;

export function startRunProcess(script: URL, config: Config, run: Run, handlers: Handlers<RunMasterApi>): RunProcess {
  const { jid, spec, attempts } = run;
  const child = spawn(process.execPath, [fileURLToPath(script), jid], {
    cwd: '/',
    detached: true,
    env: { ...process.env, BRINE_DATABASE: undefined, [JOB_MARKER]: markerAfter(runMarker(config, jid), 0) },
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  });
  const peer = new Peer(child.stdio[HELPER_DESCRIPTOR] as Duplex, {
    local: runMasterApi,
    remote: runProcessApi,
    handlers,
  });
  child.on('error', (error) => peer.close(error.message));
  const answer = peer
    .request('run', { ...childSettings(config), jid, spec: encodeSpec(spec), isResumed: attempts > 0 })
    .catch((error) => (error instanceof LinkClosed ? undefined : Promise.reject(error)))
    .finally(() => peer.close('the job is over'));
  return {
    answer,
    kill() {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null)
        signalTree(child.pid, 'SIGKILL');
      peer.close('the job was stopped');
    },
  };
}
