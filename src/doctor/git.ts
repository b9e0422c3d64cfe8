// Checks the git remotes by their last fetch. It fetches nothing itself.
import type { Config } from '../config/load.ts';
import { refsFor } from '../git/environments.ts';
import { isLikeCommitId, Mirror } from '../git/mirror.ts';
import { chooseBranch } from '../git/pillar-branches.ts';
import { requireProgram } from '../git/program.ts';
import { gitfsRemotes, pillarRemotes, type Remote } from '../git/remotes.ts';
import { allMirrors } from '../git/survey.ts';
import { Dict } from '../lang/values.ts';
import { describeMoment } from '../system/time.ts';
import { saw, type Walk } from './walk.ts';

const REMOTE_ADVICE = "Check the remote and its credentials, then run 'brine-run fileserver.update'.";
const BASE_ADVICE = "So it gives nothing to the environment base. Name its branch in 'base' or gitfs_base.";
const PILLAR_ADVICE = 'That stops the state runs that need it. Name its branch in ext_pillar or git_pillar_base.';

export function checkGit(walk: Walk, config: Config): Promise<void> {
  return walk.untilFailure(async () => {
    await walk.check('git', 'Install it.', () => saw(['git', 'flock'].map(requireProgram).join(', ')));
    const mirrors = await walk.check('git', 'Correct the setting.', () => {
      const value = allMirrors(config);
      return { value, detail: `remotes: ${value.length}` };
    });
    for (const mirror of mirrors) {
      const look = () => {
        const record = mirror.record();
        const trouble = mirror.trouble(record);
        if (trouble && !record?.good) throw new Error(trouble);
        if (trouble) return saw(trouble, REMOTE_ADVICE);
        const when = record?.good ? describeMoment(record.good.fetchedAt, Date.now()) : 'when the master starts';
        return saw(`${mirror.remote.url}: fetched ${when}`);
      };
      await walk.untilFailure(() => walk.check('git', REMOTE_ADVICE, look));
    }
    await checkBranches(walk, config);
  });
}

/** Salt's default is `master`, and many repositories have `main`. A commit's id is taken on trust. */
async function checkBranches(walk: Walk, { opts, folders }: Config): Promise<void> {
  const expectOneOf = async (remote: Remote, names: readonly string[], advice: string) => {
    const good = new Mirror(remote, folders.cache).record()?.good;
    if (!good || names.length === 0) return;
    const known = new Map([...good.branches, ...good.tags]);
    if (!names.some((name) => known.has(name) || isLikeCommitId(name)))
      await walk.check('git', advice, () => saw(`${remote.url} has no branch or tag '${names[0]}'`, advice));
  };
  for (const remote of gitfsRemotes(opts)) await expectOneOf(remote, refsFor(remote, 'base'), BASE_ADVICE);
  for (const remote of pillarRemotes(opts))
    await expectOneOf(remote, [chooseBranch(remote, new Dict()).ref, remote.fallback], PILLAR_ADVICE);
}
