// One state run at a time on a minion, across processes. Each run keeps a numbered ticket in a folder, and goes ahead
// when no living process has an earlier one. A ticket counts only while its process lives, so a crash frees it.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../contract/context.ts';
import { BrineError, errorCode } from '../system/failure.ts';
import { isAlive, type ProcessIdentity, processIdentity } from '../system/processes.ts';

export interface Ticket extends ProcessIdentity {
  readonly jid: string;
  readonly fun: string;
  readonly since: string;
}

export interface Turn {
  /** Waits if fewer than this many runs are ahead. 0 never waits. */
  readonly maxQueue: number;
  /** Runs beside the others when it does not wait for them. */
  readonly isConcurrent: boolean;
}

export class StateLockedError extends BrineError {
  constructor(readonly holders: readonly Ticket[]) {
    super('state.locked', holders.map(describeTicket).join('\n'));
  }
}

const POLL_MS = 50;
const HELD = {};

export function describeTicket({ fun, pid, since, jid }: Ticket): string {
  return `The function "${fun}" is running as PID ${pid} and was started at ${since} with jid ${jid}`;
}

type Place = Pick<Context, 'folders'>;

const folderOf = ({ folders }: Place) => join(folders.run, 'state-runs');

/** The tickets of living processes by file name, earliest first. Those of dead ones are removed on the way. */
export function liveTickets(context: Place): Map<string, Ticket> {
  const folder = folderOf(context);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const tickets = new Map<string, Ticket>();
  for (const name of readdirSync(folder)
    .filter((each) => /^\d+-\w+$/.test(each))
    .sort()) {
    const ticket = readTicket(join(folder, name));
    if (ticket && isAlive(ticket)) tickets.set(name, ticket);
    else rmSync(join(folder, name), { force: true });
  }
  return tickets;
}

/** Whether a run is under way, or has begun or ended since then. */
export function hasRunSince(place: Place, ms: number): boolean {
  const changedAt = statSync(folderOf(place), { throwIfNoEntry: false })?.mtimeMs;
  return changedAt !== undefined && (changedAt >= ms || liveTickets(place).size > 0);
}

function readTicket(path: string): Ticket | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8')) as Ticket;
  } catch (error) {
    // A ticket appears whole, so only a power cut can leave a torn one.
    if (error instanceof SyntaxError || errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Returns the ticket's name. The daemon draws one for a run that is about to resume. */
export async function drawTicket(
  context: Place,
  { jid, fun }: Pick<Ticket, 'jid' | 'fun'>,
  owner = processIdentity(process.pid)!,
): Promise<string> {
  const ticket: Ticket = { ...owner, jid, fun, since: new Date().toISOString() };
  const lastName = () => [...liveTickets(context).keys()].at(-1);
  for (;;) {
    const name = `${String(parseInt(lastName() ?? '0') + 1).padStart(12, '0')}-${Math.random().toString(36).slice(2)}`;
    const path = join(folderOf(context), name);
    writeFileSync(`${path}.new`, JSON.stringify(ticket), { mode: 0o600 });
    renameSync(`${path}.new`, path);
    // The owner of a later ticket may have looked before this one was there, and gone ahead.
    if (lastName() === name) return name;
    rmSync(path);
    await sleep(POLL_MS * Math.random());
  }
}

/** Throws `StateLockedError` if it may not wait. A run that one of its own states starts shares the lock. */
export async function withStateLock<T>(
  context: Context,
  { maxQueue, isConcurrent }: Turn,
  work: () => Promise<T>,
): Promise<T> {
  const { job } = context;
  if (job.memory.has(HELD)) return work();
  const [reserved] = [...liveTickets(context)].find(([, { pid, jid }]) => pid === process.pid && jid === job.jid) ?? [];
  const own = reserved ?? (await drawTicket(context, job));
  try {
    const ticketsAhead = () => [...liveTickets(context)].filter(([name]) => name < own).map(([, ticket]) => ticket);
    let ahead = ticketsAhead();
    if (ahead.length < maxQueue || (reserved && !isConcurrent)) {
      for (let reported; ahead.length > 0; ahead = ticketsAhead()) {
        if (ahead[0]!.jid !== reported)
          job.progress({ step: `waiting for the state run ${(reported = ahead[0]!.jid)}`, done: 0, total: 0 });
        await sleep(POLL_MS);
      }
    } else if (ahead.length > 0 && !isConcurrent) throw new StateLockedError(ahead);
    job.memory.set(HELD, true);
    return await work();
  } finally {
    job.memory.delete(HELD);
    rmSync(join(folderOf(context), own), { force: true });
  }
}
