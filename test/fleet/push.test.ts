import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keepPushedPart } from '../../src/master/pushed-files.ts';
import { scratch, testContext, toValue } from '../helpers/context.ts';
import { startFleet } from '../helpers/fleet.ts';
import { call } from '../state/helpers.ts';

const onWeb1 =
  (master) =>
  async (...args) => {
    const { status, stdout } = await master.command('brine', '--out=json', 'web1', ...args);
    return { status, value: JSON.parse(stdout).web1 };
  };

test('cp.push puts whole files in the folder of their minion, up to the limit', async (context) => {
  const files = { 'tree/a.conf': 'a', 'tree/sub/b.conf': '', 'tree/c.txt': 'c' };
  const { fleet, master } = await startFleet(context, { files, master: { file_recv: true, file_recv_max_size: 2 } });
  const [run, kept] = [onWeb1(master), (path) => join(master.data, 'cache/minions/web1/files', path)];
  const [large, content] = [fleet.path('large'), randomBytes(2 << 20)];
  writeFileSync(large, content);
  symlinkSync(large, fleet.path('link'));
  expect(await run('cp.push', fleet.path('link'))).toEqual({ status: 0, value: true });
  expect(readFileSync(kept(large)).equals(content)).toBe(true);
  expect(statSync(kept(large)).mode & 0o777).toBe(0o600);

  writeFileSync(large, 'x', { flag: 'a' });
  expect(await run('cp.push', large, 'remove_source=True')).toEqual({
    status: 1,
    value: expect.stringContaining('file_recv_max_size'),
  });
  expect([statSync(large).size, statSync(kept(large)).size]).toEqual([content.length + 1, content.length]);

  await run('cp.push_dir', fleet.path('tree'), 'glob=*.conf', 'upload_path=/etc/');
  expect(readdirSync(kept('etc'), { recursive: true }).sort()).toEqual(['a.conf', 'sub', 'sub/b.conf']);
  await run('cp.push', fleet.path('tree/c.txt'), 'upload_path=c', 'remove_source=True');
  expect([readFileSync(kept('c'), 'utf8'), existsSync(fleet.path('tree/c.txt'))]).toEqual(['c', false]);
  await run('cp.push', '/proc/version');
  expect(readFileSync(kept('proc/version'), 'utf8')).toBe(readFileSync('/proc/version', 'utf8'));
  expect((await run('cp.push', '/proc/version', 'upload_path=../../web2/files/a')).value).toContain('cannot keep');
  expect((await run('cp.push', '/proc/version', 'upload_path=etc')).value).toContain('in the way');
  expect(readdirSync(kept('../incoming'))).toEqual([]);
});

test('a master takes no files by default, and status.master sees the connection to it', async (context) => {
  const { master } = await startFleet(context);
  const run = onWeb1(master);
  expect(await run('cp.push', '/proc/version')).toEqual({ status: 1, value: expect.stringContaining('file_recv') });
  const answers = [];
  for (const args of [['127.0.0.1'], ['127.0.0.1:1'], []]) answers.push((await run('status.master', ...args)).value);
  expect(answers).toEqual([true, false, null]);
});

test('status.master fires an event only if the answer is not the expected one', async () => {
  const fired = [];
  const { context } = testContext({ host: { fireEvent: async (tag) => fired.push(tag) } });
  for (const connected of [false, true]) await call(context, 'status.master', ['127.0.0.1:1', connected]);
  expect(fired).toEqual(['__master_disconnected']);
});

const masterAt = (cache) => ({ opts: toValue({ file_recv: true }), folders: { cache } });
const partOf = (given) => ({ transfer: randomUUID(), path: 'a', size: 0, offset: 0, data: Buffer.from('x'), ...given });

test.each(['', '/a', '../a', 'a/../../b', 'a//b', 'a/.', 'a\0', 'a\n', 'é'.repeat(128)])(
  'the path %j is refused',
  async (path) => {
    const cache = scratch();
    await expect(keepPushedPart(masterAt(cache), 'web1', partOf({ path, isLast: true }))).rejects.toThrow(
      'cannot keep',
    );
    expect(readdirSync(cache)).toEqual([]);
  },
);

test('a file arrives whole when parts are repeated and the master changes', async () => {
  const [first, second] = [scratch(), scratch()];
  let sent = 0;
  const pushPart = async (part) => {
    const master = masterAt(sent++ < 2 ? first : second);
    if (!part.isLast) await keepPushedPart(master, 'web1', part);
    return keepPushedPart(master, 'web1', part);
  };
  const [{ context, root }, content] = [testContext({ host: { pushPart } }), randomBytes(2_000_000)];
  writeFileSync(join(root, 'file'), content);
  await call(context, 'cp.push', [join(root, 'file')], { upload_path: 'a' });
  expect(readFileSync(join(second, 'minions/web1/files/a')).equals(content)).toBe(true);

  const drafts = join(first, 'minions/web1/incoming');
  utimesSync(join(drafts, readdirSync(drafts)[0]), 0, 0);
  await keepPushedPart(masterAt(first), 'web1', partOf({ path: 'b', isLast: true }));
  expect([readdirSync(drafts), readdirSync(join(drafts, '../files'))]).toEqual([[], ['b']]);
});

test('the limit holds whatever size the minion claims', async () => {
  const part = partOf({ offset: 100 << 20, isLast: true });
  await expect(keepPushedPart(masterAt(scratch()), 'web1', part)).rejects.toThrow('file_recv_max_size');
});
