import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';

describe.concurrent('a minion', () => {
  test('keeps its schedule while the master is away, within maxrunning, and reports afterwards', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    const gated = `echo slow >>${fleet.path('slow')}; until test -e ${fleet.path('go')}; do sleep .1; done`;
    await master.call(
      'web1',
      'schedule.add',
      'slow',
      'function=cmd.run',
      `job_args=["${gated}"]`,
      'seconds=1',
      'return_job=False',
    );
    await master.stop();
    await minion.stop();
    const tick = { function: 'cmd.run', args: [`echo tick >>${fleet.path('ticks')}`], seconds: 1 };
    fleet.write({ 'web1/minion.d/own.conf': 'beacons:\n  load: []\n  memusage: [percent: 0%, interval: 600]' });
    await minion
      .configure({ schedule: { tick } })
      .start()
      .logged(/own\.conf:2: the beacon 'load' is left out: it needs 'averages'/);
    await until(() => fleet.lines('ticks').length >= 3);
    expect(fleet.lines('slow')).toEqual(['slow']);
    await master.start().ready();
    expect(await master.events('salt/job/*/ret/web1', 4)).toMatchObject([
      { fun: 'schedule.add' },
      ...Array(3).fill({ schedule: 'tick', tgt: 'web1' }),
    ]);
    expect((await master.events('salt/beacon/web1/memusage/', 1))[0].memusage).toBeGreaterThan(0);
  });

  test("runs a run_once beacon once, and leaves out Salt's own scheduled jobs", async (t) => {
    const beacons = { memusage: [{ percent: 0 }, { run_once: true }], ps: [{ processes: { none: 'stopped' } }] };
    const schedule = { __master_alive_salt: { function: 'status.master', seconds: 1 } };
    const { master } = await startFleet(t, { minion: { beacons, schedule } });
    const events = await master.events('salt/beacon/*', 5);
    expect(events.filter((event) => 'memusage' in event)).toHaveLength(1);
    expect(await master.call('web1', 'schedule.list', 'return_yaml=False')).toEqual({ web1: {} });
  });

  test('replaces a scheduled job, and reports it before and after', async (t) => {
    const minion = new Fleet(t).minion('web1', 'none');
    const call = async (...words) =>
      JSON.parse((await minion.command('brine-call', '--local', '--out=json', ...words)).stdout).local;
    await call('schedule.add', 'job', 'function=test.ping', 'hours=1', 'splay=10');
    const common = { name: 'job', function: 'test.ping', enabled: true, maxrunning: 1, jid_include: true };
    expect((await call('schedule.modify', 'job', 'seconds=60')).changes).toEqual({
      job: { old: { ...common, hours: 1, splay: 10 }, new: { ...common, seconds: 60 } },
    });
    expect((await call('schedule.modify', 'job', 'seconds=60')).changes).toEqual({});
  });

  test('with no master runs its startup states and the schedule in its own pillar', async (t) => {
    const fleet = new Fleet(t, {
      'salt/boot.sls': 'echo boot >>@/marks: cmd.run',
      'pillar/top.sls': "base: {'*': [own]}",
      'pillar/own.sls': "schedule: {tick: {function: cmd.run, args: ['echo tick >>@/marks'], hours: 1}}",
    });
    const roots = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
    const minion = fleet
      .minion('web1', '127.0.0.1:1', { ...roots, file_client: 'local', startup_states: 'sls', sls_list: ['boot'] })
      .start();
    await until(() => fleet.lines('marks').length === 2);
    await sleep(500);
    expect(fleet.lines('marks').sort()).toEqual(['boot', 'tick']);
    expect(minion.log).not.toMatch(/WARNING.*master|ERROR/);
  });

  test('reacts by itself to its own events and beacons', async (t) => {
    const files = {
      'salt/r.sls': 'note:\n  caller.cmd.run:\n    - args: [cmd: \'echo {{ tag }} {{ data.get("n") }} >>@/marks\']',
    };
    const reactor = [{ 'app/*': ['salt://r.sls'] }, { 'salt/beacon/*': ['salt://r.sls'] }];
    const settings = {
      reactor,
      engines: [{ reactor: {} }],
      beacons: { memusage: [{ percent: 0 }, { interval: 600 }] },
    };
    const { fleet, master, minion } = await startFleet(t, { files, minion: settings });
    await master.call('web1', 'event.fire', '{n: 2}', 'other/two');
    await minion.command('brine-call', 'event.fire', '{n: 1}', 'app/one');
    await until(() => fleet.lines('marks').length === 2);
    expect(fleet.lines('marks').sort()).toEqual(['app/one 1', 'salt/beacon/web1/memusage/ None']);
  });

  test('gets from the mine and from its peers only what is granted', async (t) => {
    const files = {
      'pillar/top.sls': "base: {'*': [all]}",
      'pillar/all.sls': "secret: {{ grains.id }}-pw\nseen: {{ salt['mine.get']('*', 'key') | list }}",
    };
    const peer = { web1: ['grains.get', { 'db*': ['test.echo'] }] };
    const { master } = await startFleet(t, {
      ids: ['db1', 'web1', 'web10'],
      files,
      master: { peer, presence_events: true },
    });
    const ask = async (id, ...words) => (await master.call(id, ...words))[id];
    await ask('db1', 'mine.send', 'key', 'mine_function=test.echo', 'hush', 'allow_tgt=web1');
    expect(await master.call('web*', 'mine.get', '*', 'key')).toEqual({ web1: { db1: 'hush' }, web10: {} });
    await master.call('web*', 'saltutil.refresh_pillar');
    expect(await master.call('web*', 'pillar.get', 'seen')).toEqual({ web1: ['db1'], web10: [] });
    expect(await ask('web1', 'mine.get', 'secret:db*', 'key', 'pillar')).toEqual({});
    expect(await ask('web1', 'mine.get', 'I@secret:db1-pw', 'key', 'compound')).toEqual({ db1: 'hush' });
    expect(await ask('web1', 'mine.get', 'J@secret:db.*', 'key', 'compound')).not.toHaveProperty('db1');

    expect(await ask('web1', 'publish.publish', 'db1', 'test.echo', 'hi', 'timeout=20')).toEqual({ db1: 'hi' });
    for (const [id, ...call] of [
      ['web1', '*', 'test.echo'],
      ['web1', 'db1', 'grains.get_or_set_hash'],
      ['web10', 'db1', 'grains.get'],
    ])
      expect(await ask(id, 'publish.publish', ...call, 'os')).toEqual({});
    expect(master.log.match(/the setting 'peer' does not let/g)).toHaveLength(3);
    expect((await master.events('salt/presence/change', 1))[0].new).not.toEqual([]);
  });
});
