import { startMaster } from '../../master/daemon.ts';
import { runDaemon } from '../daemon.ts';

await runDaemon('master', 'Serve jobs, files and pillar to minions.', (config, log) =>
  startMaster(config, log, new URL('master-helper.js', import.meta.url)),
);
