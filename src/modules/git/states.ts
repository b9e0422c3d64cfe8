// `git.cloned`, `git.detached` and `git.present`.
import { defineState, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { hideLogins } from '../../system/logins.ts';
import { flag, valued } from '../../system/tools.ts';
import { pathParam } from '../file/paths.ts';
import {
  buildRepository,
  isOccupied,
  isRepository,
  planForLater,
  remoteUrl,
  requireCommit,
  resolveRevision,
  setRemote,
  updateSubmodules,
} from './checkout.ts';
import { Git, loginParams, userParams, withLogin, word } from './run.ts';

const [off, text] = [p.bool.default(false), p.text.optional()];

export const initParams = { template: text, separate_git_dir: text, shared: text };

export function initWords(args: { bare: boolean } & Record<keyof typeof initParams, string | undefined>): string[] {
  return [
    'init',
    ...flag('--bare', args.bare),
    ...valued('--template', args.template),
    ...valued('--separate-git-dir', args.separate_git_dir),
    ...valued('--shared', args.shared?.toLowerCase()),
  ];
}

export const cloneStates = [
  defineState({
    name: 'git.cloned',
    doc: 'Clones a repository once, and keeps it on a branch. It never fetches.',
    example: 'https://example.com/app.git:\n  git.cloned:\n    - target: /srv/app',
    params: { name: word, target: pathParam, branch: word.optional(), ...userParams, ...loginParams },
    async plan(context, args) {
      const { target, branch } = args;
      const [git, later] = [new Git(context, target, args), planForLater(context, target, args)];
      if (later) return later;
      if (!isRepository(target)) {
        isOccupied(target, false, 'git.latest with force_clone');
        const clone = async (fresh: Git) =>
          void (await fresh.run('clone', ...valued('--branch', branch), '--', withLogin(args.name, args), '.'));
        return planned(
          hideLogins(args.name),
          `cloned into ${target}`,
          dict({ new: `${hideLogins(args.name)} => ${target}` }),
          () => buildRepository(git, args.user ?? context.runas, clone),
        );
      }
      const old = (await git.branch()) ?? 'HEAD';
      const isAtTag = old === 'HEAD' && (await git.commit(`refs/tags/${branch}`)) === (await git.commit('HEAD'));
      if (branch === undefined || branch === old || isAtTag) return succeeded(`${target} is cloned`);
      return planned(target, `switched to ${branch}`, dict({ branch: dict({ old, new: branch }) }), () =>
        git.run('checkout', branch, '--'),
      );
    },
  }),
  defineState({
    name: 'git.detached',
    doc: 'Keeps a clone at a commit, tag or branch of its remote, on no local branch.',
    example: 'https://example.com/app.git:\n  git.detached:\n    - rev: v1.2.0\n    - target: /srv/app',
    params: {
      name: word,
      rev: word,
      target: pathParam,
      remote: word.default('origin'),
      ...userParams,
      force_clone: off,
      force_checkout: off,
      fetch_remote: p.bool.default(true),
      hard_reset: off,
      submodules: off,
      ...loginParams,
    },
    async plan(context, args) {
      const { target, remote, rev } = args;
      const [git, url, later] = [
        new Git(context, target, args),
        withLogin(args.name, args),
        planForLater(context, target, args),
      ];
      if (later) return later;
      const exists = isRepository(target);
      const forced = !exists && isOccupied(target, args.force_clone, 'force_clone');
      const old = exists ? await git.commit('HEAD') : undefined;
      const isLocal =
        exists && (!args.fetch_remote || (/^[\da-f]{7,64}$/.test(rev) && (await git.commit(rev)) !== undefined));
      const wanted = isLocal
        ? ((await git.commit(`refs/remotes/${remote}/${rev}`)) ?? (await requireCommit(git, rev)))
        : (resolveRevision(await git.at(exists ? target : '/').refs('ls-remote', '--', url), rev)?.id ?? rev);
      const resets = exists && args.hard_reset && (await git.ask('diff', '--quiet', 'HEAD', '--')) === undefined;
      if (old === wanted && !resets) return succeeded(`${target} is at ${rev}`);
      const checkOut = async (at: Git) => {
        await at.run(
          'checkout',
          '--detach',
          ...flag('--force', args.force_checkout || args.hard_reset),
          await requireCommit(at, wanted),
        );
        if (args.submodules) await updateSubmodules(at);
      };
      const changesTo = (id: string | undefined) =>
        dict({ 'forced clone': forced || undefined, HEAD: dict({ old: old ?? null, new: id }) });
      const work = async () => {
        if (exists) {
          if ((await remoteUrl(git, remote)) !== url) await setRemote(git, remote, url);
          if (!isLocal) await git.run('fetch', '--force', '--tags', '--', remote);
          await checkOut(git);
        } else {
          await buildRepository(git, args.user ?? context.runas, (fresh) =>
            fresh.run('clone', `--origin=${remote}`, '--', url, '.').then(() => checkOut(fresh)),
          );
        }
        return changesTo(await git.commit('HEAD'));
      };
      return unpredicted(context, planned(target, `brought to ${rev}`, changesTo(wanted), work));
    },
  }),
  defineState({
    name: 'git.present',
    doc: 'Creates a repository, bare unless told otherwise.',
    example: '/srv/git/app.git:\n  git.present',
    params: { name: pathParam, force: off, bare: p.bool.default(true), ...initParams, ...userParams },
    plan(context, args) {
      if (isRepository(args.name, args.bare)) return succeeded(`${args.name} is a repository`);
      const changes = dict({ 'forced init': isOccupied(args.name, args.force, 'force') || undefined, new: args.name });
      const init = async (fresh: Git) => void (await fresh.run(...initWords(args)));
      return planned(`The repository ${args.name}`, 'created', changes, () =>
        buildRepository(new Git(context, args.name, args), args.user ?? context.runas, init),
      );
    },
  }),
];
