// The master serves the API itself. This stands in for Salt's daemon, so that units and scripts keep working.
import { apiSettings } from '../../api/settings.ts';
import { BrineError } from '../../system/failure.ts';
import { runDaemon } from '../daemon.ts';

const IDLE_MS = 2 ** 30;

await runDaemon(
  { role: 'master', name: 'api' },
  "Stand in for Salt's API daemon. The master on this host serves the API.",
  async ({ opts }, log) => {
    const ports = apiSettings(opts).map(({ port }) => port);
    if (ports.length === 0)
      throw new BrineError(
        'config.invalid',
        "the master's configuration has neither 'rest_cherrypy' nor 'rest_tornado'",
      );
    log.warning(
      `brine-master serves the API on port ${ports.join(' and ')} by itself. This process only waits to be stopped`,
    );
    const timer = setInterval(() => {}, IDLE_MS);
    return () => clearInterval(timer);
  },
);
