import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';
import { startRelay } from '../helpers/relay.ts';
import { startPostgres } from '../helpers/servers.ts';

const gated = (fleet) =>
  `echo ran >>${fleet.path('marks')}; until test -e ${fleet.path('go')}; do sleep .1; done; echo ok`;
const health = async (master, path) => (await fetch(`http://${master.address}/${path}`)).status;

/** Two masters, and a minion that is on `left` and also knows `right`. */
async function startPair(t) {
  const [postgres, fleet] = [await startPostgres(t), new Fleet(t)];
  const left = await fleet.master({ database: postgres.url }, 'left');
  const right = await fleet.master({}, 'right', { env: { BRINE_DATABASE: postgres.url } });
  await Promise.all([left, right].map((master) => master.start().ready()));
  const minion = fleet.minion('web1', [left.address, right.address]).start();
  await right.hasPresent('web1');
  const holder = async () => (await right.runner('manage.why', 'web1')).master;
  expect(await holder()).toBe('left');
  return { postgres, fleet, left, right, minion, holder };
}

describe.concurrent('masters on PostgreSQL', () => {
  test('that start together on an empty database agree on one key, and show where their trees differ', async (t) => {
    const [postgres, fleet] = [await startPostgres(t), new Fleet(t, { 'salt/a.sls': 'one', 'other/a.sls': 'one' })];
    const masters = [];
    for (const name of ['a', 'b', 'c']) masters.push(await fleet.master({ database: postgres.url }, name));
    fleet.write({ 'other/.keep': '' });
    masters[2].configure({ file_roots: { base: [fleet.path('other')] } });
    await Promise.all(masters.map((master) => master.start().ready()));
    const keys = await Promise.all(masters.map((master) => master.json('brine-key', '-F')));
    expect(new Set(keys.map(({ local }) => JSON.stringify(local))).size).toBe(1);

    fleet.minion('web1', masters[1].address).start();
    await masters[0].hasPresent('web1');
    const status = await masters[0].runner('cluster.status');
    expect(status).toMatchObject({ masters: { a: { minions: 0 }, b: { minions: 1 }, c: {} }, trees_differ: false });
    expect(JSON.stringify(status)).not.toContain('s3cret');
    fleet.write({ 'other/a.sls': 'two' });
    expect(await masters[0].runner('cluster.status')).toMatchObject({
      trees_differ: true,
      differing_trees: ['states:base'],
    });
  });

  test.for(['left', 'right'])(
    'let a caller on %s follow a job through the death of the master that held the minion',
    async (name, t) => {
      const pair = await startPair(t);
      const waiting = pair[name].call('web1', 'cmd.run', gated(pair.fleet));
      await until(() => pair.fleet.lines('marks').length > 0);
      await pair.left.stop('SIGKILL');
      pair.fleet.write({ go: '' });
      expect(await waiting).toEqual({ web1: 'ok' });
      expect(pair.fleet.lines('marks')).toEqual(['ran']);
    },
  );

  test('hand their minions over on SIGTERM, and cut one off when another master deletes its key', async (t) => {
    const { left, right, minion, holder } = await startPair(t);
    await right.command('brine-key', '-y', '-d', 'web1');
    await minion.logged(/its key is no longer accepted/);
    await right.hasPresent('web1');
    const [first, second] = (await holder()) === 'left' ? [left, right] : [right, left];
    expect(await first.stop()).toBe(0);
    expect(await second.call('web1', 'test.ping')).toEqual({ web1: true });
    expect(Object.keys((await second.runner('cluster.status')).masters)).toEqual([second.name]);
  });

  test('refuse new jobs while the database is down, and store results once it is back', async (t) => {
    const { postgres, fleet, left, right } = await startPair(t);
    const waiting = right.call('web1', 'cmd.run', gated(fleet));
    await until(() => fleet.lines('marks').length > 0);
    await postgres.stop('immediate');
    fleet.write({ go: '' });
    const refused = await left.command('brine', 'web1', 'cmd.run', gated(fleet));
    expect(refused.status).toBe(1);
    expect(refused.stderr).toMatch(/the database postgres:\/\/brine@127.* is unavailable.*No job was made/);
    await until(async () => (await health(left, 'readyz')) === 503);
    expect(await health(left, 'healthz')).toBe(200);

    await postgres.start();
    expect(await waiting).toEqual({ web1: 'ok' });
    await until(async () => (await health(left, 'readyz')) === 200);
    expect(await left.call('web1', 'test.ping')).toEqual({ web1: true });
    expect(fleet.lines('marks')).toEqual(['ran']);
    expect(left.log).not.toContain('s3cret');
  });

  test('give up on a database that has fallen silent, and let a talkative run finish meanwhile', async (t) => {
    const relay = await startRelay(t, Number(new URL((await startPostgres(t)).url).port));
    const talk = 'touch @/began; until test -e @/go; do echo more; sleep .1; done';
    const sls = `'${talk}': cmd.run\n@/copy:\n  file.managed:\n    - source: salt://a.sls\n`;
    const settings = { database: `postgres://brine@${relay.address}/postgres` };
    const { fleet, master } = await startFleet(t, { files: { 'salt/a.sls': sls }, master: settings });
    const jid = await master.submit('web1', 'state.apply', 'a');
    await until(() => existsSync(fleet.path('began')));
    relay.isSilent = true;
    relay.mute('up', 'down');
    const refused = await master.command('brine', 'web1', 'test.ping');
    expect(refused.stderr).toMatch(/is unavailable: .*timeout.*No job was made/);
    await master.logged(/New jobs are refused/);
    fleet.write({ go: '' });
    await until(() => existsSync(fleet.path('copy')));
    relay.isSilent = false;
    await master.logged(/The database is back/);
    await master.reaches(jid, 'web1', 'succeeded');
  });

  test('take the lease of one that is frozen, which then cannot act on its old minion', async (t) => {
    const { fleet, left, right, holder } = await startPair(t);
    const jid = await right.submit('web1', 'cmd.run', gated(fleet));
    await right.reaches(jid, 'web1', 'running');
    left.daemon.kill('SIGSTOP');
    await right.logged(/Master left has gone silent/);
    expect(await holder()).toBe('right');
    const second = await right.submit('web1', 'cmd.run', `echo second >>${fleet.path('marks')}`);
    left.daemon.kill('SIGCONT');
    await left.logged(/was blocked for \d+\.\d s[^]*lost its lease/);
    await sleep(1000);
    expect(await holder()).toBe('right');
    fleet.write({ go: '' });
    for (const each of [jid, second]) await left.reaches(each, 'web1', 'succeeded');
    expect(fleet.lines('marks')).toEqual(['ran', 'second']);
    expect((await right.runner('cluster.status')).masters).toMatchObject({
      left: { minions: 0 },
      right: { minions: 1 },
    });
  });
});
