import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { isRunning, until } from '../helpers/processes.ts';
import { startRelay } from '../helpers/relay.ts';

/** A command that leaves a mark, and then waits for the file `go`. */
const gated = (fleet) =>
  `echo ran >>${fleet.path('marks')}; until test -e ${fleet.path('go')}; do sleep .1; done; echo ok`;
const started = (fleet) => until(() => fleet.lines('marks').length > 0);

async function behindRelay(t, settings = {}) {
  const fleet = new Fleet(t);
  const master = await (await fleet.master(settings)).start().ready();
  const relay = await startRelay(t, master.settings.ret_port);
  const minion = fleet.minion('web1', relay.address).start();
  await master.hasPresent('web1');
  await master.call('web1', 'test.ping');
  return { fleet, master, relay, minion };
}

describe.concurrent('jobs', () => {
  test('a minion that is away runs what is queued for it, and never what has expired', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    await minion.stop();
    const late = await master.command('brine', '-t', '1', 'web1', 'cmd.run', `echo late >>${fleet.path('marks')}`);
    expect(late.status).toBe(1);
    expect(late.stderr).toMatch(/web1 is not connected\. Last seen .*was stopped \(SIGTERM\).*can still run/);
    expect(late.stdout).toContain('did not run and never will');

    const jid = await master.submit('--ttl', '1h', 'web1', 'cmd.run', `echo queued >>${fleet.path('marks')}`);
    await master.reaches(jid, 'web1', 'queued');
    minion.start();
    await master.reaches(jid, 'web1', 'succeeded');
    expect(fleet.lines('marks')).toEqual(['queued']);
  });

  test('a failure or a missing answer gives a non-zero status in every output mode', async (t) => {
    const { master, minions } = await startFleet(t, { ids: ['web1', 'web2'] });
    await minions[1].stop();
    for (const mode of [[], ['--static'], ['--out=json'], ['--out=quiet'], ['-b', '1']]) {
      expect((await master.command('brine', ...mode, 'web1', 'cmd.run', 'exit 3')).status, `${mode}`).toBe(1);
      expect((await master.command('brine', ...mode, '-t', '0.5', '*', 'test.ping')).status, `${mode}`).toBe(1);
    }
    expect((await master.command('brine', '--hide-timeout', '-t', '1', '*', 'test.ping')).status).toBe(0);
  });

  test('Ctrl-C leaves the job running, and says how to follow it', async (t) => {
    const { fleet, master } = await startFleet(t);
    const waiting = master.command('brine', 'web1', 'cmd.run', gated(fleet));
    await started(fleet);
    waiting.child.kill('SIGINT');
    const { status, stderr } = await waiting;
    expect(status).toBe(130);
    const [, jid] = /jobs\.status (\d{20})/.exec(stderr);
    fleet.write({ go: '' });
    await master.reaches(jid, 'web1', 'succeeded');
    expect(await master.runner('jobs.lookup_jid', jid)).toEqual({ web1: 'ok' });
  });

  test('a late result replaces lost', async (t) => {
    const { fleet, master, relay } = await behindRelay(t, { job_lost_seconds: 1 });
    const jid = await master.submit('web1', 'cmd.run', gated(fleet));
    await master.reaches(jid, 'web1', 'running');
    relay.isDown = true;
    relay.cut();
    expect((await master.reaches(jid, 'web1', 'lost')).failure.code).toBe('job.lost');
    fleet.write({ go: '' });
    relay.isDown = false;
    await master.reaches(jid, 'web1', 'succeeded');
    expect(fleet.lines('marks')).toEqual(['ran']);
  });

  test('a job whose acknowledgement was dropped runs once, and one whose delivery was dropped is sent again', async (t) => {
    const { fleet, master, relay } = await behindRelay(t);
    for (const direction of ['up', 'down']) {
      relay.mute(direction);
      const jid = await master.submit('web1', 'cmd.run', `echo ${direction} >>${fleet.path('marks')}`);
      // An idle minion takes up to 30 s to notice that it hears nothing.
      if (direction === 'down') await master.reaches(jid, 'web1', 'sent').then(relay.cut);
      await master.reaches(jid, 'web1', 'succeeded');
    }
    expect(fleet.lines('marks')).toEqual(['up', 'down']);
  });

  test('a minion that comes back with a new journal is not sent the job again', async (t) => {
    const { fleet, master, minion, relay } = await behindRelay(t);
    relay.mute('up');
    const jid = await master.submit('web1', 'cmd.run', gated(fleet));
    await started(fleet);
    await minion.killAll();
    rmSync(join(minion.data, 'journal'), { recursive: true });
    minion.start();
    await master.reaches(jid, 'web1', 'lost');
    expect(await master.call('web1', 'test.ping')).toEqual({ web1: true });
    expect(fleet.lines('marks')).toEqual(['ran']);
  });

  test('a job outlives its daemon, and nothing of it stays in the journal', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    const waiting = master.call('web1', 'cmd.run', `${gated(fleet)} # s3cret`);
    await started(fleet);
    await minion.stop('SIGKILL');
    fleet.write({ go: '' });
    minion.start();
    expect(await waiting).toEqual({ web1: 'ok' });
    const journal = join(minion.data, 'journal');
    expect(statSync(journal).mode & 0o777).toBe(0o700);
    await until(() => readdirSync(journal).every((name) => /identity|done$/.test(name)));
    await until(() => readdirSync(journal).every((name) => !readFileSync(join(journal, name)).includes('s3cret')));
  });

  test('a command whose process died is interrupted, also when its journal record is torn', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    const jid = await master.submit('web1', 'cmd.run', gated(fleet));
    await started(fleet);
    await minion.killAll();
    truncateSync(join(minion.data, 'journal', `${jid}.job`), 9);
    minion.start();
    expect((await master.reaches(jid, 'web1', 'interrupted')).failure.code).toBe('interrupted');
    expect(fleet.lines('marks')).toEqual(['ran']);
  });

  test('killing a job ends its whole tree, with children that have left it or ignore the signal', async (t) => {
    const { fleet, master } = await startFleet(t);
    const child = (setUp) => `sh -c '${setUp}; echo $$ >>${fleet.path('pids')}; while :; do sleep 1; done'`;
    const jid = await master.submit('web1', 'cmd.run', `(setsid ${child(':')} &); ${child('trap "" TERM')}`);
    await until(() => fleet.lines('pids').length === 2);
    await master.call('web1', 'saltutil.term_job', jid);
    await master.reaches(jid, 'web1', 'cancelled');
    await until(() => !fleet.lines('pids').some((pid) => isRunning(pid)), 1000);
    expect((await master.runner('jobs.active'))[jid]).toBeUndefined();
  });

  test('a killed job leaves no temporary file, and takes none of another job', async (t) => {
    const files = { 'salt/wait.sh': '#!/bin/sh\necho "$0" >>@/scripts\nexec sleep 600\n' };
    const { fleet, master } = await startFleet(t, { files });
    const jids = [];
    for (const count of [1, 2]) {
      jids.push(await master.submit('web1', 'cmd.script', 'salt://wait.sh'));
      await until(() => fleet.lines('scripts').length === count);
    }
    for (const [index, way] of ['term_job', 'kill_job'].entries()) {
      await master.call('web1', `saltutil.${way}`, jids[index]);
      await master.reaches(jids[index], 'web1', 'cancelled');
      expect(fleet.lines('scripts').map((path) => existsSync(path))).toEqual([false, index === 0]);
    }
  });

  test('a batch runs one at a time under one job id, survives a restart of the master, and stops on failhard', async (t) => {
    const { fleet, master } = await startFleet(t, { ids: ['a', 'b', 'c'] });
    const jid = await master.submit('-b', '1', '*', 'cmd.run', gated(fleet));
    await started(fleet);
    await master.stop('SIGKILL');
    await master.start().ready();
    await master.hasPresent('a', 'b', 'c');
    expect(fleet.lines('marks')).toHaveLength(1);
    fleet.write({ go: '' });
    for (const id of ['a', 'b', 'c']) await master.reaches(jid, id, 'succeeded');
    expect(fleet.lines('marks')).toHaveLength(3);

    const failing = await master.submit('-b', '1', '--failhard', '*', 'cmd.run', 'exit 1');
    await master.reaches(failing, 'c', 'cancelled');
    expect(Object.values(await master.runner('jobs.status', failing)).map(({ status }) => status)).toEqual([
      'failed',
      'cancelled',
      'cancelled',
    ]);
  });

  test('a job that waits for process_count_max can still expire', async (t) => {
    const { fleet, master } = await startFleet(t, { minion: { process_count_max: 1 } });
    await master.submit('web1', 'cmd.run', gated(fleet));
    await started(fleet);
    const jid = await master.submit('--ttl', '1', 'web1', 'cmd.run', gated(fleet));
    await sleep(1500);
    fleet.write({ go: '' });
    await master.reaches(jid, 'web1', 'expired');
    expect(fleet.lines('marks')).toEqual(['ran']);
  });

  test('a large result arrives whole', async (t) => {
    const { master } = await startFleet(t);
    const { web1 } = await master.call('web1', 'cmd.run', 'seq 1000000');
    expect(web1 === Array.from({ length: 1e6 }, (_, index) => index + 1).join('\n')).toBe(true);
  });
});
