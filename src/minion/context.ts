// Builds the context that a minion's job runs in.
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import type { Context, Host, Job } from '../contract/context.ts';
import type { Registry } from '../contract/registry.ts';
import { Dict } from '../lang/values.ts';
import type { Logger } from '../system/log.ts';
import type { Sources } from './sources.ts';

/** What a minion knows about itself. */
export interface MinionData {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
}

export interface Surroundings {
  readonly config: Config;
  readonly log: Logger;
  readonly registry: Registry;
  readonly sources: Sources;
}

/** Nothing changes it after start-up, and reading it is a tenth of what a ping costs the daemon. */
let ownEnvironment: Context['environment'] | undefined;

export function jobContext(
  { config, log, registry, sources }: Surroundings,
  { id, grains, pillar }: MinionData,
  job: Job,
  host: Pick<Host, 'refreshGrains' | 'refreshPillar'> & Partial<Host>,
): Context {
  return {
    id,
    opts: new Dict(config.opts).set('id', id),
    grains,
    pillar,
    saltenv: setting(config.opts, 'saltenv') ?? 'base',
    files: sources.files(),
    registry,
    log,
    environment: { ...(ownEnvironment ??= { ...process.env }) },
    folders: config.folders,
    job,
    host: {
      compilePillar: (request) => sources.pillar({ id, grains }, request),
      masterOpts: () => sources.masterOpts(),
      sendEvent: (tag, data) => sources.sendEvent(tag, data, job.jid),
      ...(sources.externalTop && { externalTop: sources.externalTop }),
      ...(sources.mine && { mine: sources.mine }),
      ...(sources.peers && { peers: sources.peers }),
      ...(sources.pushPart && { pushPart: sources.pushPart }),
      revokeKey: () => sources.revokeKey(),
      runningJobs: async () => (await import('./running.ts')).runningJobs(config, id, job.jid),
      signalJob: async (jid, signal) => (await import('./running.ts')).signalJob(config, jid, signal),
      async fingerprint(of) {
        const { ownFingerprint, pinnedFingerprint } = await import('./keys.ts');
        return of === 'minion' ? ownFingerprint(config) : pinnedFingerprint(config);
      },
      ...host,
    },
  };
}
