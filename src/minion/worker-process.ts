// Starts and watches the process that runs a job. It has a session of its own, so it outlives the daemon.
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { BrineError } from '../system/failure.ts';
import { isAlive, JOB_MARKER, markerAfter, type ProcessIdentity, processIdentity } from '../system/processes.ts';

export interface Worker {
  readonly identity: ProcessIdentity;
  /** How it ended, in words. */
  readonly ended: Promise<string>;
  /** The worker does nothing until it has read its whole order; without one it just exits. */
  release(order?: Uint8Array): void;
}

const ADOPTED_POLL_MS = 200;

export async function startWorker(script: URL, jid: string, marker: string): Promise<Worker> {
  const child = spawn(process.execPath, [fileURLToPath(script), jid], {
    cwd: '/',
    detached: true,
    env: { ...process.env, [JOB_MARKER]: markerAfter(marker, 0) },
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const ended = new Promise<string>((resolve) => {
    child.once('exit', (status, signal) => resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`));
  });
  await new Promise((resolve, reject) => child.once('spawn', resolve).on('error', reject));
  // If it dies before reading, `ended` tells the story.
  child.stdin.on('error', () => {});
  const identity = processIdentity(child.pid ?? 0);
  if (!identity) throw new BrineError('cmd.not_started', `its process ${await ended}`);
  return { identity, ended, release: (order) => child.stdin.end(order) };
}

/** Waits for a worker that an earlier daemon started. */
export async function adoptWorker(identity: ProcessIdentity | undefined): Promise<string> {
  if (!identity || !isAlive(identity)) return 'died while the minion was down';
  while (isAlive(identity)) await sleep(ADOPTED_POLL_MS);
  return 'died';
}
