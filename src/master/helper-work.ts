// Inside a helper process: compiles pillar, renders reactors, and lists and hashes the file roots.
import { createHash } from 'node:crypto';
import type { Config } from '../config/load.ts';
import type { Context } from '../contract/context.ts';
import { withExtensions } from '../extensions/index.ts';
import type { LocalFile } from '../files/roots.ts';
import { decodeDict, encodeValue, encodeWithin } from '../link/codec.ts';
import { MAX_RESULT_BYTES } from '../link/limits.ts';
import type { Handlers, ParamsOf } from '../link/peer.ts';
import type { Manifest } from '../link/protocol.ts';
import { newJob } from '../runtime/execute.ts';
import { fileRoots, pillarRoots } from '../runtime/roots.ts';
import { failureCodeOf } from '../system/failure.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import { versionOf } from './file-server.ts';
import type { HelperApi } from './helper-api.ts';
import { controlOnDemand, masterCalls } from './own-calls.ts';
import { Throttle } from './throttle.ts';

/** A larger file is hashed only when a minion asks, so that one image in the roots does not delay every run. */
const LISTED_HASH_BYTES = 4 << 20;
/** A file this fresh could change again within the same tick of the file system's clock. */
const SETTLED_MS = 2000;

export function helperHandlers(config: Config, log: Logger): Handlers<HelperApi> {
  const throttle = new Throttle();
  const onLeftOut = (path: string, reason: string) =>
    throttle.allows(path) && log.warning(`${path} is not served: ${reason}`);
  const roots = () => fileRoots(config.opts, { confine: true, onLeftOut });

  const hashes = new Map<string, { version: string; hash: Promise<string> }>();
  const hashOf = (file: LocalFile): Promise<string> => {
    const [path, version] = [file.localPath(), versionOf(file.stats)];
    const known = hashes.get(path);
    if (known?.version === version) return known.hash;
    const hash = Promise.resolve().then(() => file.hash());
    if (Date.now() - file.stats.ctimeMs > SETTLED_MS) hashes.set(path, { version, hash });
    hash.catch(() => hashes.delete(path));
    return hash;
  };

  const control = controlOnDemand(config);
  let reacting: Promise<Context> | undefined;
  const pillar =
    (part: 'compileOwnPillar' | 'ownPillarTop') => async (params: ParamsOf<HelperApi, 'pillar.compile'>) => {
      const { id, grains, override, saltenv, pillarenv } = params;
      const compile = (await import('../runtime/pillar.ts'))[part];
      const request = { saltenv, pillarenv, override: override && decodeDict(override) };
      return encodeWithin(
        await compile(
          config,
          log,
          { id, grains: decodeDict(grains) },
          request,
          masterCalls(control, { user: 'Pillar', reader: id }),
        ),
        MAX_RESULT_BYTES,
        'the pillar',
      );
    };

  return {
    'pillar.compile': pillar('compileOwnPillar'),
    'pillar.top': pillar('ownPillarTop'),
    async 'reactor.render'({ files, tag, data }) {
      const [{ ownContext }, { renderReactions }] = await Promise.all([
        import('./own-context.ts'),
        import('../reactor/render.ts'),
      ]);
      const job = newJob(newJid(), 'reactor');
      reacting ??= ownContext(config, log, { job, calls: masterCalls(control, { user: 'Reactor' }) });
      const context = { ...(await reacting), job, files: fileRoots(config.opts) };
      const { reactions, errors } = await withExtensions(context, (own) =>
        renderReactions(own, files, tag, decodeDict(data)),
      );
      return { errors, reactions: reactions.map((each) => ({ ...each, options: encodeValue(each.options) })) };
    },
    async 'files.manifest'({ saltenv }) {
      const served = roots();
      const { files: paths, directories, emptyDirectories, symlinks } = served.list(saltenv);
      const files: Manifest['files'] = [];
      for (const path of paths) {
        const file = served.find(saltenv, path);
        if (!file) continue;
        // An unreadable file stays listed, and fails only the job that needs it.
        const hash = file.size > LISTED_HASH_BYTES ? null : await hashOf(file).catch(nullUnlessBug);
        files.push([path, file.size, file.mode, hash]);
      }
      return { files, directories: [...directories], emptyDirectories: [...emptyDirectories], symlinks: [...symlinks] };
    },
    async 'trees.digest'() {
      const digests: Record<string, string> = {};
      for (const [kind, tree] of Object.entries({ states: roots(), pillar: pillarRoots(config.opts) })) {
        for (const saltenv of tree.environments()) {
          const digest = createHash('sha256');
          // Two clones of one commit differ in their .git folders.
          for (const path of tree.list(saltenv).files.filter((each) => !/(^|\/)\.git\//.test(each))) {
            const file = tree.find(saltenv, path);
            if (file) digest.update(`${path}\0${await hashOf(file).catch(nullUnlessBug)}\0`);
          }
          digests[`${kind}:${saltenv}`] = digest.digest('hex').slice(0, 16);
        }
      }
      return digests;
    },
    'files.hash'({ saltenv, path }) {
      const file = roots().find(saltenv, path);
      return file ? hashOf(file) : null;
    },
  };
}

function nullUnlessBug(error: unknown): null {
  if (failureCodeOf(error) === 'internal') throw error;
  return null;
}
