import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callFunction } from '../../src/contract/registry.ts';
import { RemoteFiles } from '../../src/minion/remote-files.ts';
import { testContext, toPlain, toValue, writeFiles } from '../helpers/context.ts';

test('a file.recurse of 2,000 files asks for none that is unchanged, and for the others many at a time', async () => {
  const { context, root } = testContext();
  const contents = new Map(Array.from({ length: 2000 }, (_, index) => [`site/${index}`, `page ${index}\n`]));
  const hashOf = (text) => createHash('sha256').update(text).digest('hex');
  const files = [...contents].map(([path, text]) => [path, text.length, 0o644, hashOf(text)]);
  const asked = [];
  const request = async (method, params) => {
    asked.push(method);
    if (method === 'files.manifest') return { files, directories: ['site'], emptyDirectories: [], symlinks: [] };
    if (method === 'files.environments') return ['base'];
    if (method === 'files.readMany') return params.paths.map((path) => Buffer.from(contents.get(path)));
    const data = Buffer.from(contents.get(params.path));
    return { data, size: data.length, version: '1' };
  };
  const apply = async () => {
    const own = { ...context, files: new RemoteFiles(request, join(root, 'by-hash')) };
    const state = toValue({ source: 'salt://site', name: join(root, 'site') });
    return Object.values(toPlain(await callFunction(own, 'state.single', ['file.recurse'], state)))[0];
  };
  writeFiles(root, Object.fromEntries(contents));
  expect(await apply()).toMatchObject({ result: true, changes: {} });
  expect(asked.filter((method) => method !== 'files.environments')).toEqual(['files.manifest']);

  const edited = [...contents.keys()].filter((path) => path.startsWith('site/10'));
  writeFiles(root, Object.fromEntries(edited.map((path) => [path, 'edited'])));
  contents.set('site/1050', 'newer than the manifest');
  expect(Object.keys((await apply()).changes)).toHaveLength(111);
  for (const path of edited) expect(readFileSync(join(root, path), 'utf8')).toBe(contents.get(path));
  expect(asked.filter((method) => method.startsWith('files.read')).length).toBeLessThan(20);
});
