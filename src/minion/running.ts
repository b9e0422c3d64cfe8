// The jobs that are running on this minion, read from the journal so that any process can see and stop them.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { type Dict, dict } from '../lang/values.ts';
import { decodeSpec } from '../link/job.ts';
import { JID_PATTERN } from '../system/jid.ts';
import { isAlive, type ProcessIdentity, signalTree, type Tree } from '../system/processes.ts';
import { Journal, type JournalEntry } from './journal.ts';

const ENDING_SIGNALS: readonly NodeJS.Signals[] = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT'];

export const daemonPidFile = ({ folders }: Config) => join(folders.run, 'pid');

export function daemonPid(config: Config): number {
  return existsSync(daemonPidFile(config)) ? Number(readFileSync(daemonPidFile(config), 'utf8')) : 0;
}

function liveEntry(journal: Journal, jid: string): JournalEntry | undefined {
  const entry = JID_PATTERN.test(jid) ? journal.entry(jid) : undefined;
  if (!entry || journal.answerBytes(jid) !== undefined) return undefined;
  // Between two of its processes, a job that can resume is still running.
  return isAlive(entry.worker) || journal.resumableSince(jid) !== undefined ? entry : undefined;
}

export function runningJobs({ folders }: Config, id: string, exceptJid: string): Dict[] {
  const journal = new Journal(folders.data);
  return journal.openJids().flatMap((jid) => {
    const entry = jid === exceptJid ? undefined : liveEntry(journal, jid);
    if (!entry) return [];
    const { fun, arg, tgt, tgtType, user, metadata, schedule } = decodeSpec(entry.spec);
    return dict({
      jid,
      id,
      fun,
      arg,
      tgt,
      tgt_type: tgtType,
      user,
      ret: '',
      schedule,
      pid: entry.worker.pid,
      metadata: metadata ?? undefined,
    });
  });
}

/** Several minions can share a host, and with it a job id. */
export function jobMarker({ folders }: Config, jid: string): string {
  return `${jid} ${folders.run}`;
}

/** Everything that a job started, but for the daemon itself, which one of the job's states may have restarted. */
export function jobTree(config: Config, jid: string, worker: ProcessIdentity | undefined): Tree {
  return {
    root: worker && isAlive(worker) ? worker.pid : undefined,
    marker: jobMarker(config, jid),
    spare: [daemonPid(config)],
  };
}

export function signalJob(config: Config, jid: string, signal: NodeJS.Signals): boolean {
  const journal = new Journal(config.folders.data);
  const entry = liveEntry(journal, jid);
  if (!entry) return false;
  if (ENDING_SIGNALS.includes(signal)) journal.markStopped(jid, 'cancel');
  signalTree(jobTree(config, jid, entry.worker), signal);
  return true;
}
