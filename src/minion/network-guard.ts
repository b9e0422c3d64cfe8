// Finishes network changes that their job left unconfirmed, as after a crash or a reboot.
import type { Config } from '../config/load.ts';
import { hasUnattendedChanges } from '../modules/ip/pending.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { reachMaster } from './call-link.ts';

/** Polled, since the daemon is not told of the end of a `brine-call`, or of a worker that an earlier daemon started. */
const LOOK_EVERY_MS = 2000;

export function guardNetwork(config: Config, log: Logger, id: string, onRestored: () => void): NodeJS.Timeout {
  let isBusy = false;
  const look = async () => {
    if (!hasUnattendedChanges(config.folders)) return;
    const { settleUnattended } = await import('../modules/ip/rollback.ts');
    const surroundings = { folders: config.folders, log, environment: process.env };
    if (await settleUnattended(surroundings, (patienceMs) => reachMaster(config, log, id, patienceMs))) onRestored();
  };
  return setInterval(() => {
    if (isBusy) return;
    isBusy = true;
    void look()
      .catch((error) => log.error(`Checking an unconfirmed network change failed: ${messageOf(error)}`))
      .finally(() => (isBusy = false));
  }, LOOK_EVERY_MS);
}
