// Files, pillar and events by way of the master.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import type { Dict } from '../lang/values.ts';
import { decodeDict, encodeWithin } from '../link/codec.ts';
import { MAX_EVENT_BYTES, MAX_GRAINS_BYTES, MAX_JOB_BYTES } from '../link/limits.ts';
import type { Requester } from '../link/peer.ts';
import type { JobRequests } from '../link/protocol.ts';
import type { Logger } from '../system/log.ts';
import { RemoteFiles } from './remote-files.ts';
import { localSources, type Sources, usesOwnRoots, withOwnEnvironments } from './sources.ts';

export const contentFolder = ({ folders }: Config) => join(folders.cache, 'by-hash');

export function sourcesThrough(request: Requester<JobRequests>, config: Config, log: Logger): Sources {
  let masterOpts: Promise<Dict> | undefined;
  const remote: Pick<Sources, 'files' | 'pillar' | 'masterOpts'> = {
    files: () => new RemoteFiles(request, contentFolder(config)),
    async pillar({ grains }, wanted) {
      const { override, ...environments } = withOwnEnvironments(config, wanted);
      const compiled = await request('pillar.compile', {
        ...environments,
        grains: encodeWithin(grains, MAX_GRAINS_BYTES, 'the grains'),
        override: override && encodeWithin(override, MAX_JOB_BYTES, 'the pillar given'),
      });
      return decodeDict(compiled);
    },
    masterOpts: () => (masterOpts ??= request('master.opts', null).then(decodeDict)),
  };
  return {
    ...(usesOwnRoots(config) ? localSources(config, log) : remote),
    revokeKey: () => request('key.revoke', null),
    async sendEvent(tag, data) {
      await request('event.send', { id: randomUUID(), tag, data: encodeWithin(data, MAX_EVENT_BYTES, 'the event') });
      return true;
    },
  };
}
