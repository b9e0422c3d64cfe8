// How the mirrors on this host stand, without fetching.
import { createHash } from 'node:crypto';
import type { Config } from '../config/load.ts';
import { Mirror } from './mirror.ts';
import { gitfsRemotes, pillarRemotes } from './remotes.ts';

export function allMirrors({ opts, folders }: Config): Mirror[] {
  const mirrors = [...gitfsRemotes(opts), ...pillarRemotes(opts)].map((remote) => new Mirror(remote, folders.cache));
  return [...new Map(mirrors.map((mirror) => [mirror.folder, mirror])).values()];
}

/** A digest of each remote's branches and tags, for comparing masters. */
export function mirrorDigests(config: Config): Record<string, string> {
  const digests = allMirrors(config).map((mirror) => {
    const { branches, tags } = mirror.record()?.good ?? {};
    const digest = createHash('sha256').update(JSON.stringify([branches, tags]));
    return [`git:${mirror.remote.url}`, digest.digest('hex').slice(0, 16)];
  });
  return Object.fromEntries(digests);
}
