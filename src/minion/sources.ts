// Where a minion's files and pillar come from.
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import type { Host, PillarRequest } from '../contract/context.ts';
import type { FileClient } from '../files/client.ts';
import { Dict, type Value } from '../lang/values.ts';
import type { PillarSubject } from '../runtime/pillar.ts';
import { servedFiles } from '../runtime/served-files.ts';
import type { Logger } from '../system/log.ts';

export interface Sources extends Pick<
  Host,
  'masterOpts' | 'externalTop' | 'revokeKey' | 'mine' | 'peers' | 'pushPart'
> {
  sendEvent(tag: string, data: Value, jid: string): Promise<boolean>;
  /** A fresh view for one job. */
  files(): FileClient;
  pillar(subject: PillarSubject, request: PillarRequest): Promise<Dict>;
}

export function usesOwnRoots({ opts }: Config): boolean {
  return setting(opts, 'file_client') === 'local';
}

/** Whether the daemon connects to a master. */
export function hasMaster(config: Config): boolean {
  const { opts } = config;
  return !usesOwnRoots(config) || (setting(opts, 'use_master_when_local') && opts.get('master_type') !== 'disable');
}

export function localSources(config: Config, log: Logger): Sources {
  return {
    files: () => servedFiles(config, log),
    async pillar(subject, request) {
      const { compileOwnPillar } = await import('../runtime/pillar.ts');
      return compileOwnPillar(config, log, subject, withOwnEnvironments(config, request));
    },
    masterOpts: () => new Dict(),
    sendEvent: async () => false,
    revokeKey: async () => false,
  };
}

/** Fills in the environments that the minion's settings ask for. */
export function withOwnEnvironments({ opts }: Config, request: PillarRequest): PillarRequest {
  const saltenv = request.saltenv ?? setting(opts, 'saltenv') ?? undefined;
  const inherited = setting(opts, 'pillarenv_from_saltenv') ? saltenv : undefined;
  return { ...request, saltenv, pillarenv: request.pillarenv ?? inherited ?? setting(opts, 'pillarenv') ?? undefined };
}
