// Compiles pillar from this host's own roots: on a master, and on a minion with `file_client: local`.
import type { Config } from '../config/load.ts';
import type { Context, Host, PillarRequest } from '../contract/context.ts';
import { withExtensions } from '../extensions/index.ts';
import { Dict } from '../lang/values.ts';
import { compilePillar, pillarTop } from '../pillar/compile.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import { absentHost } from './absent-host.ts';
import { newJob } from './execute.ts';
import { createRegistry } from './registry.ts';
import { pillarRoots } from './roots.ts';
import { servedFiles } from './served-files.ts';

export interface PillarSubject {
  readonly id: string;
  readonly grains: Dict;
}

function pillarContext(
  config: Config,
  log: Logger,
  { id, grains }: PillarSubject,
  calls: Partial<Host>,
  saltenv = 'base',
): Context {
  return {
    id,
    opts: new Dict(config.opts).set('id', id),
    grains,
    pillar: new Dict(),
    saltenv,
    files: pillarRoots(config.opts),
    functionFiles: servedFiles(config, log),
    registry: createRegistry(config.opts),
    log,
    environment: { ...process.env },
    folders: config.folders,
    job: newJob(newJid(), 'pillar.items'),
    host: { ...absentHost('while pillar is being compiled'), ...calls },
  };
}

export function compileOwnPillar(
  config: Config,
  log: Logger,
  subject: PillarSubject,
  request: PillarRequest,
  calls: Partial<Host> = {},
): Promise<Dict> {
  const given = pillarContext(config, log, subject, calls, request.saltenv);
  return withExtensions(given, (context) => compilePillar(context, request));
}

export function ownPillarTop(
  config: Config,
  log: Logger,
  subject: PillarSubject,
  request: PillarRequest,
  calls: Partial<Host> = {},
): Promise<Dict> {
  const given = pillarContext(config, log, subject, calls, request.saltenv);
  return withExtensions(given, (context) => pillarTop(context, request));
}
