import { spawn } from 'node:child_process';
import { appendFileSync, chmodSync, copyFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { readBeacon } from '../../src/modules/beacons/kinds.ts';
import { scratch, testContext, toPlain, toValue } from '../helpers/context.ts';

function start(name, config, isMuted = () => false) {
  const [beacon, { context }] = [readBeacon(name, toValue(config)).start(isMuted), testContext()];
  onTestFinished(() => beacon.stop?.());
  return async () => toPlain(await beacon.poll(context));
}

async function watching(root, files, isMuted) {
  const poll = start('inotify', [{ files }], isMuted);
  await poll();
  return async (act) => {
    act();
    await sleep(400);
    return (await poll()).map(({ path, change }) => `${change} ${path.slice(root.length + 1)}`);
  };
}

test('inotify names each kind of change in a tree, but for what is excluded or muted', async () => {
  const root = scratch({ 'tree/deep/old': 'a', 'tree/x.tmp': '' });
  const path = (name) => join(root, 'tree', name);
  const mask = ['attrib', 'create', 'delete', 'modify', 'moved_from', 'moved_to'];
  let isMuted = false;
  const after = await watching(
    root,
    { [path('')]: { mask, recurse: true, auto_add: true, exclude: ['*.tmp'] } },
    () => isMuted,
  );
  expect(await after(() => appendFileSync(path('deep/old'), 'b'))).toEqual(['IN_MODIFY tree/deep/old']);
  expect(await after(() => chmodSync(path('deep/old'), 0o600))).toEqual(['IN_ATTRIB tree/deep/old']);
  expect(await after(() => mkdirSync(path('new')))).toEqual(['IN_CREATE|IN_ISDIR tree/new']);
  expect(await after(() => renameSync(path('deep/old'), path('new/moved')))).toEqual([
    'IN_MOVED_FROM tree/deep/old',
    'IN_MOVED_TO tree/new/moved',
  ]);
  expect(await after(() => rmSync(path('new/moved')))).toEqual(['IN_DELETE tree/new/moved']);
  expect(await after(() => appendFileSync(path('x.tmp'), 'b'))).toEqual([]);
  isMuted = true;
  expect(await after(() => writeFileSync(path('quiet'), 'a'))).toEqual([]);
});

test('inotify follows a file that comes later and is then replaced', async () => {
  const root = scratch({ draft: 'b', other: '' });
  const after = await watching(root, { [join(root, 'app.conf')]: { mask: ['modify'] } });
  expect(await after(() => writeFileSync(join(root, 'app.conf'), 'a'))).toEqual(['IN_MODIFY app.conf']);
  expect(await after(() => renameSync(join(root, 'draft'), join(root, 'app.conf')))).toEqual(['IN_MODIFY app.conf']);
  expect(await after(() => appendFileSync(join(root, 'app.conf'), 'c'))).toEqual(['IN_MODIFY app.conf']);
  expect(await after(() => appendFileSync(join(root, 'other'), 'c'))).toEqual([]);
});

test('ps knows a process whose name is longer than the kernel keeps', async () => {
  const program = join(scratch(), 'a-rather-long-program-name');
  copyFileSync('/bin/sh', program);
  const poll = start('ps', [{ processes: { 'a-rather-long-program-name': 'running', 'no-such-program': 'stopped' } }]);
  expect(await poll()).toEqual([{ 'no-such-program': 'Stopped' }]);
  const child = spawn(program);
  onTestFinished(() => void child.kill());
  await expect.poll(poll).toContainEqual({ 'a-rather-long-program-name': 'Running' });
});

test('the usage beacons report only beyond their limits', async () => {
  expect(await start('diskusage', [{ '/': '101%' }])()).toEqual([]);
  expect(await start('diskusage', [{ '/': '0%' }])()).toEqual([{ mount: '/', diskusage: expect.any(Number) }]);
  expect(await start('memusage', [{ percent: '101%' }])()).toEqual([]);
  expect(await start('load', [{ averages: { '1m': [0, 1e6] } }])()).toEqual([]);
  const once = start('load', [{ averages: { '5m': [1e6, 1e7] } }, { onchangeonly: true }]);
  expect([(await once()).length, (await once()).length]).toEqual([1, 0]);
  const [{ data }] = await start('counters', [{ beacon_module: 'status' }, { loadavg: ['1-min'] }])();
  expect(data).toEqual({ loadavg: { '1-min': expect.any(Number) } });
});

test.each([
  ['inotfy', [], "Did you mean 'inotify'"],
  ['inotify', [{ files: { '/etc': { mask: ['open'] } } }], "the mask 'open' is not supported"],
  ['service', [{ services: { nginx: { onchange: true } } }], "no option 'onchange'"],
  ['memusage', [{ percent: 'most' }], 'must be a percentage'],
  ['ps', ['nginx'], 'must be a list of dicts'],
])('the beacon %s with %j is refused', (name, config, words) => {
  expect(() => readBeacon(name, toValue(config))).toThrow(words);
});
