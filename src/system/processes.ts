// Recognises processes across restarts, and ends whole trees of them. Linux only: it reads /proc.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** The variable that marks a job's processes, so that one which has left its parent and session is still found. */
export const JOB_MARKER = 'BRINE_JOB';

/** Names one process for good: a pid alone is reused. */
export interface ProcessIdentity {
  readonly pid: number;
  /** The boot and the tick at which it started. */
  readonly birth: string;
}

interface ProcessStatus extends ProcessIdentity {
  readonly parent: number;
  readonly session: number;
}

function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    // It has ended, or belongs to another user.
    return undefined;
  }
}

let bootId: string | undefined;

function currentBoot(): string {
  return (bootId ??= readProc('sys/kernel/random/boot_id')?.trim() ?? '');
}

function statusOf(pid: number): ProcessStatus | undefined {
  const stat = readProc(`${pid}/stat`);
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!fields || fields[0] === 'Z' || fields[0] === 'X') return undefined;
  return { pid, birth: `${currentBoot()}/${fields[19]}`, parent: Number(fields[1]), session: Number(fields[3]) };
}

/** Undefined if no such process is running. */
export function processIdentity(pid: number): ProcessIdentity | undefined {
  const status = statusOf(pid);
  return status && { pid, birth: status.birth };
}

export function isAlive({ pid, birth }: ProcessIdentity): boolean {
  return statusOf(pid)?.birth === birth;
}

/** Changes with each boot, also in a container, which shares its host's kernel. */
export function bootIdentity(): string {
  return statusOf(1)?.birth ?? currentBoot();
}

/** The marker for the processes that a job starts after this many checkpoints. */
export function markerAfter(marker: string, checkpoints: number): string {
  return `${marker}#${checkpoints}`;
}

export interface Tree {
  /** With its descendants, and its session if it leads one. */
  readonly root?: number | undefined;
  /** Every process that has this value in `JOB_MARKER` belongs too, with its descendants. */
  readonly marker?: string;
  /** Leaves out marked processes that were started before this many checkpoints. */
  readonly since?: number;
  /** So does every process that has this `NAME=value` in its environment. */
  readonly assignment?: string;
  /** Left out, with whatever belongs only through them. */
  readonly spare?: readonly number[];
}

export function treeMembers({ root, marker, since = 0, assignment, spare = [] }: Tree): number[] {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (statusOf(Number(name)) ?? []) : []));
  const candidates = all.filter(({ pid }) => pid !== process.pid && !spare.includes(pid));
  const isMarked = (pid: number) => {
    if (marker === undefined && assignment === undefined) return false;
    const environment = `\0${readProc(`${pid}/environ`)}`;
    if (assignment !== undefined && environment.includes(`\0${assignment}\0`)) return true;
    const [, after] = environment.split(`\0${JOB_MARKER}=${marker}#`);
    return marker !== undefined && after !== undefined && parseInt(after) >= since;
  };
  const members = new Set(
    candidates.filter(({ pid, session }) => pid === root || session === root || isMarked(pid)).map(({ pid }) => pid),
  );
  for (const member of members) for (const { pid, parent } of candidates) if (parent === member) members.add(pid);
  return [...members];
}

/** Signals a process and everything that it started. Returns how many there were. */
export function signalTree(tree: number | Tree, signal: NodeJS.Signals): number {
  // Freezing first keeps one from forking, or from reacting to the end of another, while the rest are found.
  const frozen = new Set<number>();
  for (let round = 0; round < 100; round++) {
    const found = treeMembers(typeof tree === 'number' ? { root: tree } : tree).filter((pid) => !frozen.has(pid));
    if (found.length === 0) break;
    for (const pid of found) {
      frozen.add(pid);
      send(pid, 'SIGSTOP');
    }
  }
  for (const pid of frozen) send(pid, signal);
  if (signal !== 'SIGSTOP' && signal !== 'SIGTSTP') for (const pid of frozen) send(pid, 'SIGCONT');
  return frozen.size;
}

const GRACE_BEFORE_KILL_MS = 3000;

/** After a tree has been told to end: waits a little for that, and then kills what is left. */
export async function finishOff(tree: () => Tree): Promise<void> {
  const deadline = performance.now() + GRACE_BEFORE_KILL_MS;
  while (treeMembers(tree()).length > 0 && performance.now() < deadline) await sleep(100);
  signalTree(tree(), 'SIGKILL');
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended meanwhile, or is not ours to signal.
  }
}
