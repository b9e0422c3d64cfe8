// The runners that fetch the remotes of gitfs and git_pillar, and say how they stand.
import { p } from '../../contract/params.ts';
import { takeLogin } from '../../git/url.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { formatTime } from '../../system/time.ts';
import type { GitUse, Watched } from '../git-keeper.ts';
import { defineRunner, type RunnerContext } from './declare.ts';
import { backend, chosenBackends } from './fileserver.ts';

function watchedFor({ git }: RunnerContext, use: GitUse): Watched[] {
  return git?.watched.filter((each) => each.use === use) ?? [];
}

function isNamed({ remote }: Watched, given: string): boolean {
  return given === remote.name || takeLogin(given).url === remote.url;
}

const update = defineRunner({
  name: 'fileserver.update',
  doc: 'Fetch the gitfs remotes now, or those named. Returns True, or the reason for each that failed.',
  example: 'fileserver.update',
  params: { backend, remotes: p.textList.optional(), saltenv: p.notNeeded },
  async run(context, args) {
    const all = chosenBackends(context, args.backend).includes('gitfs') ? watchedFor(context, 'gitfs') : [];
    const names = args.remotes?.flatMap((each) => each.split(','));
    const unknown = names?.find((name) => !all.some((each) => isNamed(each, name)));
    if (unknown !== undefined)
      throw new BrineError('argument.invalid', `'${takeLogin(unknown).url}' is no gitfs remote`);
    const chosen = all.filter((each) => names?.some((name) => isNamed(each, name)) ?? true);
    const outcomes = (await context.git?.updateEverywhere(chosen)) ?? [];
    const troubles = [...new Set(outcomes.flatMap(({ trouble }) => trouble ?? []))];
    context.presentation.isFailure = troubles.length > 0;
    return troubles.length > 0 ? troubles : true;
  },
});

const updatePillar = defineRunner({
  name: 'git_pillar.update',
  doc: 'Fetch the git_pillar remotes now. Each gives True if it has changed, None if not, and False if it failed.',
  example: 'git_pillar.update branch=master',
  params: { branch: p.text.optional(), repo: p.text.optional() },
  async run(context, { branch, repo }) {
    const chosen = watchedFor(context, 'git_pillar').filter(
      (each) => (branch === undefined || branch === each.remote.branch) && (repo === undefined || isNamed(each, repo)),
    );
    if (chosen.length === 0) throw new BrineError('argument.invalid', "no git remote in 'ext_pillar' matches");
    const outcomes = (await context.git?.updateEverywhere(chosen)) ?? [];
    context.presentation.isFailure = outcomes.some(({ trouble }) => trouble);
    const results = outcomes.map(({ trouble, hasChanged }, index): [string, Value] => {
      const { remote } = chosen[index]!;
      return [`${remote.branch} ${remote.url}`, trouble ? false : hasChanged || null];
    });
    return new Dict(results);
  },
});

const status = defineRunner({
  name: 'fileserver.status',
  doc: "Show when this master last fetched each remote of gitfs and git_pillar, its branches' commits, and any failure.",
  example: 'fileserver.status',
  params: {},
  run({ git, presentation }) {
    const entries = (git?.watched ?? []).map(({ mirror }): [string, Value] => {
      const { good, problem = null } = mirror.record() ?? {};
      presentation.isFailure ||= problem !== null;
      const fetched = good ? formatTime(good.fetchedAt) : null;
      return [mirror.remote.url, dict({ fetched, problem, branches: new Dict(good?.branches ?? []) })];
    });
    return new Dict(entries);
  },
});

const clearCache = defineRunner({
  name: 'fileserver.clear_cache',
  doc: "Delete this master's copies of the git remotes. They are fetched anew when they are next needed.",
  example: 'fileserver.clear_cache',
  params: { backend },
  async run(context, args) {
    const isAll = args.backend.length === 0;
    const watched = isAll ? (context.git?.watched ?? []) : watchedFor(context, 'gitfs');
    const cleared = isAll || chosenBackends(context, args.backend).includes('gitfs') ? watched : [];
    for (const { mirror } of cleared) await mirror.remove();
    return cleared.length > 0 ? dict({ cleared: [...new Set(cleared.map(({ remote }) => remote.url))] }) : new Dict();
  },
});

export const gitRunners = [update, updatePillar, status, clearCache];
