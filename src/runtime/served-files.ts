// What `salt://` means on a host that has the files itself: the backends of `fileserver_backend`, in their order.
import type { Config } from '../config/load.ts';
import type { FileClient } from '../files/client.ts';
import { deferredFiles, LayeredFiles } from '../files/layers.ts';
import type { Commits, Gitfs } from '../git/gitfs.ts';
import { backendsOf } from '../git/used.ts';
import type { Logger } from '../system/log.ts';
import { fileRoots, ignoredBy } from './roots.ts';

export async function openGitfs({ opts, folders }: Config, pinned?: Commits): Promise<Gitfs> {
  const [{ Gitfs }, { gitfsRemotes }] = await Promise.all([import('../git/gitfs.ts'), import('../git/remotes.ts')]);
  return new Gitfs(gitfsRemotes(opts), folders.cache, { pinned, isIgnored: ignoredBy(opts) });
}

/** Make one per job. */
export function servedFiles(config: Config, log: Logger): FileClient {
  const gitfs = async () => {
    const files = await openGitfs(config);
    if (config.role === 'minion') await (await import('../git/refresh.ts')).refresh(files.mirrors, log);
    return files;
  };
  const layers = backendsOf(config.opts).map((name) =>
    name === 'roots' ? fileRoots(config.opts) : deferredFiles(gitfs),
  );
  return layers.length === 1 ? layers[0]! : new LayeredFiles(layers);
}
