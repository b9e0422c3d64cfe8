// The `store` runner: backups. It runs in the command's own process, so that a long one cannot hold up a master.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectToMaster } from '../../client/connection.ts';
import { controlSocket } from '../../client/control-api.ts';
import { p } from '../../contract/params.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { connectLocal } from '../../link/local-socket.ts';
import { backUp, type Counts, holdsData, restore } from '../../store/backup.ts';
import { LEASE_MS, liveMasters } from '../../store/masters.ts';
import { streamAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { OTHER_STORE_ADVICE } from '../services.ts';
import { defineRunner, type RunnerContext } from './declare.ts';

const ASK_MS = 5000;

function requireCommand({ place }: RunnerContext): void {
  if (place === 'daemon') throw new BrineError('unsupported', 'backups are made and restored with brine-run only');
}

/** A master that has its database from the environment would otherwise be "backed up" from an empty SQLite file. */
async function requireMastersStore({ config, store }: RunnerContext): Promise<void> {
  if (store.engine.isShared) return;
  const asking = connectToMaster(config, { patienceMs: 0 }).then((master) => master?.('store.label', null));
  // A master that cannot say is no reason to go without a backup.
  const used = await Promise.race([asking.catch(() => undefined), sleep(ASK_MS, undefined, { ref: false })]);
  if (used?.includes('://'))
    throw new BrineError(
      'config.invalid',
      `the master uses ${used}, and not ${store.engine.label}. ${OTHER_STORE_ADVICE}`,
    );
}

function summary(file: string, counts: Counts): Dict {
  return dict({ file, keys: counts.minion_keys, jobs: counts.jobs, events: counts.events });
}

const backup = defineRunner({
  name: 'store.backup',
  doc: "Write the master's key, minions' keys and data, jobs and events to one file, which only its owner can read.",
  example: 'store.backup /var/backups/brine.jsonl.gz',
  params: { path: p.text },
  async run(context, { path }) {
    requireCommand(context);
    await requireMastersStore(context);
    const file = resolve(path);
    const save = (content: AsyncIterable<Uint8Array>) =>
      streamAtomically(file, content, { mode: 0o600, durable: true });
    return summary(file, await backUp(context.store, save));
  },
});

const restoreRunner = defineRunner({
  name: 'store.restore',
  doc: 'Load a backup while no master is running. A store that has keys or jobs is replaced only with force=True.',
  example: 'store.restore /var/backups/brine.jsonl.gz',
  params: { path: p.text, force: p.bool.default(false) },
  async run(context, { path, force }) {
    requireCommand(context);
    const { store } = context;
    const file = resolve(path);
    // A frozen master lets its lease lapse, but still holds its socket.
    const isRunningHere = (await connectLocal(controlSocket(context.config)))?.destroy();
    const { counts, lost } = await store.write(async (transaction) => {
      // With SQLite the socket tells all, and the lease of a master that was killed means nothing.
      const leases = store.engine.isShared ? await liveMasters(transaction.db, transaction.now) : [];
      const running = leases.map(({ name }) => name);
      if (running.length > 0 || isRunningHere) {
        throw new BrineError(
          'argument.invalid',
          `stop every master before a restore. Running, or killed in the last ${LEASE_MS / 1000} s: ${running.join(', ') || 'this one'}`,
        );
      }
      if (!force && (await holdsData(transaction.db))) {
        throw new BrineError('argument.invalid', `${store.engine.label} has keys or jobs: force=True replaces them`);
      }
      return restore(transaction, store, file);
    });
    return summary(file, counts).set('marked_lost', lost);
  },
});

export const storeRunners = [backup, restoreRunner];
