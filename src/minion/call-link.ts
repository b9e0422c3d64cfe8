// The connection of a `brine-call` that has a master. It shares the daemon's key and supersedes nothing.
import type { Config } from '../config/load.ts';
import { encodeSpec, type JobSpec } from '../link/job.ts';
import type { Execution } from '../runtime/execute.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { answerOf } from '../runtime/answer.ts';
import { loadOrCreateIdentity } from './keys.ts';
import { MasterLink } from './master-link.ts';
import { sourcesThrough } from './remote-sources.ts';
import type { Sources } from './sources.ts';

export interface CallLink {
  readonly sources: Sources;
  record(jid: string, spec: JobSpec, execution: Execution): Promise<void>;
  close(): void;
}

const RECORD_PATIENCE_MS = 5000;

export async function openCallLink(config: Config, log: Logger, id: string, patienceMs: number): Promise<CallLink> {
  const link = new MasterLink({ config, log, id, identity: await loadOrCreateIdentity(config), role: 'call' });
  void link.run();
  return {
    sources: sourcesThrough(link.requester(patienceMs), config, log),
    async record(jid, spec, execution) {
      try {
        await link.requester(RECORD_PATIENCE_MS)('job.record', {
          key: jid,
          spec: encodeSpec(spec),
          answer: answerOf(execution),
        });
      } catch (error) {
        log.warning(`The job ran, but the master has no record of it: ${messageOf(error)}`);
      }
    },
    close: () => link.stop('the call is over'),
  };
}

/** On a connection of its own: one that is already open says nothing of whether the next can be made. */
export async function reachMaster(config: Config, log: Logger, id: string, patienceMs: number): Promise<boolean> {
  const link = new MasterLink({ config, log, id, identity: await loadOrCreateIdentity(config), role: 'call' });
  link.setHasWork(true);
  void link.run();
  try {
    await link.requester(patienceMs)('master.opts', null);
    return true;
  } catch (error) {
    log.warning(`No master answered: ${messageOf(error)}`);
    return false;
  } finally {
    link.stop('it only checked that the master can be reached');
  }
}
