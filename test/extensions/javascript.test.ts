import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../helpers/processes.ts';
import { synced } from './helpers.ts';

const example = (path) => ({
  [path]: readFileSync(new URL(`../../examples/extensions/${path}`, import.meta.url), 'utf8'),
});
const RELEASE = example('_modules/release.ts');
const moduleWith = (body) => `import { Failure } from 'brinestack/extension';
export const functions = [{ name: 'own.go', params: {}, async run(context) {
  ${body}
} }];`;

test("the example function's arguments are checked and documented from its declaration", async () => {
  const { call, root } = await synced({ ...RELEASE, 'r/1': '', 'r/2': '', 'r/3': '' });
  expect((await call('release.newest', [`${root}/salt/r`], { count: '2' })).value).toEqual(['3', '2']);
  expect((await call('release.newest', ['/'], { count: 'many' })).value).toContain("'count' must be a whole number");
  expect((await call('sys.doc', ['release'])).value['release.newest']).toContain('count: a whole number, 1 by default');
});

test('the example state plans, applies, and then has nothing to do', async () => {
  const { apply, root } = await synced({
    ...example('_states/maintenance.ts'),
    's.sls': 'a: {maintenance.announced: [name: @/notice]}',
  });
  expect((await apply({ test: true })).a).toMatchObject({ result: null, changes: { notice: 'Back soon' } });
  expect(existsSync(`${root}/notice`)).toBe(false);
  expect((await apply()).a).toMatchObject({ result: true, changes: { notice: 'Back soon' } });
  expect(readFileSync(`${root}/notice`, 'utf8')).toBe('Back soon\n');
  expect((await apply()).a.comment).toBe('The notice is there');
});

test('a module imports from _utils, calls Python and is called by it, and prints to the log', async () => {
  const { call, logged } = await synced({
    '_utils/sum.ts': 'export enum Step { One = 1 }\nexport const next = (n: number) => n + Step.One;',
    '_modules/own.js': `import { next } from '../_utils/sum.js';\n${moduleWith("console.log('hello'); return { n: next(await context.call('py.one')), id: context.grains.id };")}`,
    '_modules/py.py': 'def one(): return 1\ndef outer(): return __salt__["own.go"]()',
  });
  expect((await call('py.outer')).value).toEqual({ n: 2, id: 'web1' });
  await until(() => logged.join().includes('hello'));
});

test('a file may have a byte order mark and CRLF, import a folder, and ask where it is', async () => {
  const text = `\ufeff#!/usr/bin/env node\nimport { word } from '../_utils/words';\n${moduleWith('return [word, __dirname, __filename];')}`;
  const { call, context } = await synced({
    '_utils/words/index.ts': 'export const word = "é";',
    '_modules/own.ts': text.replaceAll('\n', '\r\n'),
  });
  const folder = `${context.folders.data}/extensions/_modules`;
  expect((await call('own.go')).value).toEqual(['é', folder, `${folder}/own.ts`]);
});

test('a file may declare `__dirname` itself', async () => {
  const { call } = await synced({ '_modules/own.js': `const __dirname = '/own';\n${moduleWith('return __dirname;')}` });
  expect((await call('own.go')).value).toBe('/own');
});

test.each([
  ['Latin-1', Buffer.from(moduleWith("return 'é';"), 'latin1'), ':3: the file is not UTF-8 text'],
  ['a default export', 'export default { functions: [] };', ": it has no 'export const functions'"],
  ['functions that are no array', 'export const functions = {};', ":1: TypeError: 'functions' must be an array"],
  ['a function without run', "export const functions = [{ name: 'own.go' }];", ":1: TypeError: 'functions' must be"],
])('a file with %s says why it cannot be used', async (_, content, words) => {
  const { call, root } = await synced({ '_modules/own.js': '' });
  writeFileSync(`${root}/salt/_modules/own.js`, content);
  await call('saltutil.sync_all');
  expect((await call('own.go')).value).toContain(`_modules/own.js${words}`);
});

test.each([
  ['bad syntax', 'return (;', 'extension.failed', ':3: Unexpected token'],
  [
    'a missing package',
    "require('no-such-package');",
    'extension.failed',
    ":3: Error: Cannot find module 'no-such-package'",
  ],
  ['an exception', 'null.x;', 'extension.failed', ':3: TypeError'],
  ['an error with a cause', "throw new Error('a', { cause: new Error('b') });", 'extension.failed', ':3: Error: a: b'],
  ['a typed failure', "throw new Failure('pkg.locked', 'busy');", 'pkg.locked', ':3: busy'],
  ['a failed call', "await context.call('no.such');", 'function.not_found', ':3: '],
  ['a result that holds itself', 'const a = []; a.push(a); return a;', 'extension.failed', ':2: what it returned'],
  ['an exit', 'process.exit(4);', 'extension.crashed', ':2: it exited with status 4'],
  ['a stray exception', 'await new Promise(() => setTimeout(() => null.x));', 'extension.crashed', ':3: TypeError'],
  ['an endless loop', 'for (;;);', 'extension.timeout', ':2: it did not finish'],
])('%s fails only its own call', async (_, body, code, words) => {
  const { call } = await synced(
    { ...RELEASE, '_modules/own.ts': moduleWith(body) },
    { opts: { extension_timeout: code === 'extension.timeout' ? 1 : 0 } },
  );
  const { value, code: got } = await call(['own.go', 'release.newest'], [[], ['/', 0]]);
  expect([got, value['release.newest']]).toEqual([code, []]);
  expect(value['own.go']).toContain(`_modules/own.ts${words}`);
});
