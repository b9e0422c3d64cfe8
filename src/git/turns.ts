// Lets fetches take turns: one at a time for each mirror, across processes, and a few at a time in all.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { BrineError } from '../system/failure.ts';
import { requireProgram } from './program.ts';

/** sshd begins to drop connections when ten are waiting to log in. */
const AT_ONCE = 8;

const lastInLine = new Map<string, Promise<unknown>>();
const waiting: (() => void)[] = [];
let active = 0;

export function inTurn<T>(lockFile: string, work: () => Promise<T>): Promise<T> {
  const begin = () => whenThereIsRoom(() => holding(lockFile, work));
  const mine = (lastInLine.get(lockFile) ?? Promise.resolve()).then(begin, begin);
  lastInLine.set(lockFile, mine);
  return mine;
}

async function whenThereIsRoom<T>(work: () => Promise<T>): Promise<T> {
  if (active >= AT_ONCE) await new Promise<void>((resolve) => waiting.push(resolve));
  else active++;
  try {
    return await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else active--;
  }
}

/** Node has no flock(2). The lock stays with the descriptor after the program has ended, and so dies with this process. */
async function holding<T>(lockFile: string, work: () => Promise<T>): Promise<T> {
  const descriptor = openSync(lockFile, 'a', 0o600);
  try {
    const locker = spawn(requireProgram('flock'), ['-x', '3'], { stdio: ['ignore', 'ignore', 'ignore', descriptor] });
    const [status] = (await once(locker, 'exit')) as [number | null];
    if (status !== 0) throw new BrineError('function.failed', `flock could not lock ${lockFile}`);
    return await work();
  } finally {
    closeSync(descriptor);
  }
}
