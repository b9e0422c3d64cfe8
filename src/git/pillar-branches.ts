// The commits that one compilation of git_pillar reads, and the environments that they stand for.
import { setting } from '../config/settings.ts';
import type { Dict, Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { Mirror } from './mirror.ts';
import { Mount } from './mount.ts';
import { refresh } from './refresh.ts';
import { type PillarRemote, pillarRemotesIn } from './remotes.ts';
import { treeOf } from './tree.ts';

export interface PillarBranch {
  readonly saltenv: string;
  readonly mount: Mount;
  /** Its files are there for the other remotes, and its top file is not read. */
  readonly isMounted: boolean;
}

interface Surroundings {
  readonly opts: Dict;
  readonly folders: { readonly cache: string };
  readonly log: Logger;
}

export function chooseBranch({ branch, base, env, all_saltenvs }: PillarRemote, opts: Dict) {
  const asked = setting(opts, 'pillarenv') || setting(opts, 'saltenv') || 'base';
  const own = branch !== '__env__' ? branch : asked === 'base' ? base : asked;
  const usual = branch === '__env__' && setting(opts, 'pillarenv') ? asked : own === base ? 'base' : own;
  if (branch === '__env__' && all_saltenvs) return { ref: all_saltenvs, saltenv: asked };
  return { ref: own, saltenv: env === '__env__' ? asked : env || usual };
}

export async function pillarBranches({ opts, folders, log }: Surroundings, items: Value): Promise<PillarBranch[]> {
  const pillarenv = setting(opts, 'pillarenv');
  const wanted = pillarRemotesIn(opts, items)
    .map((remote) => ({ remote, mirror: new Mirror(remote, folders.cache), ...chooseBranch(remote, opts) }))
    .filter(({ saltenv }) => !pillarenv || saltenv === pillarenv);
  const mirrors = wanted.map(({ mirror }) => mirror);
  if (opts.get('__role') === 'minion') await refresh(mirrors, log);

  const branches = wanted.map(async ({ remote, mirror, ref, saltenv }): Promise<PillarBranch[]> => {
    // A minion names the environment, and must not get old pillar by naming a commit.
    const isMinionsChoice = remote.branch === '__env__' && ref !== remote.base && ref !== remote.all_saltenvs;
    const types = isMinionsChoice ? ['branch', 'tag'] : ['branch', 'tag', 'sha'];
    const commit = await mirror.resolve(await mirror.refs(), [ref, remote.fallback], types);
    const mount = commit ? new Mount(await treeOf(mirror, commit), remote) : undefined;
    if (mount?.hasRoot) return [{ saltenv, mount, isMounted: !!remote.mountpoint }];
    const absence = `${remote.url} has no ${mount ? `folder '${remote.root}' in` : 'branch or tag'} '${ref}'`;
    // With `__env__`, not every branch need hold pillar.
    if (mount ? remote.branch !== '__env__' : !isMinionsChoice) throw new BrineError('source.not_found', absence);
    log.warning(`${absence}, so no pillar comes from it`);
    return [];
  });
  return (await Promise.all(branches)).flat();
}
