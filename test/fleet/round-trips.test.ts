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

test('a manifest that is asked for ahead is the one that the run reads, and a failure of it is not kept', async (t) => {
  const { master } = await startFleet(t, { ids: [], files: { 'salt/one.sls': '' } });
  const [gone, { peer }] = [
    await greet(t, master, { id: 'a', role: 'call' }),
    await greet(t, master, { id: 'b', role: 'call' }),
  ];
  gone.peer.close('the master is away');
  const asked = [];
  const request = (method, params) => (asked.push(method) === 1 ? gone.peer : peer).request(method, params);
  const files = new RemoteFiles(request, testContext().root);
  files.prefetch('base');
  await new Promise(setImmediate);
  files.prefetch('base');
  expect((await files.list('base')).files).toContain('one.sls');
  expect(asked).toEqual(['files.manifest', 'files.manifest']);
});

test("a job's process reads an order that is many times the size of its pipe", async (t) => {
  const files = { 'pillar/top.sls': "base: {'*': [large]}", 'pillar/large.sls': "large: {{ 'x' * 4000000 }}" };
  const { master } = await startFleet(t, { files });
  const command = 'echo {{ pillar.large | length }}';
  expect(await master.call('web1', 'cmd.run', command, 'template=jinja')).toEqual({ web1: '4000000' });
});
