// Starts what a master does of its own accord: stored jobs, the reactor, the schedule, presence events and returners.
import { resolve } from 'node:path';
import type { Control } from '../client/control-api.ts';
import { setting } from '../config/settings.ts';
import { dropIdleCursors } from '../store/cursors.ts';
import { UPLINK_CURSOR } from '../store/syndics.ts';
import type { Chores } from './chores.ts';
import { eventReturners } from './event-return.ts';
import { KeyFolder } from './key-folder.ts';
import type { Lease } from './lease.ts';
import { LogReader, type Reader } from './log-reader.ts';
import { announcePresence } from './presence-events.ts';
import { Reactor } from './reactor/reactor.ts';
import { RunService } from './runs/service.ts';
import { keepSchedule } from './schedule.ts';
import type { Services } from './services.ts';
import { followExtensions } from './shared-extensions.ts';

const TIDY_MS = 30_000;
/** A master that wants a cursor takes it over well within this time. */
const IDLE_CURSOR_MS = 60_000;

const KEY_FOLDER_MS = 1000;

/** Returns the way to bring it up to date now. */
async function keepKeyFolder({ config, store }: Services, chores: Chores): Promise<() => Promise<void>> {
  const path = setting(config.opts, 'accepted_keys_dir');
  if (!path) return async () => {};
  const folder = new KeyFolder(store, resolve(config.folders.config, path));
  const [what, work] = ['writing accepted_keys_dir', () => folder.catchUp()];
  await chores.attempt(what, work);
  chores.every(KEY_FOLDER_MS, what, work);
  return () => chores.attempt(what, work);
}

export async function startAutomation(
  services: Services,
  lease: Lease,
  control: Control,
  chores: Chores,
  helperScript: URL,
) {
  const { store } = services;
  await followExtensions(services, chores);
  const reactor = new Reactor(services, helperScript, await keepKeyFolder(services, chores));
  chores.onStop(() => reactor.stop());
  const readers: Reader[] = [...(reactor.rules.length > 0 ? [reactor] : []), ...eventReturners(services)];
  for (const reader of readers) await new LogReader(store, lease, reader).start(chores);
  const wanted = readers.map(({ name }) => name);
  if (setting(services.config.opts, 'syndic_master').some(Boolean)) {
    await (await import('./syndic/uplink.ts')).startUplink(services, lease, chores);
    wanted.push(UPLINK_CURSOR);
  }
  chores.every(TIDY_MS, 'dropping unused cursors', () =>
    store.write(async (transaction) => {
      if (lease.steadyMsAt(transaction.now) > IDLE_CURSOR_MS) await dropIdleCursors(transaction, wanted);
    }),
  );
  new RunService(services, lease, control, new URL('master-run.js', helperScript)).start(chores);
  await services.git?.start(chores);
  await keepSchedule(services, chores);
  announcePresence(services, chores);
}
