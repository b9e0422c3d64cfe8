// The context of an extension that runs outside any job: grains, and returners.
import type { Config } from '../config/load.ts';
import type { Context } from '../contract/context.ts';
import { Dict } from '../lang/values.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import { absentHost } from './absent-host.ts';
import { newJob } from './execute.ts';
import { createRegistry } from './registry.ts';
import { servedFiles } from './served-files.ts';

export type Subject = Pick<Context, 'id' | 'grains' | 'pillar'>;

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
    host: absentHost('by grains or returners'),
  };
}
