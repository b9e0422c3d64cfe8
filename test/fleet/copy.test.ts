import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startFleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';

test('brine-cp replaces a file whole or not at all, and leaves its content in no record', async (context) => {
  const files = { 'tree/a/script': 'run', 'tree/blocked/file': 'x', 'tree/nothing': '', 'out/tree/blocked': 'a file' };
  const { fleet, master, minion } = await startFleet(context, { files });
  const large = randomBytes(30 << 20);
  writeFileSync(fleet.path('tree/large'), large);
  mkdirSync(fleet.path('tree/empty'));
  chmodSync(fleet.path('tree/a/script'), 0o750);
  const copy = async (...args) => {
    const { status, stdout, stderr } = await master.command('brine-cp', '--out=json', ...args);
    return { status, stderr, ...(stdout && JSON.parse(stdout)) };
  };
  const out = (name) => fleet.path(`out/tree/${name}`);

  const whole = await copy('-C', 'web1', fleet.path('tree'), fleet.path('out'));
  const done = Object.fromEntries(['a/script', 'empty', 'large', 'nothing'].map((name) => [out(name), true]));
  expect(whole).toMatchObject({ status: 1, web1: { ...done, [out('blocked/file')]: expect.any(String) } });
  expect(readFileSync(out('large')).equals(large)).toBe(true);
  expect(statSync(out('a/script')).mode & 0o777).toBe(0o750);
  expect([readdirSync(out('empty')), readFileSync(out('nothing'), 'utf8')]).toEqual([[], '']);
  await master.runner('store.backup', fleet.path('backup'));
  expect(statSync(fleet.path('backup')).size).toBeLessThan(100_000);

  expect((await copy('web1', fleet.path('tree'), '/')).stderr).toContain('needs --chunked');
  expect((await copy('db*', fleet.path('tree/nothing'), out('nothing'))).status).toBe(2);

  const cutShort = copy('-t', '1', 'web1', fleet.path('tree/large'), out('a/script'));
  await until(() => readdirSync(join(minion.data, 'cache/incoming')).length > 0);
  await master.command('brine-key', '-yd', 'web1');
  expect(await cutShort).toMatchObject({
    status: 1,
    web1: { [out('a/script')]: expect.stringContaining('stopped here') },
  });
  expect(readFileSync(out('a/script'), 'utf8')).toBe('run');
});
