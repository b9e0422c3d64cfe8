import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { testContext } from '../helpers/context.ts';
import { call } from './helpers.ts';

/** Takes the lock `rounds` times, notes each entry and exit in a file, and holds it while its input is open. */
const HOLDER = `
  import { appendFileSync } from 'node:fs';
  import { withStateLock } from './lock.ts';
  const [run, jid, rounds] = process.argv.slice(2);
  const closed = new Promise((resolve) => process.stdin.on('end', resolve).resume());
  const context = { folders: { run }, job: { jid, fun: 'state.apply', memory: new Map(), progress() {} } };
  for (let round = 0; round < rounds; round++) {
    await withStateLock(context, { maxQueue: Infinity }, async () => {
      appendFileSync(run + '/trail', '+' + jid);
      await closed;
      await new Promise((resolve) => setTimeout(resolve, 2));
      appendFileSync(run + '/trail', '-' + jid);
    });
  }`;

function setUp() {
  const made = testContext();
  const [script, { run }] = [join(made.root, 'holder.mjs'), made.context.folders];
  const resolveDir = fileURLToPath(new URL('../../src/state', import.meta.url));
  buildSync({
    stdin: { contents: HOLDER, resolveDir },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile: script,
  });
  const start = (jid, rounds = 1) => {
    const child = spawn(process.execPath, [script, run, jid, String(rounds)], { stdio: ['pipe', 'ignore', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    return Object.assign(child, { exited: once(child, 'exit') });
  };
  const listed = (count) =>
    vi.waitFor(async () => expect(await call(made.context, 'state.running')).toHaveLength(count), 20_000);
  return { ...made, start, listed, trail: () => readFileSync(join(run, 'trail'), 'utf8') };
}

it('refuses a second run, unless it is concurrent or the holder has died', async () => {
  const { context, failures, start, listed } = setUp();
  const holder = start('a');
  await listed(1);
  const single = (kwargs) => call(context, 'state.single', ['test.nop', 'x'], kwargs);
  expect(await single()).toEqual([expect.stringContaining(`PID ${holder.pid}`)]);
  expect(await single({ queue: 1 })).toEqual([expect.stringContaining('jid a')]);
  expect(failures).toMatchObject([{ retcode: 1, code: 'state.locked' }, { code: 'state.locked' }]);
  expect(Object.values(await single({ concurrent: true }))).toMatchObject([{ result: true }]);
  const queued = single({ queue: true });
  holder.kill('SIGKILL');
  expect(Object.values(await queued)).toMatchObject([{ result: true }]);
});

it('serves queued runs in the order of their arrival', async () => {
  const { start, listed, trail } = setUp();
  const holders = [];
  for (const jid of 'abcd') await listed(holders.push(start(jid)));
  for (const holder of holders.toReversed()) holder.stdin.end();
  await Promise.all(holders.map(({ exited }) => exited));
  expect(trail()).toBe('+a-a+b-b+c-c+d-d');
});

it('never lets two processes in at once', async () => {
  const { start, trail } = setUp();
  const holders = [...'abcd'].map((jid) => start(jid, 10));
  for (const holder of holders) holder.stdin.end();
  await Promise.all(holders.map(({ exited }) => exited));
  expect(trail()).toMatch(/^(\+(\w)-\2){40}$/);
});
