// The `git` module against git's own HTTPS backend. GIT_TRACE lists the command line of everything that git runs.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, lstatSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testContext, writeFiles } from '../helpers/context.ts';
import { Repository, startGitServer } from '../helpers/git.ts';
import { call } from '../state/helpers.ts';

const PASSWORD = 'hush/&"\\;#@ é';
const LOGIN = `ann:${encodeURIComponent(PASSWORD)}`;

async function setUp(t, login = `ann:${PASSWORD}`) {
  const { context, root, logged } = testContext();
  const app = new Repository(t, join(root, 'app'));
  app.commit({ a: '1' });
  const server = await startGitServer(t, root, login);
  const trace = join(root, 'trace');
  Object.assign(context.environment, {
    HOME: root,
    GIT_SSL_CAINFO: server.authority,
    GIT_TRACE: trace,
    TEST_GROUP: 'git',
  });
  const said = [];
  const state = async (fun, kwargs) => {
    const [result] = Object.values(await call(context, 'state.single', [fun], kwargs));
    said.push(result.comment, JSON.stringify(result.changes));
    return result;
  };
  const stored = (folder, key) => execFileSync('git', ['config', key], { cwd: folder, encoding: 'utf8' }).trim();
  const expectNoLeak = () => {
    expect(readFileSync(trace, 'utf8')).toContain('remote-https');
    expect(server.processes).toContain('git-remote-https');
    expect([readFileSync(trace, 'utf8'), server.processes, ...said, ...logged].join('\n')).not.toContain('hush');
  };
  const at = (name, userInfo) => `${server.url.replace('//', userInfo ? `//${userInfo}@` : '//')}/${name}`;
  return { context, root, app, state, stored, expectNoLeak, at, target: join(root, 'clone') };
}

test.for(['git.latest', 'git.detached', 'git.cloned'])('%s stores the login and never shows it', async (fun, t) => {
  const { context, app, state, stored, expectNoLeak, at, target } = await setUp(t);
  const args = { name: at('app'), target, https_user: 'ann', https_pass: PASSWORD };
  const apply = () => state(fun, fun === 'git.cloned' ? args : { ...args, rev: 'master' });
  expect(await apply()).toMatchObject({ result: true });
  expect(stored(target, 'remote.origin.url')).toBe(at('app', LOGIN));
  expect((await apply()).changes).toEqual({});
  app.commit({ a: '2' });
  await (fun === 'git.cloned' ? call(context, 'git.pull', [target]) : apply());
  expect(readFileSync(join(target, 'a'), 'utf8')).toBe('2');
  expectNoLeak();
});

test('a wrong password fails, and a changed one replaces the stored one', async (t) => {
  const { context, state, stored, expectNoLeak, at, target } = await setUp(t);
  const latest = (https_pass) => state('git.latest', { name: at('app'), target, https_user: 'ann', https_pass });
  expect((await latest('hush-wrong')).failure.code).toBe('permission.denied');
  expect((await latest('hush\nhost=other')).failure.code).toBe('argument.invalid');
  await latest(PASSWORD);
  await call(context, 'git.remote_set', [target, at('app', 'ann:hush-old')]);
  expect(stored(target, 'remote.origin.url')).toBe(at('app', 'ann:hush-old'));
  expect(await latest(PASSWORD)).toMatchObject({ result: true });
  expect(stored(target, 'remote.origin.url')).toBe(at('app', LOGIN));
  expectNoLeak();
});

test('submodules at relative addresses get the login, and keep it', async (t) => {
  const { root, app, state, stored, expectNoLeak, at, target } = await setUp(t);
  const [lib, deep, later] = ['lib', 'deep', 'later'].map((name) => new Repository(t, join(root, name)));
  const add = (parent, name) => {
    parent.git(
      '-c',
      'protocol.file.allow=always',
      'submodule',
      '-q',
      'add',
      `../${name}`,
      'lib' + (name === 'later' ? '2' : ''),
    );
    parent.commit({});
  };
  for (const each of [deep, later]) each.commit({ b: '1' });
  add(lib, 'deep');
  add(app, 'lib');
  const latest = () => state('git.latest', { name: at('app', LOGIN), target, submodules: true });
  expect(await latest()).toMatchObject({ result: true });
  expect(stored(join(target, 'lib/lib'), 'remote.origin.url')).toBe(at('deep', LOGIN));
  expect(stored(target, 'submodule.lib.url')).toBe(at('lib', LOGIN));
  lib.commit({ c: '2' });
  execFileSync('git', ['pull', '-q'], { cwd: join(app.folder, 'lib') });
  add(app, 'later');
  expect(await latest()).toMatchObject({ result: true });
  expect(['lib/c', 'lib2/b'].map((path) => existsSync(join(target, path)))).toEqual([true, true]);
  expectNoLeak();
});

test('each remote is given its own login, also for pushing', async (t) => {
  const { context, root, app, stored, expectNoLeak, at, target } = await setUp(t);
  app.git('config', 'http.receivepack', 'true');
  new Repository(t, join(root, 'other')).commit({ b: '1' });
  await call(context, 'git.clone', [root, at('app', LOGIN)], { name: 'clone' });
  await call(context, 'git.remote_set', [target, at('app', 'reader:hush')], { push_url: at('app', LOGIN) });
  await call(context, 'git.remote_set', [target, at('other', LOGIN), 'second']);
  await expect(call(context, 'git.fetch', [target])).rejects.toThrow('Authentication failed');
  expect(await call(context, 'git.fetch', [target, 'second'])).toEqual({ 'new branches': ['master'] });
  await call(context, 'git.push', [target, 'origin', 'master:one']);
  await call(context, 'git.push', [target, at('app', LOGIN), 'master:two'], { opts: '-u' });
  expect(app.git('branch', '--format=%(refname:short)').split('\n')).toEqual(['master', 'one', 'two']);
  expect(stored(target, 'branch.master.remote')).toBe(at('app', LOGIN));
  expectNoLeak();
});

test('a name alone is a token', async (t) => {
  const { context, expectNoLeak, at } = await setUp(t, 'hush-token:');
  expect(await call(context, 'git.remote_refs', [at('app')], { https_user: 'hush-token' })).toHaveProperty('HEAD');
  expectNoLeak();
});

test("the user's own helper completes a name, and does not overrule a password", async (t) => {
  const { context, root, at } = await setUp(t, 'ann:right');
  const helper = (password) => ({
    '.gitconfig': `[credential]\nhelper = "!echo username=ann; echo password=${password} #"\n`,
  });
  writeFiles(root, helper('right'));
  expect(await call(context, 'git.remote_refs', [at('app', 'ann')])).toHaveProperty('HEAD');
  writeFiles(root, helper('wrong'));
  expect(await call(context, 'git.remote_refs', [at('app', 'ann:right')])).toHaveProperty('HEAD');
});

test('a stored login is not used for an address or a remote that has none', async (t) => {
  const { context, root, state, stored, at, target } = await setUp(t, 'ann:right');
  await call(context, 'git.clone', [target, at('app', 'ann:right')]);
  await call(context, 'git.remote_set', [target, at('app', 'ann:revoked')]);
  await call(context, 'git.remote_set', [target, at('app'), 'plain']);
  writeFiles(root, { '.gitconfig': '[credential]\nhelper = "!echo username=ann; echo password=right #"\n' });
  expect(await state('git.latest', { name: at('app'), target, test: true })).toMatchObject({ result: null });
  expect(await call(context, 'git.fetch', [target, 'plain'])).toEqual({ 'new branches': ['master'] });
  expect(await state('git.latest', { name: at('app'), target })).toMatchObject({ result: true });
  expect(stored(target, 'remote.origin.url')).toBe(at('app'));
});

test('a repository whose list of submodules is wrong can be cloned', async (t) => {
  const { app, state, stored, at, target } = await setUp(t);
  const head = app.commit({ '.gitmodules': '[submodule "self"]\npath = .\n[submodule "up"]\npath = ../app\n' });
  app.git('update-index', '--add', '--cacheinfo', `160000,${head},unlisted`);
  app.git('commit', '-qm', 'change');
  expect(await state('git.latest', { name: at('app', LOGIN), target })).toMatchObject({ result: true });
  expect(stored(target, 'remote.origin.url')).toBe(at('app', LOGIN));
});

test('a new submodule is listed at the address that was given', async (t) => {
  const { context, app, at } = await setUp(t, 'ann:right');
  await call(context, 'git.submodule', [app.folder, 'add'], { opts: ['--', at('app', 'ann:right'), 'lib'] });
  expect(readFileSync(join(app.folder, '.gitmodules'), 'utf8')).toContain(at('app', 'ann:right'));
});

test('a percent sign that escapes nothing is part of the password, as it is for git', async (t) => {
  const { context, at } = await setUp(t, 'ann:50%off@');
  expect(await call(context, 'git.remote_refs', [at('app', 'ann:50%off%40')])).toHaveProperty('HEAD');
});

test('another server gets no login, after a redirect or for a submodule', async (t) => {
  const { context, app, state, at, target } = await setUp(t);
  const heard = [];
  const listen = async (handler) => {
    const server = createServer(handler);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.onTestFinished(() => server.close().closeAllConnections());
    return `127.0.0.1:${server.address().port}`;
  };
  const other = await listen(({ url, headers }, response) => {
    heard.push([url.split('/')[1], headers.authorization]);
    response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
  });
  const mover = await listen(({ url }, response) =>
    response.writeHead(302, { location: `http://${other}${url}` }).end(),
  );
  await expect(call(context, 'git.remote_refs', [`http://${LOGIN}@${mover}/moved`])).rejects.toThrow('Username');
  const head = app.commit({ '.gitmodules': `[submodule "lib"]\npath = lib\nurl = http://${other}/lib\n` });
  app.git('update-index', '--add', '--cacheinfo', `160000,${head},lib`);
  app.git('commit', '-qm', 'change');
  expect((await state('git.latest', { name: at('app', LOGIN), target, submodules: true })).result).toBe(false);
  expect(new Set(heard.map(String))).toEqual(new Set(['moved,', 'lib,']));
});

test('a setting keeps any login exactly, in a file that is a link', async (t) => {
  const { context, root, state } = await setUp(t);
  writeFiles(root, { dotfile: '' });
  symlinkSync('dotfile', join(root, '.gitconfig'));
  const value = 'http://ann:hush&"\\1;#$(x)@proxy.example.test:3128';
  const { changes } = await state('git.config_set', { name: 'http.proxy', value, global: true });
  expect(changes['http.proxy'].new).toEqual(['http://<redacted>@proxy.example.test:3128']);
  expect(await call(context, 'git.config_get', ['http.proxy'], { global: true })).toBe(value);
  expect(lstatSync(join(root, '.gitconfig')).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(root, 'trace'), 'utf8')).not.toContain('hush');
});
