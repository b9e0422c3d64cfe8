// `git.latest`.
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { planned } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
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
  type Revision,
  setRemote,
  updateSubmodules,
} from './checkout.ts';
import { Git, loginParams, userParams, withLogin, word } from './run.ts';

const [off, on] = [p.bool.default(false), p.bool.default(true)];
const params = {
  name: word,
  target: pathParam,
  rev: word.default('HEAD'),
  branch: word.optional(),
  ...userParams,
  update_head: on,
  force_checkout: off,
  force_clone: off,
  force_fetch: off,
  force_reset: new Param("True, False or 'remote-changes'", (value) =>
    typeof value === 'boolean' || value === 'remote-changes' ? value : undefined,
  ).default(false),
  submodules: off,
  bare: off,
  mirror: off,
  remote: word.default('origin'),
  fetch_tags: on,
  sync_tags: on,
  depth: p.int.optional(),
  ...loginParams,
  refspec_branch: word.default('*'),
  refspec_tag: word.default('*'),
};

interface Task extends Args<typeof params> {
  readonly git: Git;
  readonly url: string;
  readonly refs: ReadonlyMap<string, string>;
  readonly wanted: Revision | undefined;
}

const conflict = (message: string) => new BrineError('file.conflict', message);
const revisionChange = (old: string | undefined, id: string | undefined) =>
  id === old ? undefined : dict({ old: old ?? null, new: id ?? null });

/** Undefined leaves the upstream as it is, and null unsets it. */
function upstreamFor({ wanted, remote }: Task): string | null | undefined {
  if (wanted?.kind === 'branch') return `refs/remotes/${remote}/${wanted.name}`;
  return wanted?.kind === 'head' ? undefined : null;
}

async function upstreamDiffers(git: Git, task: Task, branch: string | undefined): Promise<boolean> {
  if (!branch || upstreamFor(task) === undefined) return false;
  const [remote, merge] = await Promise.all(
    ['remote', 'merge'].map((key) => git.ask('config', '--get', `branch.${branch}.${key}`)),
  );
  return upstreamFor(task) === null
    ? merge !== undefined
    : remote !== task.remote || merge !== `refs/heads/${task.wanted?.name}`;
}

async function setUpstream(git: Git, task: Task): Promise<void> {
  const branch = await git.branch();
  if (!(await upstreamDiffers(git, task, branch))) return;
  if (upstreamFor(task) === null) return void (await git.run('branch', '--unset-upstream'));
  // `branch --set-upstream-to` refuses a branch that a shallow clone does not follow.
  await git.run('config', `branch.${branch}.remote`, task.remote);
  await git.run('config', `branch.${branch}.merge`, `refs/heads/${task.wanted?.name}`);
}

function planClone(context: StateContext, task: Task): Plan {
  const { git, wanted, target, branch } = task;
  const isBare = task.bare || task.mirror;
  const changes = dict({
    'forced clone': isOccupied(target, task.force_clone, 'force_clone') || undefined,
    new: `${hideLogins(task.name)} => ${target}`,
  });
  return planned(hideLogins(task.name), `cloned into ${target}`, changes, async () => {
    const shallow = task.depth ? [`--depth=${task.depth}`, ...valued('--branch', wanted?.name)] : [];
    await buildRepository(git, task.user ?? context.runas, async (fresh) => {
      const origin = valued('--origin', task.remote === 'origin' ? undefined : task.remote);
      await fresh.run(
        'clone',
        ...flag(task.mirror ? '--mirror' : '--bare', isBare),
        ...origin,
        ...shallow,
        '--',
        task.url,
        '.',
      );
      if (isBare || !wanted) return;
      const id = await requireCommit(fresh, wanted.id);
      await (branch ? fresh.run('checkout', '-B', branch, id) : fresh.run('reset', '--hard', id));
      await setUpstream(fresh, task);
      if (task.submodules) await updateSubmodules(fresh);
    });
    const revision = revisionChange(undefined, await git.commit('HEAD'));
    return revision ? changes.set('revision', revision) : changes;
  });
}

async function planBareFetch(task: Task): Promise<Outcome | Plan> {
  const { git, target } = task;
  const [own, old] = [await git.refs('show-ref'), await git.commit('HEAD')];
  const followed = [...task.refs].filter(([name]) =>
    (task.mirror ? /^refs\/.*[^}]$/ : /^refs\/(heads|tags)\/.*[^}]$/).test(name),
  );
  const stale = followed.filter(([name, id]) => own.get(name) !== id).map(([name]) => name);
  if (task.mirror) stale.push(...[...own.keys()].filter((name) => !task.refs.has(name)));
  const hasUrl = (await remoteUrl(git, task.remote)) === task.url;
  if (stale.length === 0 && hasUrl) return succeeded(`${target} is up to date`);
  return planned(target, 'fetched', dict({ refs: stale }), async () => {
    if (!hasUrl) await setRemote(git, task.remote, task.url);
    const specs = task.mirror ? ['+refs/*:refs/*'] : ['refs/heads/*:refs/heads/*', 'refs/tags/*:refs/tags/*'];
    await git.run(
      'fetch',
      ...flag('--prune', task.mirror),
      ...flag('--force', task.force_fetch),
      '--',
      task.remote,
      ...specs,
    );
    return dict({ refs: stale, revision: revisionChange(old, await git.commit('HEAD')) });
  });
}

async function tagChanges({ git, refs, wanted, ...task }: Task) {
  const namesIn = (all: ReadonlyMap<string, string>) =>
    [...all.keys()].flatMap((name) => /^refs\/tags\/(.*[^}])$/.exec(name)?.[1] ?? []);
  const own = await git.refs('show-ref', '--tags');
  const [local, remote] = [new Set(namesIn(own)), new Set(namesIn(refs))];
  const followsAll = task.fetch_tags && !task.depth && task.refspec_tag === '*';
  const key = `refs/tags/${wanted?.name}`;
  if (wanted?.kind === 'tag' && own.has(key) && own.get(key) !== refs.get(key) && !task.force_reset)
    throw conflict(`the tag ${wanted.name} has moved in the remote repository; force_reset follows it`);
  return {
    added: followsAll ? [...remote].filter((name) => !local.has(name)) : [],
    deleted: task.sync_tags ? [...local].filter((name) => !remote.has(name)) : [],
  };
}

async function fetch({ git, wanted, remote, ...task }: Task, newTags: readonly string[]): Promise<void> {
  const branches = task.depth ? (wanted?.kind === 'branch' ? wanted.name : undefined) : task.refspec_branch;
  const specs = [
    ...(branches ? [`refs/heads/${branches}:refs/remotes/${remote}/${branches}`] : []),
    ...(wanted?.kind === 'head' ? ['HEAD'] : []),
    ...(wanted?.kind === 'tag' ? [`+refs/tags/${wanted.name}:refs/tags/${wanted.name}`] : []),
    ...(newTags.length > 0 || wanted?.kind === 'id'
      ? [`+refs/tags/${task.refspec_tag}:refs/tags/${task.refspec_tag}`]
      : []),
  ];
  // Without an empty refmap the clone's own forced refspec would apply as well.
  await git.run(
    'fetch',
    '--refmap=',
    ...flag('--force', task.force_fetch),
    ...flag('--no-tags', !task.fetch_tags),
    '--',
    remote,
    ...specs,
  );
}

/** Moves the checkout to a commit. True if that discarded anything. */
async function moveTo({ git, target, branch, ...task }: Task, id: string, isDirty: boolean): Promise<boolean> {
  const switches = branch !== undefined && branch !== (await git.branch());
  const base = await git.commit(switches ? `refs/heads/${branch}` : 'HEAD');
  const isForward = base === undefined || (await git.ask('merge-base', '--is-ancestor', base, id)) !== undefined;
  if (!isForward && !task.force_reset)
    throw conflict(`${target} cannot be fast-forwarded to ${task.rev}; force_reset discards its own commits`);
  if (switches)
    await git.run('checkout', ...flag('--force', task.force_checkout), ...(base ? [branch, '--'] : ['-b', branch, id]));
  const discards = !isForward || (isDirty && Boolean(task.force_reset) && !switches);
  await (discards ? git.run('reset', '--hard', id) : git.run('merge', '--ff-only', id));
  return discards;
}

async function planUpdate(task: Task): Promise<Outcome | Plan> {
  const { git, wanted, target, remote } = task;
  const [head, branch, url] = await Promise.all([git.commit('HEAD'), git.branch(), remoteUrl(git, remote)]);
  if (!wanted && head) throw conflict(`the remote repository is empty, and ${target} is not`);
  const isDirty =
    head !== undefined &&
    (await git.ask('diff', '--quiet', ...flag('--ignore-submodules', !task.submodules), 'HEAD', '--')) === undefined;
  const known = wanted && (await git.commit(wanted.id));
  const switches = wanted !== undefined && task.branch !== undefined && task.branch !== branch;
  const isBehind = wanted !== undefined && (known === undefined || known !== head);
  const moves =
    switches || (isBehind && task.update_head) || (isDirty && task.force_reset === true && task.update_head);
  if (isDirty && switches && !task.force_checkout)
    throw conflict(`${target} has uncommitted changes; force_checkout discards them`);
  if (isDirty && moves && !switches && !task.force_reset)
    throw conflict(`${target} has uncommitted changes; force_reset discards them`);
  const tags = await tagChanges(task);
  const fetches =
    wanted !== undefined && (known === undefined || tags.added.length > 0 || (moves && wanted.kind !== 'id'));
  const tracks = wanted !== undefined && (await upstreamDiffers(git, task, branch));
  const changes = dict({
    new: url === undefined ? `${hideLogins(task.name)} => ${remote}` : undefined,
    [`remotes/${remote}`]:
      url !== undefined && url !== task.url ? dict({ old: hideLogins(url), new: hideLogins(task.url) }) : undefined,
    new_tags: tags.added.length > 0 ? tags.added : undefined,
    deleted_tags: tags.deleted.length > 0 ? tags.deleted : undefined,
    'local branch': switches ? dict({ old: branch ?? null, new: task.branch }) : undefined,
    'forced update': (isDirty && moves) || undefined,
    revision: moves ? revisionChange(head, known ?? wanted?.id) : undefined,
  });
  if (changes.size === 0 && !fetches && !tracks)
    return succeeded(`${target} is up to date${isDirty ? ', with uncommitted changes' : ''}`);
  return planned(target, moves ? `brought to ${task.rev}` : 'updated', changes, async () => {
    if (url !== task.url) await setRemote(git, remote, task.url);
    if (fetches) await fetch(task, tags.added);
    if (moves && wanted) {
      const id = await requireCommit(git, wanted.id);
      if (await moveTo(task, id, isDirty)) changes.set('forced update', true);
      if (id !== head) changes.set('revision', revisionChange(head, id)!);
      if (task.submodules) await updateSubmodules(git);
    }
    if (tags.deleted.length > 0) await git.run('tag', '--delete', '--', ...tags.deleted);
    if (wanted) await setUpstream(git, task);
  });
}

export const latest = defineState({
  name: 'git.latest',
  doc: 'Keeps a clone at a branch, tag or commit of its remote. Local work is discarded only by a force_ argument.',
  example: 'https://example.com/app.git:\n  git.latest:\n    - target: /srv/app\n    - rev: main\n    - branch: main',
  params,
  async plan(context, args) {
    const later = planForLater(context, args.target, args);
    if (later) return later;
    const isBare = args.bare || args.mirror;
    if (isBare && args.rev !== 'HEAD')
      throw new BrineError('argument.invalid', "'rev' cannot be used with 'bare' or 'mirror'");
    const exists = isRepository(args.target, isBare);
    const [git, url] = [new Git(context, args.target, args), withLogin(args.name, args)];
    const refs = await (exists ? git : git.at('/')).refs('ls-remote', '--', url);
    const task = { ...args, git, url, refs, wanted: resolveRevision(refs, args.rev) };
    if (args.depth && task.wanted?.kind === 'id')
      throw new BrineError('argument.invalid', "with 'depth', 'rev' must be a branch or a tag");
    return !exists ? planClone(context, task) : isBare ? planBareFetch(task) : planUpdate(task);
  },
});
