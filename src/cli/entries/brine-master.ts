import { setFlagsFromString } from 'node:v8';
import { hasApi } from '../../api/settings.ts';
import { startMaster } from '../../master/daemon.ts';
import { runDaemon } from '../daemon.ts';

await runDaemon('master', 'Serve jobs, files and pillar to minions.', async (config, log) => {
  const api = hasApi(config.opts) ? await import('../../api/server.ts') : undefined;
  const stop = await startMaster(config, log, new URL('master-helper.js', import.meta.url), api?.serveApi);
  // On a large host V8 would let garbage grow to three times what is in use. This comes last, since code that is loaded
  // under other flags has to be compiled again.
  setFlagsFromString('--heap-growing-percent=50');
  return stop;
});
