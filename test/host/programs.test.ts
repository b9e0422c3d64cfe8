import { expect, onTestFinished, test } from 'vitest';
import { runProgram } from '../../src/system/programs.ts';
import { readSystemFile } from '../../src/system/read.ts';

async function run(argv, options) {
  const { stdout, stderr, ...rest } = await runProgram(argv, options);
  return { ...rest, stdout: stdout.toString(), stderr: stderr.toString() };
}
const shell = (script, options) => run(['sh', '-c', script], options);
const isAlive = (pid) => /\) [^Z]/.test(readSystemFile(`/proc/${pid}/stat`) ?? '');

test('arguments stay text, also when a umask needs a shell', async () => {
  const words = ['$(echo no)', '; *', "it's", ''];
  expect((await run(['printf', '[%s]', ...words], { umask: 0o27 })).stdout).toBe("[$(echo no)][; *][it's][]");
  expect((await shell('umask', { umask: 0o27 })).stdout).toBe('0027\n');
});

test('a status and a signal are results; a missing program is an error', async () => {
  expect(await shell('echo out; echo err >&2; exit 3')).toMatchObject({ status: 3, stdout: 'out\n', stderr: 'err\n' });
  expect((await shell('kill -TERM $$')).status).toBe(-15);
  await expect(run(['no-such-program'])).rejects.toMatchObject({ code: 'cmd.not_started' });
});

test('merged streams keep their order, and can be opened by name', async () => {
  const { stdout } = await shell('echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout', { mergeStderr: true });
  expect(stdout).toBe('1\n2\n3\n');
});

test('large input arrives whole, and need not be read', async () => {
  const input = Buffer.alloc(3 << 20, 'x');
  expect(Number((await run(['wc', '-c'], { input })).stdout)).toBe(input.length);
  expect((await run(['true'], { input })).status).toBe(0);
});

test('output beyond the limit is counted and dropped', async () => {
  const { stdout, status } = await shell('yes | head -c 1000000', { maxOutputBytes: 4 });
  expect([status, stdout]).toEqual([0, 'y\ny\n\n[999996 more bytes of output were dropped]']);
});

test.each([
  ['in another session', 'setsid sleep 60 & echo $!; wait'],
  ['whose parent has ended', '(sleep 60 & echo $!); sleep 60'],
])('a timeout ends descendants, also one %s', async (_, script) => {
  const { timedOut, stdout } = await shell(script, { timeoutMs: 500 });
  const child = Number(stdout);
  expect([timedOut, child > 0]).toEqual([true, true]);
  onTestFinished(() => isAlive(child) && process.kill(child));
  await expect.poll(() => isAlive(child)).toBe(false);
});
