import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Fleet } from '../helpers/fleet.ts';
import { cutOff, hasAway, startHierarchy } from '../helpers/hierarchy.ts';
import { until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

/** Leaves a mark, and waits for the file `NAME.go`. */
const gated = (fleet, name) =>
  `echo ran >>${fleet.path(name)}; echo waiting; until test -e ${fleet.path(`${name}.go`)}; do sleep .1; done; echo ok`;
const marking = (fleet, name) => `echo ran >>${fleet.path(name)}`;
const statusOf = async (master, jid, id) => (await master.runner('jobs.status', jid))[id].status;

describe.concurrent('syndics', () => {
  test('carry targets, progress, cancelling, deadlines, batches and events over three levels', async (t) => {
    const site = { minions: { web3: { grains: { role: 'db' } } } };
    const tree = { minions: ['web1'], syndics: { region: { minions: ['web2'], syndics: { site } } } };
    const pillar = { 'pillar/top.sls': 'base: {web3: [rack]}', 'pillar/rack.sls': 'rack: r7' };
    const { fleet, top, masters, minions } = await startHierarchy(t, tree, pillar);
    expect(await top.call('*', 'test.ping')).toEqual({ web1: true, web2: true, web3: true });
    expect(await top.call('-C', 'G@role:db and I@rack:r7', 'grains.setval', 'tier', 'gold')).toEqual({
      web3: { tier: 'gold' },
    });
    expect(await top.call('-G', 'tier:gold', 'event.send', 'backup/done', 'size=12')).toEqual({ web3: true });
    expect(await top.events('backup/done', 1)).toMatchObject([{ id: 'web3', data: { size: 12 } }]);
    expect(await top.events('salt/minion/web3/start', 1)).toMatchObject([{ id: 'web3' }]);

    fleet.write({ 'salt/slow.sls': `slow step:\n  cmd.run:\n    - name: ${gated(fleet, 'slow')}\n` });
    const slow = await top.submit('web3', 'state.apply', 'slow');
    const { progress } = await until(async () => {
      const { web3 } = await top.runner('jobs.status', slow);
      return web3.progress?.output?.includes('waiting') && web3;
    });
    expect(progress).toMatchObject({ step: 'slow step', total: 1 });
    await top.runner('jobs.cancel', slow);
    await top.reaches(slow, 'web3', 'cancelled');
    const [above, below] = await Promise.all([top, masters.site].map((master) => master.runner('jobs.list_job', slow)));
    expect(below).toEqual(above);
    expect(below).toMatchObject({ User: expect.any(String), Origin: expect.any(String) });

    const late = await top.submit('--deadline', '1s', 'web3', 'cmd.run', 'sleep 60');
    expect(await top.reaches(late, 'web3', 'timed_out')).toMatchObject({ failure: { code: 'job.deadline' } });

    const batch = await top.submit('-b', '1', '-L', 'web2,web3', 'cmd.run', gated(fleet, 'batch'));
    await top.reaches(batch, 'web2', 'running');
    expect(await statusOf(top, batch, 'web3')).toBe('queued');
    fleet.write({ 'batch.go': '' });
    await top.reaches(batch, 'web3', 'succeeded');
    expect(fleet.lines('batch')).toHaveLength(2);
    expect(Object.keys(await masters.region.runner('jobs.lookup_jid', batch))).toEqual(['web2', 'web3']);

    await minions.web3.stop();
    await hasAway(top, 'web3');
    await masters.site.stop();
    const answers = await top.call('-t', '2', '*', 'test.ping');
    expect(answers).toEqual({
      web1: true,
      web2: true,
      web3: expect.stringMatching(/its syndic site is not connected .* before that the minion was stopped/),
    });
  });

  test('serve their minions while cut off, and catch up with nothing lost or run twice', async (t) => {
    const tree = { syndics: { region: { minions: ['web1'] } } };
    const { fleet, top, masters, minions, links } = await startHierarchy(t, tree);
    const running = await top.submit('web1', 'cmd.run', gated(fleet, 'running'));
    const doomed = await top.submit('web1', 'cmd.run', gated(fleet, 'doomed'));
    for (const jid of [running, doomed]) await top.reaches(jid, 'web1', 'running');

    // This one reaches the syndic, whose receipt does not come back.
    links.region.isSilent = true;
    links.region.mute('up');
    const unconfirmed = await top.submit('--ttl', '1h', 'web1', 'cmd.run', marking(fleet, 'unconfirmed'));
    await hasAway(top, 'web1');
    const reconnect = cutOff(links.region);
    links.region.isSilent = false;
    const patient = await top.submit('--ttl', '1h', 'web1', 'cmd.run', marking(fleet, 'patient'));
    expect((await top.call('-t', '1', '*', 'cmd.run', marking(fleet, 'hasty'))).web1).toMatch(
      /its syndic region is not connected/,
    );
    await top.runner('jobs.cancel', doomed);
    expect((await top.runner('manage.why', 'web1')).summary).toMatch(/The syndic region was last seen/);
    expect((await top.runner('cluster.status')).syndics.region).toMatchObject({ connected: false, minions: 1 });
    const doctor = await masters.region.json('brine-doctor', 'master');
    expect(doctor.master.cause).toMatchObject({ check: 'upper master' });

    fleet.write({ 'running.go': '' });
    await masters.region.reaches(running, 'web1', 'succeeded');
    expect(await minions.web1.json('brine-call', 'event.send', 'meanwhile')).toEqual({ local: true });
    await masters.region.stop('SIGKILL');
    await masters.region.start().ready();

    reconnect();
    for (const jid of [running, unconfirmed, patient]) await top.reaches(jid, 'web1', 'succeeded');
    await top.reaches(doomed, 'web1', 'cancelled');
    expect(['running', 'unconfirmed', 'patient', 'hasty'].map((name) => fleet.lines(name).length)).toEqual([
      1, 1, 1, 0,
    ]);
    expect(await top.events('meanwhile', 1)).toMatchObject([{ id: 'web1' }]);
    const calls = await top.runner('jobs.list_jobs', 'search_function=event.send');
    expect(Object.values(calls)).toMatchObject([{ Target: 'web1' }]);
  });

  test('may be a cluster below a cluster, and both lose the member with the link', async (t) => {
    const [above, below] = await Promise.all([startPostgres(t), startPostgres(t)]);
    const fleet = new Fleet(t);
    const tops = [];
    for (const name of ['first', 'second'])
      tops.push(await fleet.master({ database: above.url, order_masters: true }, name));
    const [first, top] = await Promise.all(tops.map((master) => master.start().ready()));
    const members = [];
    for (const name of ['left', 'right']) {
      // The first member's minion gives the whole cluster its id and key.
      fleet.write({ [`${name}/minion`]: `id: ${name}-host\nroot_dir: @/${name}\n` });
      members.push(
        await (
          await fleet.master({ database: below.url, syndic_master: [first.address, top.address] }, name)
        )
          .start()
          .ready(),
      );
    }
    const [left, right] = members;
    fleet.minion('web1', [left.address, right.address]).start();
    await top.hasPresent('web1');
    const jid = await top.submit('web1', 'cmd.run', gated(fleet, 'marks'));
    await top.reaches(jid, 'web1', 'running');
    expect((await right.runner('manage.syndics')).upper_master).toMatchObject({ connected: true, through: 'left' });

    await Promise.all([left, first].map((master) => master.stop('SIGKILL')));
    fleet.write({ 'marks.go': '' });
    await top.reaches(jid, 'web1', 'succeeded');
    expect(fleet.lines('marks')).toEqual(['ran']);
    expect(await top.call('*', 'test.ping')).toEqual({ web1: true });
    expect((await top.runner('manage.syndics')).syndics).toEqual({
      'left-host': expect.objectContaining({ connected: true, minions: 1 }),
    });
  });

  test('run nothing twice after either store is restored from a backup', async (t) => {
    const { fleet, top, masters } = await startHierarchy(t, { syndics: { region: { minions: ['web1'] } } });
    const restore = async (master, meanwhile) => {
      await master.stop();
      await master.runner('store.restore', fleet.path(`${master.name}.gz`), 'force=True');
      await meanwhile?.();
      await master.start().ready();
    };
    const older = await top.submit('web1', 'cmd.run', gated(fleet, 'older'));
    await top.reaches(older, 'web1', 'running');
    await Promise.all(
      [top, masters.region].map((master) => master.runner('store.backup', fleet.path(`${master.name}.gz`))),
    );
    const newer = await top.submit('--ttl', '1h', 'web1', 'cmd.run', gated(fleet, 'newer'));
    await top.reaches(newer, 'web1', 'running');

    await restore(masters.region);
    for (const jid of [older, newer]) await top.reaches(jid, 'web1', 'lost');
    await restore(top, async () => {
      expect((await top.runner('manage.syndics')).syndics.region).toMatchObject({ connected: false, minions: 1 });
    });
    fleet.write({ 'older.go': '', 'newer.go': '' });
    await top.reaches(older, 'web1', 'succeeded');
    expect([fleet.lines('older'), fleet.lines('newer')]).toEqual([['ran'], ['ran']]);
  });

  test('that share an id are reported, and it passes on when the first loses its key', async (t) => {
    const tree = { syndics: { east: { minions: { web1: { grains: { side: 'east' } } } }, west: {} } };
    const { fleet, top, masters } = await startHierarchy(t, tree);
    const twin = fleet.minion('twin', masters.west.address, { id: 'web1', grains: { side: 'west' } }).start();
    expect(await top.events('brine/syndic/west/conflict', 1)).toMatchObject([{ id: 'web1' }]);
    expect((await top.runner('manage.why', 'web1')).summary).toMatch(/east and west both have a minion web1/);
    expect(await top.call('*', 'grains.get', 'side')).toEqual({ web1: 'east' });

    await masters.east.stop();
    await top.command('brine-key', '-y', '-d', 'east');
    await until(async () => (await top.runner('manage.syndics')).syndics.west.minions === 1);
    expect(await top.call('-G', 'side:west', 'grains.get', 'side')).toEqual({ web1: 'west' });
    expect((await top.runner('manage.syndics')).syndics).toEqual({ west: expect.objectContaining({ conflicts: {} }) });

    await twin.stop();
    await masters.west.command('brine-key', '-y', '-d', 'web1');
    await until(async () => (await top.runner('manage.syndics')).syndics.west.minions === 0);
  });

  test('are refused where they would close a loop, and brine-syndic stands by', async (t) => {
    const fleet = new Fleet(t);
    const ring = [];
    for (const name of ['a', 'b', 'c']) ring.push(await fleet.master({ order_masters: true, syndic_id: name }, name));
    const [a, b, c] = ring.map((master, index) => master.configure({ syndic_master: ring[(index + 1) % 3].address }));
    a.start();
    b.start();
    await b.logged(/Syndic a connected/);
    c.start();
    await until(() => [a, b, c].some(({ log }) => /cannot join master.*it would close a loop/i.test(log)));

    a.configure({ pidfile: fleet.path('master.pid'), syndic_pidfile: fleet.path('syndic.pid') });
    const standing = a.command('brine-syndic');
    await until(() => fleet.lines('syndic.pid').length > 0);
    expect(existsSync(fleet.path('master.pid'))).toBe(false);
    standing.child.kill('SIGTERM');
    expect(await standing).toMatchObject({ status: 0 });
    const stray = await (await fleet.master({}, 'alone')).command('brine-syndic');
    expect(stray).toMatchObject({ status: 1, stderr: expect.stringContaining("no 'syndic_master'") });
  });
});
