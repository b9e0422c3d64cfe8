// The context of an extension that runs outside any job: grains, and returners.
import type { Config } from '../config/load.ts';
import type { Context } from '../contract/context.ts';
import { Dict } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import { newJob } from './execute.ts';
import { createRegistry } from './registry.ts';
import { servedFiles } from './served-files.ts';

export type Subject = Pick<Context, 'id' | 'grains' | 'pillar'>;

function refuse(): never {
  throw new BrineError('unsupported', 'this function cannot be used by grains or returners');
}

export function bareContext(config: Config, log: Logger, { id, grains, pillar }: Subject): Context {
  const { opts, folders } = config;
  return {
    id,
    opts: new Dict(opts).set('id', id).set('database', null),
    grains,
    pillar,
    saltenv: 'base',
    files: servedFiles(config, log),
    registry: createRegistry(opts),
    log,
    environment: { ...process.env, BRINE_DATABASE: undefined },
    folders,
    job: newJob(newJid(), ''),
    host: {
      compilePillar: refuse,
      refreshPillar: refuse,
      refreshGrains: refuse,
      masterOpts: () => new Dict(),
      runningJobs: () => [],
      signalJob: refuse,
      fingerprint: refuse,
      revokeKey: refuse,
      sendEvent: refuse,
    },
  };
}
