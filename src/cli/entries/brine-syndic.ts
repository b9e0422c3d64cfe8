// A master with `syndic_master` relays by itself. This stands in for Salt's daemon, so that units and scripts keep working.
import { setting } from '../../config/settings.ts';
import { BrineError } from '../../system/failure.ts';
import { runDaemon } from '../daemon.ts';

const IDLE_MS = 2 ** 30;

await runDaemon(
  { role: 'master', name: 'syndic' },
  "Stand in for Salt's syndic daemon. The master on this host does the relaying.",
  async ({ opts }, log) => {
    const upper = setting(opts, 'syndic_master').filter(Boolean);
    if (upper.length === 0) throw new BrineError('config.invalid', "the master's configuration has no 'syndic_master'");
    log.warning(`brine-master relays to ${upper.join(', ')} by itself. This process only waits to be stopped`);
    const timer = setInterval(() => {}, IDLE_MS);
    return () => clearInterval(timer);
  },
);
