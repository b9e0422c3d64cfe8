import { describe, expect, test } from 'vitest';
import { liveLines } from '../../src/output/live.ts';
import { painter } from '../../src/output/style.ts';
import { startFleet } from '../helpers/fleet.ts';
import { isRunning, until } from '../helpers/processes.ts';

const WAIT = 'until test -e @/go; do sleep .1; done';
const statuses = async (master, jid) =>
  Object.values(await master.runner('jobs.status', jid)).map(({ status }) => status);

describe.concurrent('a running job', () => {
  test("shows its step and its command's latest output, and never that of a template or a condition", async (t) => {
    const sls = `{% do salt['cmd.run']('echo s3cret') %}
first: test.nop
chatty:
  cmd.run:
    - name: seq 200000; ${WAIT}
    - onlyif: echo s3cret; sleep 1`;
    const { fleet, master } = await startFleet(t, { files: { 'salt/run.sls': sls } });
    const jid = await master.submit('web1', 'state.apply', 'run');
    const watching = master.command('brine-run', '--out=json', 'jobs.watch', jid);
    const progress = await until(async () => {
      const { web1 } = await master.runner('jobs.status', jid);
      expect(JSON.stringify(web1)).not.toContain('s3cret');
      return web1.progress?.output?.endsWith('200000\n') && web1.progress;
    });
    expect(progress).toMatchObject({ step: 'chatty', done: 1, total: 2 });
    expect(progress.output).toHaveLength(1000);
    expect(progress.seconds).toBeGreaterThanOrEqual(1);
    fleet.write({ go: '' });
    expect(await watching).toMatchObject({ status: 0, stderr: '', stdout: expect.stringContaining('"chatty"') });
  });

  test('is ended at its deadline though it is lively, and when it stalls, also after a restart of the daemon', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    const lively = await master.submit(
      '--deadline',
      '3s',
      '--stall-timeout',
      '1m',
      'web1',
      'cmd.run',
      'while sleep .2; do echo on; done',
    );
    const stuck = await master.submit(
      '--stall-timeout',
      '3s',
      'web1',
      'cmd.run',
      `echo $$ >${fleet.path('pid')}; exec sleep 600`,
    );
    await until(() => fleet.lines('pid').length > 0);
    await minion.stop('SIGKILL');
    minion.start();
    expect((await master.reaches(lively, 'web1', 'timed_out')).failure.code).toBe('job.deadline');
    expect((await master.reaches(stuck, 'web1', 'timed_out')).failure.code).toBe('job.stalled');
    expect(isRunning(fleet.lines('pid')[0])).toBe(false);
  });

  test('is cancelled where it runs, where it is queued, and where it would resume', async (t) => {
    const files = {
      'salt/run.sls': `wait:\n  cmd.run:\n    - name: echo {{ grains.id }} >>@/marks; ${WAIT}\n    - creates: '@/go'`,
    };
    const { fleet, master, minions } = await startFleet(t, { ids: ['crashed', 'down', 'up'], files });
    await minions[1].stop();
    const jid = await master.submit('*', 'state.apply', 'run');
    await until(() => fleet.lines('marks').length === 2);
    await master.reaches(jid, 'crashed', 'running');
    await minions[0].killAll();
    expect((await master.runner('jobs.cancel', jid)).minions).toEqual(['crashed', 'down', 'up']);
    await master.reaches(jid, 'up', 'cancelled');
    expect(await statuses(master, jid)).toEqual(['running', 'cancelled', 'cancelled']);
    for (const minion of minions.slice(0, 2)) minion.start();
    await master.reaches(jid, 'crashed', 'cancelled');
    await master.call('down', 'test.sleep', '1');
    expect(fleet.lines('marks').sort()).toEqual(['crashed', 'up']);
  });

  test('stops its batch at --max-failures, and is retried on only the minions where it failed', async (t) => {
    const { fleet, master } = await startFleet(t, { ids: ['a', 'b', 'c', 'd'] });
    const command = `echo {{ grains.id }} >>${fleet.path('marks')}; test {{ grains.id }} = b -o -e ${fleet.path('fixed')}`;
    const jid = await master.submit('-b', '1', '--max-failures', '50%', '*', 'cmd.run', command, 'template=jinja');
    await master.reaches(jid, 'd', 'cancelled');
    expect(await statuses(master, jid)).toEqual(['failed', 'succeeded', 'failed', 'cancelled']);
    fleet.write({ fixed: '' });
    const again = await master.runner('jobs.retry', jid);
    await master.reaches(again.jid, 'c', 'succeeded');
    expect(fleet.lines('marks').join('')).toBe('abcac');
    expect((await master.command('brine', '--max-failures', '1', '*', 'test.ping')).stderr).toContain('needs --batch');
  });
});

describe('the live display', () => {
  const draw = (glance) => liveLines(glance, { columns: 80, rows: 24 }, painter({ colour: false, keepControls: true }));
  const running = (minion, step, stepMs, output) => ({
    minion,
    status: 'running',
    progress: { step, done: 1, total: 9, stepMs, output },
  });

  test("keeps a minion's text from moving the cursor or filling more than its line", () => {
    const open = [running('web1', 'two\nlines\x1b[2J', 0, `\x1b[31m10%\r20%\x1b]0;title\x07\x9b${'x'.repeat(200)}\n`)];
    const [line, ...rest] = draw({ counts: { running: 1 }, open });
    expect(rest).toEqual([]);
    expect(line).toMatch(/^web1 {2}2\/9 {2}two lines\\x1b\[2J +0 s {2}20%\\x1b\]0;title\\x07\\x9bx+…$/);
    expect(line).toHaveLength(79);
  });

  test('has a line for each step of a large fleet, with its slowest minion', () => {
    const open = Array.from({ length: 190 }, (_, index) =>
      running(`n${index}`, index < 2 ? 'stuck' : 'pkg', index < 2 ? 90_000 + index : 5000),
    );
    expect(draw({ counts: { running: 190, failed: 10 }, open })).toEqual([
      '2 minions    2/9  stuck    90 s  longest on n1',
      '188 minions  2/9  pkg       5 s  longest on n2',
      '200 minions: 10 failed, 190 running',
    ]);
  });
});
