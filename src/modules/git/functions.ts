// The functions that run one git command.
import { basename, dirname, join } from 'node:path';
import { brief } from '../../contract/brief.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { type Args, p, Param, type Params } from '../../contract/params.ts';
import { splitWords } from '../../lang/shlex.ts';
import { Dict, dict, type MaybePromise, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { flag } from '../../system/tools.ts';
import { statOf } from '../file/paths.ts';
import { setRemote } from './checkout.ts';
import { type Access, Git, loginParams, userParams, withLogin, word } from './run.ts';
import { initParams, initWords } from './states.ts';

const [off, maybe] = [p.bool.default(false), word.optional()];
const options = new Param('text or a list of words', (value) =>
  typeof value === 'string' ? splitWords(value) : p.textList.read(value),
).default([], '');
const common = { ...userParams, ignore_retcode: p.notNeeded };
const passed = { opts: options, git_opts: options };
const given = (...words: (string | undefined)[]) => words.filter((each) => each !== undefined);

/** A function of a repository, which is its first argument. */
function inRepository<P extends Params>(
  example: string,
  doc: string,
  params: P,
  run: (git: Git, args: Args<P> & Access) => MaybePromise<Value>,
): FunctionDeclaration {
  return brief(example, doc, { cwd: p.text, ...params, ...common }, (context, bound) => {
    const args = bound as Args<P> & Access & { cwd: string };
    return run(new Git(context, args.cwd, args), args);
  });
}

/** One that returns the output of the git command of its name. */
function command<P extends Params>(
  example: string,
  doc: string,
  params: P,
  words: (args: Args<P>) => string[],
  extra: Params = {},
): FunctionDeclaration {
  const action = /^git\.(\w+)/.exec(example)![1]!.replace('_', '-');
  return inRepository(example, doc, { ...params, ...passed, ...extra }, (git, bound) => {
    const args = bound as Args<P> & Args<typeof passed>;
    return git.run(...args.git_opts, action, ...args.opts, ...words(args));
  });
}

async function remotes(git: Git, redacts: boolean): Promise<Dict> {
  const found = new Dict();
  for (const [, name = '', url = '', use = ''] of (await git.run('remote', '--verbose')).matchAll(
    /^(\S+)\t(.*) \((\w+)\)/gm,
  ))
    found.set(name, new Dict(found.get(name) as Dict | undefined).set(use, redacts ? hideLogins(url) : url));
  return found;
}

async function remote(git: Git, name: string, redacts: boolean): Promise<Value> {
  const found = (await remotes(git, redacts)).get(name);
  if (!found) throw new BrineError('function.failed', `${git.cwd} has no remote '${name}'`);
  return found;
}

function fetched(before: ReadonlyMap<string, string>, after: ReadonlyMap<string, string>): Dict {
  const changes = new Dict();
  for (const [ref, id] of after) {
    const [, tag, branch] = /^refs\/(?:tags\/(.*)|remotes\/[^/]+\/(.*))/.exec(ref) ?? [];
    const [name, kind, old] = [tag ?? branch, tag ? 'tags' : 'branches', before.get(ref)];
    if (name === undefined || name === 'HEAD' || old === id) continue;
    const [added, updated] = [
      changes.get(`new ${kind}`) as Value[] | undefined,
      changes.get(`updated ${kind}`) as Dict | undefined,
    ];
    if (old)
      changes.set(`updated ${kind}`, new Dict(updated).set(name, dict({ old: old.slice(0, 7), new: id.slice(0, 7) })));
    else changes.set(`new ${kind}`, [...(added ?? []), name]);
  }
  return changes;
}

const STATUS_NAMES = new Map(Object.entries({ M: 'modified', D: 'deleted', A: 'new', '??': 'untracked' }));

export const commandFunctions = [
  inRepository('git.current_branch /srv/app', 'The branch that is checked out, or HEAD if none is.', {}, (git) =>
    git.run('rev-parse', '--abbrev-ref', 'HEAD'),
  ),
  inRepository(
    'git.revision /srv/app short=True',
    'The id of the object that a revision names.',
    { rev: word.default('HEAD'), short: off },
    (git, args) => git.run('rev-parse', '--verify', ...flag('--short', args.short), args.rev),
  ),
  inRepository(
    'git.describe /srv/app',
    'A name for a revision, from the nearest tag.',
    { rev: word.default('HEAD') },
    (git, args) => git.run('describe', '--always', args.rev),
  ),
  inRepository('git.list_branches /srv/app', 'The local branches, or the remote ones.', { remote: off }, (git, args) =>
    git.lines('for-each-ref', '--format=%(refname:short)', args.remote ? 'refs/remotes/' : 'refs/heads/'),
  ),
  inRepository('git.list_tags /srv/app', 'The tags.', {}, (git) =>
    git.lines('for-each-ref', '--format=%(refname:short)', 'refs/tags/'),
  ),
  inRepository(
    'git.is_worktree /srv/app',
    'Whether a directory is an added working tree of another repository.',
    {},
    (git) => statOf(join(git.cwd, '.git'))?.isFile() ?? false,
  ),
  inRepository('git.status /srv/app', 'The changed files, by kind of change.', {}, async (git) => {
    const found = new Dict();
    for (const entry of (await git.run('status', '--porcelain', '--no-renames', '-z')).split('\0').filter(Boolean)) {
      const kind = STATUS_NAMES.get(entry.slice(0, 2).trim()) ?? entry.slice(0, 2).trim();
      found.set(kind, [...((found.get(kind) as Value[] | undefined) ?? []), entry.slice(3)]);
    }
    return found;
  }),
  inRepository(
    'git.remotes /srv/app',
    'The URLs of each remote.',
    { redact_auth: p.bool.default(true).keywordOnly() },
    (git, args) => remotes(git, args.redact_auth),
  ),
  inRepository(
    'git.remote_get /srv/app',
    'The URLs of a remote.',
    { remote: word.default('origin'), redact_auth: p.bool.default(true).keywordOnly() },
    (git, args) => remote(git, args.remote, args.redact_auth),
  ),
  inRepository(
    'git.remote_set /srv/app https://example.com/app.git',
    'Adds or changes a remote.',
    { url: word, remote: word.default('origin'), push_url: maybe.keywordOnly(), ...loginParams },
    async (git, args) => {
      await setRemote(git, args.remote, withLogin(args.url, args));
      if (args.push_url) await git.store('--local', 'remote', 'set-url', '--push', '--', args.remote, args.push_url);
      return remote(git, args.remote, true);
    },
  ),
  inRepository(
    'git.clone /srv/app https://example.com/app.git',
    'Clones into a directory, or with name into one below it.',
    { url: word, name: maybe, ...passed, ...loginParams },
    async (git, args) => {
      await git
        .at(args.name ? git.cwd : '/')
        .run(...args.git_opts, 'clone', ...args.opts, '--', withLogin(args.url, args), args.name ?? git.cwd);
      return true;
    },
  ),
  inRepository('git.init /srv/app', 'Creates a repository.', { bare: off, ...initParams, ...passed }, (git, args) =>
    git.at(dirname(git.cwd)).run(...args.git_opts, ...initWords(args), ...args.opts, '--', basename(git.cwd)),
  ),
  inRepository(
    'git.fetch /srv/app',
    'Fetches, and returns the new and the moved branches and tags.',
    { remote: maybe, force: off, refspecs: p.textList.default([]), ...passed, ...loginParams },
    async (git, args) => {
      const before = await git.refs('show-ref');
      await git.run(
        ...args.git_opts,
        'fetch',
        ...flag('--force', args.force),
        ...args.opts,
        '--',
        ...given(args.remote),
        ...args.refspecs.flatMap((each) => each.split(',')),
      );
      return fetched(before, await git.refs('show-ref'));
    },
  ),
  inRepository(
    'git.branch /srv/app stable',
    'Creates, renames or deletes a branch, as opts say.',
    { name: maybe, ...passed },
    (git, args) => git.run(...args.git_opts, 'branch', ...args.opts, ...given(args.name)).then(() => true),
  ),
  inRepository(
    'git.submodule /srv/app update opts=--init',
    'Runs a submodule command.',
    { command: word, ...passed, ...loginParams },
    (git, args) => git.run(...args.git_opts, 'submodule', args.command, ...args.opts),
  ),
  inRepository(
    'git.stash /srv/app',
    'Runs a stash command.',
    { action: word.default('save'), ...passed },
    (git, args) => git.run(...args.git_opts, 'stash', args.action, ...args.opts),
  ),
  inRepository(
    'git.discard_local_changes /srv/app',
    'Restores files from the index.',
    { path: p.text.default('.') },
    (git, args) => git.run('checkout', '--', args.path),
  ),
  command('git.add /srv/app README', 'Stages a file.', { filename: p.text }, (args) => [
    '--verbose',
    '--',
    args.filename,
  ]),
  command('git.rm /srv/app README', 'Removes a file.', { filename: p.text }, (args) => ['--', args.filename]),
  command(
    "git.commit /srv/app 'Fix the port'",
    'Commits what is staged, or one file.',
    { message: p.text, filename: p.text.optional().keywordOnly() },
    (args) => [`--message=${args.message}`, '--', ...given(args.filename)],
  ),
  command(
    'git.symbolic_ref /srv/app HEAD',
    'Reads or sets a symbolic reference.',
    { ref: word, value: maybe },
    (args) => given(args.ref, args.value),
  ),
  inRepository(
    'git.merge_base /srv/app main,stable',
    'The best common ancestor of revisions; with is_ancestor, whether the first is one of the second.',
    {
      refs: commaList.default([]),
      octopus: off,
      is_ancestor: off,
      independent: off,
      fork_point: maybe,
      all: off,
      ...passed,
    },
    async (git, args) => {
      const options = [
        ...flag('--all', args.all),
        ...flag('--octopus', args.octopus),
        ...flag('--is-ancestor', args.is_ancestor),
        ...flag('--independent', args.independent),
        ...flag('--fork-point', args.fork_point !== undefined),
      ];
      const revisions = [...given(args.fork_point), ...args.refs];
      const found = await git.ask(...args.git_opts, 'merge-base', ...options, ...args.opts, '--', ...revisions);
      if (args.is_ancestor) return found !== undefined;
      return args.all ? (found?.split('\n') ?? []) : (found ?? '');
    },
  ),
  brief(
    'git.ls_remote /srv/app origin main',
    'The references of a remote, given by its name or its URL.',
    { cwd: p.text.default('/'), remote: word.default('origin'), ref: maybe, ...passed, ...common, ...loginParams },
    async (context, args) => {
      const words = [
        ...args.git_opts,
        'ls-remote',
        ...args.opts,
        '--',
        withLogin(args.remote, args),
        ...given(args.ref),
      ];
      return new Dict(await new Git(context, args.cwd, args).refs(...words));
    },
  ),
  command('git.checkout /srv/app stable', 'Checks a revision out.', { rev: maybe, force: off }, (args) => [
    ...flag('--force', args.force),
    ...given(args.rev),
  ]),
  command(
    'git.diff /srv/app HEAD',
    'The differences between revisions, or to the working tree.',
    { item1: maybe, item2: maybe, cached: off.keywordOnly(), paths: commaList.default([]).keywordOnly() },
    (args) => [...flag('--cached', args.cached), ...given(args.item1, args.item2), '--', ...args.paths],
  ),
  command('git.merge /srv/app origin/main', 'Merges a revision.', { rev: maybe }, (args) => given(args.rev)),
  command('git.rebase /srv/app origin/main', 'Rebases on a revision.', { rev: word.default('master') }, (args) => [
    args.rev,
  ]),
  command('git.rev_parse /srv/app HEAD', 'Runs rev-parse.', { rev: maybe }, (args) => given(args.rev)),
  command('git.reset /srv/app opts=--hard', 'Runs reset.', {}, () => []),
  command(
    'git.tag /srv/app v1.2.0',
    'Creates a tag.',
    { name: word, ref: word.default('HEAD'), message: p.text.optional() },
    (args) => [...(args.message ? [`--message=${args.message}`] : []), args.name, args.ref],
  ),
  command('git.pull /srv/app', 'Pulls.', {}, () => [], { identity: loginParams.identity }),
  command(
    'git.push /srv/app origin main',
    'Pushes.',
    { remote: maybe, ref: maybe },
    (args) => ['--', ...given(args.remote, args.ref)],
    { identity: loginParams.identity },
  ),
  brief(
    'git.remote_refs https://example.com/app.git',
    'The references of a remote repository.',
    { url: word, heads: off, tags: off, ...common, ...loginParams },
    async (context, args) =>
      new Dict(
        await new Git(context, '/', args).refs(
          'ls-remote',
          ...flag('--heads', args.heads),
          ...flag('--tags', args.tags),
          '--',
          withLogin(args.url, args),
        ),
      ),
  ),
  brief('git.version', "git's version, as text or as numbers.", { versioninfo: off }, async (context, args) => {
    const version = /\d[\d.]*\d/.exec(await new Git(context, '/', {}).run('--version'))![0];
    return args.versioninfo ? version.split('.').map(Number) : version;
  }),
];
