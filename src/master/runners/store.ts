// The `store` runner: backups. It runs in the command's own process, so that a long one cannot hold up a master.
import { resolve } from 'node:path';
import { controlSocket } from '../../client/control-api.ts';
import { p } from '../../contract/params.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { connectLocal } from '../../link/local-socket.ts';
import { backUp, type Counts, holdsData, restore } from '../../store/backup.ts';
import { liveMasters } from '../../store/masters.ts';
import { streamAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { defineRunner, type RunnerContext } from './declare.ts';

function requireCommand({ place }: RunnerContext): void {
  if (place === 'daemon') throw new BrineError('unsupported', 'backups are made and restored with brine-run only');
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
      const running = (await liveMasters(transaction.db, transaction.now)).map(({ name }) => name);
      if (running.length > 0 || isRunningHere) {
        throw new BrineError(
          'argument.invalid',
          `stop every master before a restore. Running: ${running.join(', ') || 'this one'}`,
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
