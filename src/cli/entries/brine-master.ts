import { hasApi } from '../../api/settings.ts';
import { startMaster } from '../../master/daemon.ts';
import { runDaemon } from '../daemon.ts';

await runDaemon('master', 'Serve jobs, files and pillar to minions.', async (config, log) => {
  const api = hasApi(config.opts) ? await import('../../api/server.ts') : undefined;
  return startMaster(config, log, new URL('master-helper.js', import.meta.url), api?.serveApi);
});
