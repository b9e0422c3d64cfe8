import { startMinion } from '../../minion/daemon.ts';
import { runDaemon } from '../daemon.ts';
import { joining } from '../join-options.ts';

await runDaemon(
  'minion',
  'Run the jobs that a master sends to this host.',
  (config, log) => startMinion(config, log, new URL('minion-worker.js', import.meta.url)),
  joining,
);
