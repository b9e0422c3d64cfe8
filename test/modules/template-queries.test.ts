// The modules that templates lean on: grains, config, random, pkg, http and the mine.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { callFunction } from '../../src/contract/registry.ts';
import { DATABASES } from '../../src/modules/pkg/databases.ts';
import { compareDebian, compareRpm } from '../../src/modules/pkg/versions.ts';
import { testContext, toPlain, toValue } from '../helpers/context.ts';

function setUp(options = {}) {
  const refreshed = [];
  const host = {
    refreshGrains: async () => refreshed.push('grains'),
    refreshPillar: async () => refreshed.push('pillar'),
  };
  const { context, root } = testContext({ host, ...options });
  const call = async (name, args = [], kwargs = {}) =>
    toPlain(await callFunction(context, name, toValue(args), toValue(kwargs)));
  return { call, refreshed, grainsFile: () => readFileSync(join(root, 'config/grains'), 'utf8') };
}

test('changed grains join those in the file, and a refusal changes nothing', async () => {
  const { call, refreshed, grainsFile } = setUp({ files: { 'config/grains': 'kept: 1\n' }, grains: { kept: 1 } });
  await call('grains.set', ['site:rack', 12]);
  await call('grains.append', ['site:roles', ['web', 'db']]);
  await call('grains.remove', ['site:roles', 'web']);
  expect(await call('grains.set', ['site', 'flat'])).toMatchObject({ result: false });
  expect(await call('grains.set', ['kept:deeper', 2])).toMatchObject({ result: false });
  await call('grains.delkey', ['site:rack']);
  expect(grainsFile()).toBe('kept: 1\nsite:\n  roles:\n  - db\n');
  expect(refreshed.slice(0, 2)).toEqual(['grains', 'pillar']);
});

test('a broken grains file is reported and left alone', async () => {
  const { call, grainsFile } = setUp({ files: { 'config/grains': 'a: 1\nb: c: d\n' } });
  await expect(call('grains.setval', ['x', 1])).rejects.toThrow('grains:2');
  expect(grainsFile()).toBe('a: 1\nb: c: d\n');
});

test('config.get merges its sources on request, and refuses an sdb driver that it lacks', async () => {
  const { call } = setUp({
    opts: { app: { port: 1 }, vault: { driver: 'vault' } },
    pillar: { app: { port: 2, user: 'www' }, key: 'sdb://vault/a' },
  });
  expect(await call('config.get', ['app'])).toEqual({ port: 1 });
  expect(await call('config.get', ['app'], { merge: 'recurse' })).toEqual({ port: 1, user: 'www' });
  await expect(call('config.get', ['key'])).rejects.toThrow("the driver 'vault'");
});

test.skipIf(spawnSync('/usr/bin/python3', ['-c', 'import crypt']).status !== 0)(
  'seeded draws and password hashes are those of Python',
  async () => {
    const script = `
import crypt, json, random
print(json.dumps([random.Random('web1').randrange(60), random.Random('é').randint(1, 10**12), random.Random(7).sample(range(40), 3),
  random.Random(2**40).sample(range(9), 9), *[crypt.crypt('pw é' * 20, f'\${kind}$saltsalt') for kind in '156']]))`;
    const { call } = setUp();
    const upTo = (length) => Array.from({ length }, (_, index) => index);
    const results = await Promise.all([
      call('random.seed', [60]),
      call('random.rand_int', [1, 10 ** 12, 'é']),
      call('random.sample', [upTo(40), 3, 7]),
      call('random.shuffle', [upTo(9), 2 ** 40]),
      ...['md5', 'sha256', 'sha512'].map((kind) => call('random.shadow_hash', ['saltsalt', 'pw é'.repeat(20), kind])),
    ]);
    expect(results).toEqual(JSON.parse(spawnSync('/usr/bin/python3', ['-c', script]).stdout));
  },
);

test.skipIf(spawnSync('dpkg', ['--version']).status !== 0)('Debian versions are ordered as dpkg orders them', () => {
  const version = fc.stringMatching(/^(1:)?[01][01a~+.]{0,3}(-[01a~]{1,2})?$/);
  const agrees = (a, b) =>
    spawnSync('dpkg', ['--compare-versions', a, ['lt', 'eq', 'gt'][Math.sign(compareDebian(a, b)) + 1], b]).status ===
    0;
  fc.assert(fc.property(version, version, agrees), { seed: 1, numRuns: 150 });
});

test('RPM versions ascend', () => {
  const versions = ['1.0~rc1', '1.0', '1.0^git1', '1.0a', '1.0.1-1', '1.0.1-2.el9', '1.9', '1.10', '1:0.1'];
  expect(versions.toReversed().sort(compareRpm)).toEqual(versions);
});

test('package lists tell states and foreign architectures apart', () => {
  const lines = [
    'install ok installed bash 5.2-2 amd64',
    'hold ok installed libc6 2.36-9 i386',
    'deinstall ok config-files old 1 all',
    'install ok unpacked new 1 all',
  ];
  expect(DATABASES.dpkg.parse(lines.join('\n'), 'amd64').map(({ name, state }) => `${name} ${state}`)).toEqual([
    'bash installed',
    'libc6:i386 installed',
    'old removed',
  ]);
  expect(
    DATABASES.rpm
      .parse('bash (none) 5.1-6.el9 x86_64\nvim 2 8.2-1 i686\n', 'x86_64')
      .map(({ name, version }) => `${name} ${version}`),
  ).toEqual(['bash 5.1-6.el9', 'vim.i686 2:8.2-1']);
  expect(DATABASES.apk.parse('ca-certificates-20240226-r0\n')).toMatchObject([
    { name: 'ca-certificates', version: '20240226-r0' },
  ]);
});

async function serve(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test('http.query sends data, decodes the answer, and keeps credentials from another origin', async () => {
  const echo = await serve(async (request, response) => {
    const seen = {
      method: request.method,
      url: request.url,
      login: request.headers.authorization ?? null,
      body: await readText(request),
    };
    response
      .writeHead(request.url === '/gone' ? 404 : 200, { 'content-type': 'application/json' })
      .end(JSON.stringify(seen));
  });
  const redirect = await serve((_request, response) => response.writeHead(302, { location: `${echo}/moved` }).end());
  const { call } = setUp();
  const options = { method: 'POST', data: { a: 'b c' }, username: 'u', password: 'p', decode: true };
  expect((await call('http.query', [echo], { ...options, params: { q: 1 } })).dict).toEqual({
    method: 'POST',
    url: '/?q=1',
    login: 'Basic dTpw',
    body: 'a=b+c',
  });
  expect((await call('http.query', [redirect], options)).dict).toEqual({
    method: 'GET',
    url: '/moved',
    login: null,
    body: '',
  });
  expect(await call('http.query', [`${echo}/gone`])).toEqual({ status: 404, error: 'HTTP 404: Not Found' });
});

test('a masterless mine gives back what was sent to it', async () => {
  const { call } = setUp({ opts: { file_client: 'local' }, grains: { site: 'paris' } });
  expect(await call('mine.get', ['*', 'site'])).toEqual({});
  await call('mine.send', ['site', 'site'], { mine_function: 'grains.get' });
  expect(await call('mine.get', ['web*', 'site'])).toEqual({ web1: 'paris' });
  expect(await call('mine.get', ['db*', 'site'])).toEqual({});
});
