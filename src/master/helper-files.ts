// Inside a helper process: lists and hashes the files that the master serves.
import { createHash } from 'node:crypto';
import type { Config } from '../config/load.ts';
import type { FileClient, ServedFile } from '../files/client.ts';
import { LayeredFiles } from '../files/layers.ts';
import type { LocalFile } from '../files/roots.ts';
import type { Commits } from '../git/gitfs.ts';
import { type Backend, backendsOf, usesGit } from '../git/used.ts';
import type { Handlers } from '../link/peer.ts';
import type { Manifest } from '../link/protocol.ts';
import { fileRoots, pillarRoots } from '../runtime/roots.ts';
import { openGitfs } from '../runtime/served-files.ts';
import { failureCodeOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { versionOf } from './file-server.ts';
import type { HelperApi } from './helper-api.ts';
import { Throttle } from './throttle.ts';

/** A larger file is hashed only when a minion asks, so that one image in the roots does not delay every run. */
const LISTED_HASH_BYTES = 4 << 20;
/** A file this fresh could change again within the same tick of the file system's clock. */
const SETTLED_MS = 2000;

export function fileHandlers(config: Config, log: Logger): Handlers<HelperApi> {
  const throttle = new Throttle();
  const onLeftOut = (path: string, reason: string) =>
    throttle.allows(path) && log.warning(`${path} is not served: ${reason}`);
  const roots = () => fileRoots(config.opts, { confine: true, onLeftOut });

  const hashes = new Map<string, { version: string; hash: Promise<string> }>();
  const hashOf = (served: ServedFile): Promise<string> => {
    if (!('stats' in served)) return Promise.resolve(served.hash());
    const file = served as LocalFile;
    const [path, version] = [file.localPath(), versionOf(file.stats)];
    const known = hashes.get(path);
    if (known?.version === version) return known.hash;
    const hash = Promise.resolve().then(() => file.hash());
    if (Date.now() - file.stats.ctimeMs > SETTLED_MS) hashes.set(path, { version, hash });
    hash.catch(() => hashes.delete(path));
    return hash;
  };

  const open = async (backends: readonly Backend[], pinned?: Commits) => {
    const gitfs = backends.includes('gitfs') ? await openGitfs(config, pinned) : undefined;
    return { gitfs, served: new LayeredFiles(backends.map((name) => (name === 'gitfs' && gitfs) || roots())) };
  };

  const digestOf = async (tree: FileClient, saltenv: string) => {
    const digest = createHash('sha256');
    // Two clones of one commit differ in their .git folders.
    for (const path of (await tree.list(saltenv)).files.filter((each) => !/(^|\/)\.git\//.test(each))) {
      const file = await tree.find(saltenv, path);
      if (file) digest.update(`${path}\0${await hashOf(file).catch(nullUnlessBug)}\0`);
    }
    return digest.digest('hex').slice(0, 16);
  };

  return {
    'files.environments': async (backends) => (await open(backends)).served.environments(),
    async 'files.manifest'({ saltenv, backends }) {
      const { served, gitfs } = await open(backends);
      const { files: paths, directories, emptyDirectories, symlinks } = await served.list(saltenv);
      const files: Manifest['files'] = [];
      for (const path of paths) {
        const file = await served.find(saltenv, path);
        if (!file) continue;
        // An unreadable file stays listed, and fails only the job that needs it.
        const hash = file.size > LISTED_HASH_BYTES ? null : await hashOf(file).catch(nullUnlessBug);
        files.push([path, file.size, file.mode, hash]);
      }
      const folders = { directories: [...directories], emptyDirectories: [...emptyDirectories] };
      const origin = gitfs && { commits: await gitfs.commits(saltenv), warnings: gitfs.troubles() };
      return { files, ...folders, symlinks: [...symlinks], ...origin };
    },
    async 'files.hash'({ saltenv, path, commits }) {
      const file = await (await open(backendsOf(config.opts), commits)).served.find(saltenv, path);
      return file ? hashOf(file) : null;
    },
    async 'files.unpack'({ saltenv, path, commits }) {
      const file = await (await openGitfs(config, commits)).find(saltenv, path);
      return file ? { path: await file.localPath(), size: file.size } : null;
    },
    async 'trees.digest'() {
      const digests: Record<string, string> = {};
      for (const [kind, tree] of Object.entries({ states: roots(), pillar: pillarRoots(config.opts) })) {
        for (const saltenv of tree.environments()) digests[`${kind}:${saltenv}`] = await digestOf(tree, saltenv);
      }
      return usesGit(config.opts)
        ? { ...digests, ...(await import('../git/survey.ts')).mirrorDigests(config) }
        : digests;
    },
  };
}

function nullUnlessBug(error: unknown): null {
  if (failureCodeOf(error) === 'internal') throw error;
  return null;
}
