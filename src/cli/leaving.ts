// Ends a command that waits for a job, when it is told to stop. The job carries on.
import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT } from './command.ts';
import { howToFollow } from './job-report.ts';
import { warn } from './streams.ts';

/** Nobody is there to send a second SIGTERM. */
const LAST_WAIT_MS = 2000;

/**
 * Whether there is a job is only known once the master has replied; a second Ctrl-C ends that wait too.
 * It exits with a status and does not die of the signal, since Foreman's proxy waits for ever for a status.
 */
export function leaveOnSignal(job: Promise<string | null>, configDir: string | undefined): void {
  const known = job.catch(() => null);
  const leave = (jid: string | null, status: number) => {
    if (jid) warn(`\n${howToFollow(jid, configDir)}`);
    process.exit(status);
  };
  process.once('SIGINT', async () => leave(await known, EXIT.interrupted));
  process.once('SIGTERM', async () => leave(await Promise.race([known, sleep(LAST_WAIT_MS, null)]), EXIT.terminated));
}
