// Makes a network change, and takes it back unless a master answers over the new network.
import { rmSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../contract/context.ts';
import type { StateContext } from '../../contract/declare.ts';
import { str } from '../../lang/repr.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import { bootIdentity } from '../../system/processes.ts';
import { readSystemFile } from '../../system/read.ts';
import { applyChange, requirePrograms, type Step, takeStep } from './change.ts';
import { PendingChanges } from './pending.ts';

type Surroundings = Pick<Context, 'folders' | 'log' | 'environment'>;

export interface GuardedChange {
  readonly subject: string;
  readonly steps: readonly Step[];
  readonly undo: readonly Step[];
  readonly timeoutSeconds: number;
  /** The network is not expected to work until a later state has run, which then answers for both changes. */
  readonly isPartial?: boolean;
}

/** However late it is, a master gets this long to answer. */
const LEAST_PATIENCE_MS = 2000;
/** Longer than a DHCP client takes to give up. */
const UNDO_STEP_MS = 120_000;
const WAIT_MS = 200;

const verdictFile = (pending: PendingChanges) => join(pending.folder, 'rolled-back');

function authorOf({ job, state }: StateContext): string {
  return JSON.stringify([job.jid, state.id, str(state.low.get('fun') ?? ''), str(state.low.get('name') ?? '')]);
}

/** Waits while another change is being confirmed or undone. Throws if this state's own was undone while its run was dead. */
export async function awaitTurn(context: StateContext): Promise<void> {
  const pending = new PendingChanges(context.folders);
  while (pending.names().length > pending.unattended().length) await sleep(WAIT_MS);
  if (!readSystemFile(verdictFile(pending))?.split('\n').includes(authorOf(context))) return;
  rmSync(verdictFile(pending));
  throw new BrineError(
    'network.rolled_back',
    'the run was interrupted during this change and no master answered, so the previous configuration was restored',
  );
}

export async function changeSafely(context: StateContext, change: GuardedChange): Promise<void> {
  const { subject, steps, undo, timeoutSeconds } = change;
  const { host } = context;
  requirePrograms(steps);
  if (!host.reachMaster || timeoutSeconds === 0) return applyChange(context, steps);
  const [pending, timeoutMs] = [new PendingChanges(context.folders), timeoutSeconds * 1000];
  pending.adopt(pending.unattended());
  try {
    // A state that resumes goes on with the time that its change has left.
    const resumed =
      steps.length > 0
        ? undefined
        : pending
            .own()
            .flatMap((name) => pending.read(name) ?? [])
            .at(-1);
    const began = resumed?.author === authorOf(context) && resumed.boot === bootIdentity() ? resumed.uptime : uptime();
    if (steps.length > 0) {
      const origin = { author: authorOf(context), uptime: began, boot: bootIdentity() };
      pending.add({ format: 1, subject, timeoutSeconds, undo: [...undo], ...origin });
    }
    if (pending.own().length === 0) return;
    let problem = await applyChange(context, steps, timeoutMs).then(() => undefined, messageOf);
    if (problem === undefined) {
      if (change.isPartial) return;
      const isReached = await host.reachMaster(Math.max(LEAST_PATIENCE_MS, timeoutMs - (uptime() - began) * 1000));
      if (isReached) return pending.own().forEach((name) => pending.remove(name));
      problem = `no master answered within ${timeoutSeconds} seconds of the change`;
    }
    throw new BrineError('network.rolled_back', `${problem}\n${await rollBack(context, pending)}`);
  } finally {
    pending.release();
  }
}

/** For the daemon. True if it restored anything. Until it decides, a state may still take the changes over. */
export async function settleUnattended(
  surroundings: Surroundings,
  reachMaster: (patienceMs: number) => Promise<boolean>,
): Promise<boolean> {
  const pending = new PendingChanges(surroundings.folders);
  const names = pending.unattended();
  const changes = names.flatMap((name) => pending.read(name) ?? []);
  const newest = changes.at(-1);
  if (!newest) return false;
  // After a reboot the network gets the whole time to come up.
  const elapsed = newest.boot === bootIdentity() ? uptime() - newest.uptime : 0;
  const isReached = await reachMaster(Math.max(LEAST_PATIENCE_MS, (newest.timeoutSeconds - elapsed) * 1000));
  pending.adopt(names);
  try {
    if (isReached) pending.own().forEach((name) => pending.remove(name));
    if (pending.own().length === 0) return false;
    try {
      writeAtomically(verdictFile(pending), changes.map(({ author }) => author).join('\n'), { durable: true });
    } finally {
      surroundings.log.warning(`No master answered after a network change. ${await rollBack(surroundings, pending)}`);
    }
    return true;
  } finally {
    pending.release();
  }
}

/** Takes every step whatever became of the one before, and says how it went. */
async function rollBack(surroundings: Surroundings, pending: PendingChanges): Promise<string> {
  const [subjects, problems] = [new Set<string>(), new Array<string>()];
  for (const name of pending.own().reverse()) {
    const { subject, undo } = pending.read(name)!;
    for (const step of undo)
      await takeStep(surroundings, step, UNDO_STEP_MS).catch((error) => problems.push(messageOf(error)));
    subjects.add(subject);
    pending.remove(name);
  }
  const restored = `The previous configuration of ${[...subjects].join(' and ')} was restored`;
  return problems.length > 0 ? [`${restored}, with these errors:`, ...problems].join('\n') : `${restored}.`;
}
