// How a command on the master's host gets at it: through its socket, or through the store while it is down.
import { connectToMaster } from '../client/connection.ts';
import type { Control } from '../client/control-api.ts';
import type { Config } from '../config/load.ts';
import { createLogger } from './logging.ts';
import { becomeConfiguredUser } from './user.ts';

const PATIENCE_MS = 30_000;

export async function reachMaster(config: Config, helperScript: URL): Promise<Control> {
  const live = await connectToMaster(config, { patienceMs: PATIENCE_MS });
  if (live) return live;
  const [{ openServices }, { localControl }] = await Promise.all([
    import('../master/services.ts'),
    import('../master/control.ts'),
  ]);
  becomeConfiguredUser(config);
  return localControl(await openServices(config, createLogger(config.opts, { toFile: false }), helperScript), {
    isLive: false,
  });
}
