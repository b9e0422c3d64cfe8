// The context in which the master renders reactors and runs orchestrations: that of a minion on its own host.
import { hostname } from 'node:os';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import type { Context, Job } from '../contract/context.ts';
import type { ModuleLoaders } from '../contract/registry.ts';
import { Dict, dict } from '../lang/values.ts';
import { GrainsAwaitingDns } from '../runtime/dns-grains.ts';
import { loadGrains } from '../runtime/grains.ts';
import { compileOwnPillar } from '../runtime/pillar.ts';
import { createRegistry } from '../runtime/registry.ts';
import { servedFiles } from '../runtime/served-files.ts';
import type { Logger } from '../system/log.ts';
import type { MasterCalls } from './own-calls.ts';

/** Salt's name for it, which pillar's top file can target. */
export function masterMinionId({ opts }: Config): string {
  return `${setting(opts, 'id') ?? hostname()}_master`;
}

export async function ownContext(
  config: Config,
  log: Logger,
  { job, calls, modules }: { job: Job; calls: MasterCalls; modules?: ModuleLoaders },
): Promise<Context> {
  const id = masterMinionId(config);
  const [grains, pillar] = [new GrainsAwaitingDns(config, await loadGrains(config, id, log)), new Dict()];
  return {
    id,
    opts: new Dict(config.opts).set('id', id).set('file_client', 'local'),
    grains,
    pillar,
    saltenv: 'base',
    files: servedFiles(config, log),
    registry: createRegistry(config.opts, modules),
    log,
    environment: { ...process.env },
    folders: config.folders,
    job,
    host: {
      ...calls,
      compilePillar: (request) => compileOwnPillar(config, log, { id, grains }, request, calls),
      refreshPillar: async () => pillar.replaceWith(await compileOwnPillar(config, log, { id, grains }, {}, calls)),
      refreshGrains: async () => grains.replaceWith(await loadGrains(config, id, log)),
      masterOpts: () => new Dict(),
      runningJobs: () => [],
      signalJob: async () => false,
      fingerprint: () => undefined,
      revokeKey: async () => false,
      async sendEvent(tag, data) {
        await calls.onMaster('runner', 'event.send', [tag, dict({ id, tag, data })]);
        return true;
      },
    },
  };
}
