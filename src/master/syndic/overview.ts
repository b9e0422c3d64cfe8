// This installation's place in a hierarchy, as runners show it.
import { setting } from '../../config/settings.ts';
import { Dict, dict } from '../../lang/values.ts';
import { listConflicts, listSyndics } from '../../store/syndics.ts';
import { formatTime } from '../../system/time.ts';
import type { Services } from '../services.ts';
import { readUplinkState } from './uplink-state.ts';

/** Each is undefined where there is none. `isServed` says whether any master runs: the rows outlast one that was killed. */
export async function hierarchyOverview({ store, config }: Pick<Services, 'store' | 'config'>, isServed: boolean) {
  const conflicts = await listConflicts(store.db);
  const syndics = new Dict();
  for (const { id, lastSeen, reason, address, version, minions, ...syndic } of await listSyndics(store.db)) {
    const connected = isServed && syndic.isConnected;
    const own = conflicts.filter((conflict) => conflict.syndic === id);
    const details = dict({
      connected,
      last_seen: formatTime(connected ? store.now() : lastSeen),
      reason: connected ? null : (reason ?? 'no master is running'),
      address,
      version,
      minions,
      conflicts: new Dict(own.map((conflict) => [conflict.minion, conflict.reason])),
    });
    syndics.set(id, details);
  }
  const addresses = setting(config.opts, 'syndic_master').filter(Boolean);
  const link = addresses.length > 0 ? await readUplinkState(store) : undefined;
  const reason = isServed ? link?.trouble : 'no master is running';
  return {
    syndics: syndics.size > 0 ? syndics : undefined,
    upper_master:
      link && dict({ addresses, connected: reason === null, reason, syndic_id: link.id, through: link.through }),
  };
}
