// The master's daemon: its socket, its port, and the timers between them.
import { controlApi, controlSocket } from '../client/control-api.ts';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { listenLocal } from '../link/local-socket.ts';
import { forwardTo, Peer } from '../link/peer.ts';
import { readFact, setFact } from '../store/facts.ts';
import { recordMasterOutage } from '../store/minions.ts';
import { BrineError } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { Admission } from './admission.ts';
import { localControl } from './control.ts';
import { Dispatcher } from './dispatcher.ts';
import { listenForMinions } from './listener.ts';
import { openServices } from './services.ts';

const OPEN_MODE_WARNING = `open_mode is on: ANYONE who can reach this master can join as ANY minion, take over its id, and read its pillar.
Turn it off unless the network is wholly trusted.`;

/** Returns the way to stop it. Jobs carry on, and their results wait on the minions. */
export async function startMaster(
  config: Config,
  log: Logger,
  helperScript: URL,
): Promise<(reason: string) => Promise<void>> {
  const { opts } = config;
  if (setting(opts, 'open_mode')) log.log('critical', OPEN_MODE_WARNING);
  const services = await openServices(config, log, helperScript);
  const { store, sessions, identity } = services;

  // The socket is also the lock, and listens before the port: whoever sees the port open can use the commands.
  const handlers = forwardTo(controlApi, localControl(services, { isLive: true }));
  const onBug = (method: string, error: unknown) =>
    log.error(`'${method}' failed: ${error instanceof Error ? error.stack : ''}`);
  const socket = await listenLocal(
    controlSocket(config),
    (each) => new Peer(each, { local: controlApi, remote: {}, handlers, onBug }),
  );
  if (!socket) throw new BrineError('config.invalid', `another master is already running in ${config.folders.run}`);
  const markAlive = () =>
    store.write((transaction) => setFact(transaction, 'master_alive_at', String(transaction.now)));
  await store.write(async (transaction) =>
    recordMasterOutage(transaction, Number((await readFact(transaction.db, 'master_alive_at')) ?? 0)),
  );

  const dispatcher = new Dispatcher(store, sessions, opts, log);
  const admission = new Admission({ ...services, dispatcher });
  dispatcher.start();
  const [host, port] = [setting(opts, 'interface'), setting(opts, 'ret_port')];
  const listener = await listenForMinions({ host, port, identity, log, onConnection: (each) => admission.admit(each) });
  log.info(`Listening for minions on ${host} port ${port}`);

  return async (reason) => {
    listener.close();
    dispatcher.stop();
    admission.stop(reason);
    await markAlive().catch(() => {});
    services.files.stop();
    services.pillar.stop();
    socket.close();
  };
}
