import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { saveBatch } from '../../src/git/blobs.ts';
import { Gitfs } from '../../src/git/gitfs.ts';
import { pillarBranches } from '../../src/git/pillar-branches.ts';
import { runGit } from '../../src/git/program.ts';
import { gitfsRemotes, pillarRemotes } from '../../src/git/remotes.ts';
import { takeLogin } from '../../src/git/url.ts';
import { Revisions } from '../../src/master/revisions.ts';
import { Repository } from '../helpers/git.ts';
import { needProgram } from '../helpers/servers.ts';
import { until } from '../helpers/processes.ts';

function scratch({ onTestFinished }) {
  const folder = mkdtempSync(join(tmpdir(), 'brine-git-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function optsOf(folder, text) {
  writeFileSync(join(folder, 'master'), `fileserver_backend: [gitfs]\n${text}`);
  return loadConfig('master', folder).opts;
}

test('a login is taken out of a URL whole', () => {
  const hosts = fc.constantFrom('example.test/a.git', 'example.test:8443/a@b.git', '[::1]:8443/a@b');
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), fc.string(), hosts, (user, password, rest) => {
      const written = `https://${encodeURIComponent(user)}:${encodeURIComponent(password)}@${rest}`;
      expect(takeLogin(written)).toEqual({ url: `https://${rest}`, login: { user, password } });
      expect(takeLogin(`https://${rest}`)).toEqual({ url: `https://${rest}`, login: undefined });
    }),
    { seed: 7 },
  );
  for (const password of ['a/b', 'a@b', 'a:b%'])
    expect(takeLogin(`https://me:${password}@host/a`)).toEqual({
      url: 'https://host/a',
      login: { user: 'me', password },
    });
  expect(takeLogin('ssh://git:secret@host/a').url).toBe('ssh://git@host/a');
  expect(takeLogin('git@host:a.git').url).toBe('git@host:a.git');
});

test("git's batch output is unpacked wherever it is split", async (context) => {
  const root = scratch(context);
  const blobs = fc.array(fc.uint8Array({ maxLength: 40 }).map(Buffer.from), { maxLength: 4 });
  const property = fc.asyncProperty(blobs, fc.integer({ min: 1, max: 30 }), async (contents, size) => {
    const folder = mkdtempSync(join(root, 'case'));
    const parts = contents.flatMap((content, id) => [`${id} blob ${content.length}\n`, content, '\nff missing\n']);
    const output = Buffer.concat(parts.map((part) => Buffer.from(part)));
    async function* chunks() {
      for (let at = 0; at < output.length; at += size) yield output.subarray(at, at + size);
    }
    await saveBatch(chunks(), folder);
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name)))).toEqual(contents);
  });
  await fc.assert(property, { seed: 7 });
});

test.for([
  ['gitfs_remotes:\n  - /a:\n    - mountpont: x', "master:4: a git remote has no option 'mountpont'. Did you mean"],
  ['gitfs_remotes:\n  - /a:\n    - password hunter2', "master:4: a git remote has no option 'password'."],
  ['gitfs_remotes:\n  - /a:\n    - ssl_verify: maybe', "master:4: the option 'ssl_verify' must be True or False"],
  ['gitfs_remotes:\n  - /a:\n    - root: ../b', "master:3: '../b' leads out of the tree"],
  ['gitfs_remotes:\n  - --upload-pack=id', "master:3: '--upload-pack=id' is not the address"],
  [
    'gitfs_remotes:\n  - http://host/a: [user: me, password: hunter2]',
    'master:3: http://host/a would get its password',
  ],
  ['ext_pillar:\n  - git:\n    - master /a root=b', 'master:4: options go under the remote'],
])('a mistake in a remote is named with its place: %j', ([text, message], context) => {
  const opts = optsOf(scratch(context), text);
  expect(() => [gitfsRemotes(opts), pillarRemotes(opts)]).toThrow(message);
});

test.for([
  'gitfs_remotes: https://me:hunter2@host/a',
  'gitfs_remotes: [main https://me:hunter2@host/a]',
  'gitfs_remotes: [git+https://hunter2@host/a]',
  'ext_pillar: git main https://me:hunter2@host/a',
  'ext_pillar: [git: [main main https://me:hunter2@host/a]]',
])('a misplaced login is refused and not shown: %j', (text, context) => {
  const read = () => [gitfsRemotes, pillarRemotes].map((remotesOf) => remotesOf(optsOf(scratch(context), text)));
  expect(read).toThrow(/master:2: (?!.*hunter2)/);
});

test('a minion can name only commits that a master has served for that environment', () => {
  const commits = [['remote', 'a'.repeat(40)]];
  const revision = new Revisions('one').seal('base', commits);
  expect(new Revisions('one').open('base', revision)).toEqual(commits);
  expect(() => new Revisions('one').open('dev', revision)).toThrow('has served');
  expect(() => new Revisions('two').open('base', revision)).toThrow('has served');
  expect(() => new Revisions('one').open('base', revision.replace('aaaa"', 'aaab"'))).toThrow('has served');
});

test('a mirror gets over damaged content and an abandoned lock, and serves commits only as allowed', async (context) => {
  const folder = scratch(context);
  const repository = new Repository(context, join(folder, 'tree'));
  const first = repository.commit({ motd: 'one' });
  const open = (more = '') =>
    new Gitfs(gitfsRemotes(optsOf(folder, `gitfs_remotes: [${repository.folder}]\n${more}`)), folder);
  const read = async (files, saltenv) => (await (await files.find(saltenv, 'motd'))?.read())?.toString();
  const early = open();
  expect(await read(early, 'base')).toBe('one');

  const [mirror] = early.mirrors;
  const lock = join(mirror.repository, 'refs/remotes/origin/master.lock');
  writeFileSync(lock, '');
  repository.commit({ motd: 'two' });
  expect((await mirror.update()).problem).toContain('master.lock');
  utimesSync(lock, 0, 0);
  expect((await mirror.update()).problem).toBeUndefined();
  writeFileSync(join(mirror.blobs.folder, createHash('sha1').update('blob 3\0two').digest('hex')), '\0\0\0');
  expect([await read(early, 'base'), await read(open(), 'base')]).toEqual(['one', 'two']);

  expect(await read(open(), first.slice(0, 8))).toBe('one');
  expect(await read(open(), 'master~1')).toBeUndefined();
  expect(await read(open('gitfs_ref_types: [branch]'), first)).toBeUndefined();
  expect(await read(open('gitfs_saltenv_whitelist: [base]'), first)).toBeUndefined();
  expect(await read(open('gitfs_fallback: master'), 'nowhere')).toBe('two');
});

const gitfsOf = (folder, text) => new Gitfs(gitfsRemotes(optsOf(folder, text)), folder);
const motdOf = async (files, saltenv) => (await (await files.find(saltenv, 'motd'))?.read())?.toString();

// The environments are those that Salt 3006 lists, but for the last two, where it serves nothing.
test.for([
  ['saltenv_whitelist: "base,dev"', { base: 'master', dev: 'dev' }],
  ['saltenv_blacklist: "dev, v1"', { base: 'master' }],
  ['ref_types: "Branch,sha"', { base: 'master', dev: 'dev' }],
  ['saltenv: [base: [ref: dev]]', { base: 'dev', master: 'master', v1: 'master' }],
  ['saltenv: [qa: [ref: gone]], fallback: dev', { base: 'master', dev: 'dev', qa: 'dev', v1: 'master' }],
  ['disable_saltenv_mapping: True, fallback: master', { base: 'master' }],
  ['base: gone, all_saltenvs: v1, saltenv_whitelist: base', { base: 'master' }],
  ['base: gone, fallback: dev, saltenv_whitelist: base', { base: 'dev' }],
])('a remote with %s lists the environments that it serves', async ([options, expected], context) => {
  const folder = scratch(context);
  const repository = new Repository(context, join(folder, 'tree'));
  repository.git('tag', 'v1', repository.commit({ motd: 'master' }));
  repository.git('checkout', '-qb', 'dev');
  repository.commit({ motd: 'dev' });
  const files = gitfsOf(folder, `gitfs_remotes: [${repository.folder}: [${options}]]`);
  expect(await files.environments()).toEqual(Object.keys(expected));
  for (const [saltenv, motd] of Object.entries(expected)) expect(await motdOf(files, saltenv)).toBe(motd);
  // Unlike Salt, Brine also serves a mapped branch under its own name.
  expect(await motdOf(files, 'dev')).toBe(options.includes('ref: dev') ? 'dev' : expected.dev);
});

test('the general lists can be texts with commas too', (context) => {
  const text = 'gitfs_remotes: [/a]\ngitfs_ref_types: Branch, tag\ngitfs_saltenv_blacklist: dev,qa';
  expect(gitfsRemotes(optsOf(scratch(context), text))).toMatchObject([
    { ref_types: ['branch', 'tag'], saltenv_blacklist: ['dev', 'qa'] },
  ]);
});

test('a shallow clone is served, and followed when it is made again', async (context) => {
  const folder = scratch(context);
  const [repository, clone] = [new Repository(context, join(folder, 'tree')), join(folder, 'clone')];
  for (const motd of ['one', 'two']) {
    for (const text of ['draft', motd]) repository.commit({ motd: text });
    rmSync(clone, { recursive: true, force: true });
    repository.git('clone', '-q', '--depth=1', `file://${repository.folder}`, clone);
    const files = gitfsOf(folder, `gitfs_remotes: [${clone}]`);
    await files.mirrors[0].update();
    expect(await motdOf(files, 'base')).toBe(motd);
  }
});

test('a request that waits for a first fetch which hangs does not start another', async (context) => {
  needProgram(context, 'git');
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => void (vi.useRealTimers(), server.close(), sockets.forEach((each) => each.destroy())));
  const url = `git://127.0.0.1:${server.address().port}/a`;
  const [mirror] = gitfsOf(scratch(context), `gitfs_remotes: ['${url}']\ngitfs_timeout: 5`).mirrors;
  const first = mirror.update();
  await until(() => sockets.length > 0);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 30_000 });
  const waiting = mirror.refs();
  sockets[0].destroy();
  await first;
  await expect(waiting).rejects.toThrow('no earlier copy');
  expect(sockets).toHaveLength(1);
});

test("git finds the user's configuration under systemd, which sets no HOME", async (context) => {
  needProgram(context, 'git');
  context.onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('HOME', undefined);
  const home = await runGit(scratch(context), ['home'], { config: ['alias.home=!printf %s "$HOME"'] });
  expect(home).toBe(userInfo().homedir);
});

test('git_pillar fails for a root that is missing, unless the branch follows the environment', async (context) => {
  const folder = scratch(context);
  const repository = new Repository(context, join(folder, 'tree'));
  repository.commit({ 'pillar/top.sls': '' });
  const warnings = [];
  const branches = async (branch, options, more = '') => {
    const opts = optsOf(folder, `ext_pillar: [git: [${branch} ${repository.folder}: [${options}]]]\n${more}`);
    const surroundings = { opts, folders: { cache: folder }, log: { warning: (text) => warnings.push(text) } };
    return (await pillarBranches(surroundings, opts.get('ext_pillar')[0].get('git'))).map(({ saltenv }) => saltenv);
  };
  expect(await branches('master', 'root: pillar')).toEqual(['base']);
  await expect(branches('master', 'root: pillars')).rejects.toThrow("has no folder 'pillars' in 'master'");
  expect(await branches('__env__', 'root: pillars')).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining("has no folder 'pillars'")]);
  expect(await branches('__env__', 'all_saltenvs: master, env: base', 'pillarenv: qa')).toEqual(['qa']);
});
