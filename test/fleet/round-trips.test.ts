import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callFunction } from '../../src/contract/registry.ts';
import { RemoteFiles } from '../../src/minion/remote-files.ts';
import { greet } from '../helpers/bare-link.ts';
import { testContext, toPlain, toValue, writeFiles } from '../helpers/context.ts';
import { startFleet } from '../helpers/fleet.ts';

test('a file.recurse of 2,000 files asks for none that is unchanged, and for the others many at a time', async (t) => {
  const { context, root } = testContext();
  const contents = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`site/${index}`, `page ${index}\n`]));
  const { fleet, master } = await startFleet(t, { ids: [] });
  writeFiles(fleet.path('salt'), contents);
  const { peer } = await greet(t, master, { id: 'web1', role: 'call' });
  const asked = [];
  const apply = async (afterManifest = () => {}) => {
    const request = async (method, params) => {
      asked.push(method);
      const reply = await peer.request(method, params);
      if (method === 'files.manifest') afterManifest();
      return reply;
    };
    const own = { ...context, files: new RemoteFiles(request, join(root, 'by-hash')) };
    const state = toValue({ source: 'salt://site', name: join(root, 'site') });
    return Object.values(toPlain(await callFunction(own, 'state.single', ['file.recurse'], state)))[0];
  };
  writeFiles(root, contents);
  expect(await apply()).toMatchObject({ result: true, changes: {} });
  expect(asked.filter((method) => method !== 'files.environments')).toEqual(['files.manifest']);

  const edited = Object.keys(contents).filter((path) => path.startsWith('site/10'));
  writeFiles(root, Object.fromEntries(edited.map((path) => [path, 'edited'])));
  const newer = { 'site/1050': 'newer than the manifest' };
  const { changes } = await apply(() => writeFiles(fleet.path('salt'), newer));
  expect(Object.keys(changes)).toHaveLength(111);
  for (const path of edited) expect(readFileSync(join(root, path), 'utf8')).toBe(newer[path] ?? contents[path]);
  expect(asked.filter((method) => method.startsWith('files.read')).length).toBeLessThan(20);
});
