// How a command on the master's host gets at it: through its socket, or through the store while it is down.
import { type ConnectionOptions, connectToMaster, masterNotRunning } from '../client/connection.ts';
import type { Control } from '../client/control-api.ts';
import { type Config, databaseUrl } from '../config/load.ts';

const PATIENCE_MS = 30_000;

export async function throughStore(config: Config, helperScript: URL): Promise<Control> {
  const [{ openServices }, { localControl }, { createLogger }, { becomeConfiguredUser }] = await Promise.all([
    import('../master/services.ts'),
    import('../master/control.ts'),
    import('./logging.ts'),
    import('./user.ts'),
  ]);
  becomeConfiguredUser(config);
  return localControl(
    await openServices(config, createLogger(config.opts, { toFile: false }), helperScript),
    'command',
  );
}

/** With `needsMinions`, an SQLite store alone is of no use. A shared one leads to the other masters. */
export async function reachMaster(
  config: Config,
  helperScript: URL,
  { needsMinions = false, ...options }: Partial<ConnectionOptions> & { needsMinions?: boolean } = {},
): Promise<Control> {
  const openStore = () => throughStore(config, helperScript);
  const standIn = databaseUrl(config) ? openStore : undefined;
  const live = await connectToMaster(config, { patienceMs: PATIENCE_MS, standIn, ...options });
  if (live) return live;
  if (needsMinions && !standIn) throw masterNotRunning(config);
  return openStore();
}
