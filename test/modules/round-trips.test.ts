import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callFunction } from '../../src/contract/registry.ts';
import { RemoteFiles } from '../../src/minion/remote-files.ts';
import { testContext, toPlain, toValue, writeFiles } from '../helpers/context.ts';

test('an unchanged file.recurse of 2,000 files asks the master for the manifest and no file', async () => {
  const { context, root } = testContext();
  const contents = new Map(Array.from({ length: 2000 }, (_, index) => [`site/${index}`, `page ${index}\n`]));
  const hashOf = (text) => createHash('sha256').update(text).digest('hex');
  const files = [...contents].map(([path, text]) => [path, text.length, 0o644, hashOf(text)]);
  const asked = [];
  const request = async (method, params) => {
    asked.push(method);
    if (method === 'files.manifest') return { files, directories: ['site'], emptyDirectories: [], symlinks: [] };
    if (method === 'files.environments') return ['base'];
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

  writeFiles(root, { 'site/7': 'edited' });
  expect(Object.keys((await apply()).changes)).toEqual([join(root, 'site/7')]);
  expect(asked.filter((method) => method === 'files.read')).toHaveLength(1);
  expect(readdirSync(join(root, 'site'))).toHaveLength(2000);
});
