// The master's daemon: its socket, its port, and the chores between them.
import { setTimeout as sleep } from 'node:timers/promises';
import { controlApi, controlSocket } from '../client/control-api.ts';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { listenLocal } from '../link/local-socket.ts';
import { forwardTo, Peer } from '../link/peer.ts';
import { StoreUnavailable } from '../store/engine.ts';
import { liveMasters } from '../store/masters.ts';
import { currentRoster } from '../store/roster-cache.ts';
import { BrineError } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { StallWatch } from '../system/stalls.ts';
import type { Doorman } from './access/doorman.ts';
import { Admission } from './admission.ts';
import { startAutomation } from './automation.ts';
import { Chores } from './chores.ts';
import { localControl } from './control.ts';
import { Dispatcher } from './dispatcher.ts';
import { Lease } from './lease.ts';
import { listenForMinions } from './listener.ts';
import { openServices, type Services } from './services.ts';
import { enforceStandings } from './standings.ts';

const OPEN_MODE_WARNING = `open_mode is on: ANYONE who can reach this master can join as ANY minion, take over its id, and read its pillar.
Turn it off unless the network is wholly trusted.`;

const ADMITTING_BACKLOG = 24;
const ROSTER_MS = 5000;
const DATABASE_RETRY_MS = 1000;
/** A database that does not answer must not keep a master from stopping. */
const LAST_WRITE_MS = 5000;

/** Returns the way to stop. */
export type ServeApi = (doorman: Doorman, unreadiness: () => string | undefined) => Promise<() => void>;

/** At boot the database may well come up after the master does. */
async function whenDatabaseIsUp(log: Logger, open: () => Promise<Services>): Promise<Services> {
  for (let complaint = ''; ; await sleep(DATABASE_RETRY_MS)) {
    try {
      return await open();
    } catch (error) {
      if (!(error instanceof StoreUnavailable) || error.isRefusal) throw error;
      if (error.message !== complaint) log.error(`Waiting to start: ${(complaint = error.message)}`);
    }
  }
}

/** Returns the way to stop it. Jobs carry on, and their results go to another master or wait on the minions. */
export async function startMaster(
  config: Config,
  log: Logger,
  helperScript: URL,
  serveApi?: ServeApi,
): Promise<(reason: string) => Promise<void>> {
  const { opts } = config;
  if (setting(opts, 'open_mode')) log.log('critical', OPEN_MODE_WARNING);
  const { track } = new StallWatch('master', log);
  const services = await whenDatabaseIsUp(log, () => openServices(config, log, helperScript, track));
  const { store, identity } = services;

  // The socket is also the lock, and listens before the port: whoever sees the port open can use the commands.
  const control = localControl(services, 'daemon');
  const handlers = forwardTo(controlApi, control);
  const onBug = (method: string, error: unknown) =>
    log.error(`'${method}' failed: ${error instanceof Error ? error.stack : ''}`);
  const around = (method: string, work: () => unknown) => track(`answering a command's ${method}`, work);
  const socket = await listenLocal(
    controlSocket(config),
    (each) => new Peer(each, { local: controlApi, remote: {}, handlers, onBug, around }),
  );
  if (!socket) throw new BrineError('config.invalid', `another master is already running in ${config.folders.run}`);

  const [chores, lease] = [new Chores(log, track), new Lease(services)];
  const unreadiness = () => (lease.isFresh ? undefined : 'the database is unavailable');
  if (serveApi || setting(opts, 'external_auth').size + setting(opts, 'publisher_acl').size > 0) {
    const [{ Doorman }, { serveLocalUsers }] = await Promise.all([
      import('./access/doorman.ts'),
      import('./access/local-users.ts'),
    ]);
    const doorman = new Doorman(services, control);
    chores.onStop(await serveLocalUsers(doorman));
    if (serveApi) chores.onStop(await serveApi(doorman, unreadiness));
  }
  await lease.take();
  await lease.keep(chores);
  const dispatcher = new Dispatcher(services, lease);
  dispatcher.start(chores);
  enforceStandings(services, chores);
  // The first target that names a grain would otherwise wait for every minion's to be read.
  chores.every(ROSTER_MS, 'reading grains for targeting', () => currentRoster(store.db, true));
  await startAutomation(services, lease, control, chores, helperScript);
  const admission = new Admission({ ...services, dispatcher, lease, control });
  const listener = await listenForMinions({
    opts,
    identity,
    log,
    unreadiness,
    isBehind: () => store.backlog > ADMITTING_BACKLOG,
    onConnection: (each, address) => admission.admit(each, address),
  }).catch(async (error) => {
    chores.stop();
    await lease.release();
    throw error;
  });

  const briefly = <T>(work: Promise<T>) => Promise.race([work.catch(() => undefined), sleep(LAST_WRITE_MS, undefined)]);
  return async (reason) => {
    listener.close();
    const masters = await briefly(liveMasters(store.db, store.now()));
    await admission.drain(reason, { gradually: masters?.some(({ id }) => id !== lease.id) ?? false });
    chores.stop();
    await briefly(lease.release());
    services.files.stop();
    services.pillar.stop();
    socket.close();
  };
}
