import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

const SCRIPT = `import json, sys
import salt.client, salt.config, salt.exceptions, salt.runner
path = sys.argv[2]
client = salt.client.LocalClient(path)
def refusal(work):
    try:
        work()
    except salt.exceptions.SaltException as error:
        return [type(error).__name__, str(error)]
jid = client.cmd_async("web1", "test.echo", ["later"])
print(json.dumps({
    "cmd": client.cmd("*", "cmd.run", ["pwd", "cwd=/tmp"], timeout=4.0),
    "values": client.cmd("id:web1", "test.arg_repr", [1.0, {1: b"x"}], expr_form="grain")["web1"]["args"],
    "iter": list(client.cmd_iter(["web1"], "test.retcode", kwarg={"code": 3}, tgt_type="list")),
    "cli": list(client.cmd_cli("gone", "test.ping", timeout=0.5, expect_minions=True)),
    "batch": list(client.cmd_batch("web1", "test.ping", batch=1)),
    "async": list(client.get_cli_returns(jid)),
    "none": [client.cmd("nobody", "test.ping"), client.cmd_async("nobody", "test.ping")],
    "lists": [client.cmd(each, "test.ping", tgt_type="list") for each in ({"web1"}, [])],
    "timeouts": [client.cmd("web1", "test.ping", timeout=each) for each in ("5", 0)],
    "runner": salt.runner.RunnerClient(salt.config.master_config(path)).cmd("manage.present"),
    "parsed": salt.runner.RunnerClient(salt.config.master_config(path)).cmd("test.arg", ["1", "a=2", 3]),
    "searched": jid in salt.runner.Runner(salt.config.master_config(path)).cmd("jobs.list_jobs", kwarg={"search_target": ["web1"]}),
    "bad": refusal(lambda: client.cmd("*", "test.ping", tgt_type="odd")),
    "grains": refusal(lambda: salt.loader.grains({})),
    "login": refusal(lambda: client.cmd("*", "test.ping", eauth="pam", username="nobody", password="x")),
    "down": refusal(lambda: salt.client.LocalClient("/no/such/master").cmd("*", "test.ping")),
}))`;

test.concurrent("an operator's Python script drives the fleet", async (t) => {
  const { fleet, master, minions } = await startFleet(t, { ids: ['web1', 'gone'], files: { 'script.py': SCRIPT } });
  await minions[1].stop();
  const { stdout, stderr } = await master.command(
    'brine-python',
    fleet.path('script.py'),
    '--help',
    `${master.folder}/master`,
  );
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject({
    cmd: { web1: '/tmp', gone: false },
    values: "(1.0, {1: b'x'})",
    iter: [{ web1: { ret: true, retcode: 3, status: 'failed' } }],
    cli: [{ gone: { out: 'no_return', status: 'expired' } }],
    batch: [{ web1: true }],
    async: [{ web1: { ret: 'later' } }],
    none: [{}, 0],
    lists: [{ web1: true }, {}],
    timeouts: [{ web1: true }, { web1: true }],
    runner: ['web1'],
    parsed: { args: [1, 3], kwargs: { a: 2 } },
    searched: true,
    bad: ['SaltInvocationError', expect.stringContaining('target_type')],
    grains: ['SaltClientError', expect.stringContaining('only in a module')],
    login: ['EauthAuthenticationError', expect.any(String)],
    down: ['SaltClientError', expect.stringContaining('/no/such')],
  });

  fleet.write({ 'real/salt/__init__.py': '' });
  expect((await master.command('brine-python', '--install', fleet.path('real'))).stderr).toContain("is not Brine's");
  expect((await master.command('brine-python', '--python', 'absent', 'a.py')).stderr).toContain(
    'absent is not installed',
  );
});

describe.concurrent("a tree's own code", () => {
  test('runs on a minion: functions, grains, beacons and returners', async (t) => {
    const files = {
      'salt/_modules/test.py': 'def echo(text): return text.upper()',
      'salt/_grains/rack.ts': 'export const grains = () => ({ rack: 4 as number });',
      'salt/_beacons/backlog.ts': readFileSync(
        new URL('../../examples/extensions/_beacons/backlog.ts', import.meta.url),
        'utf8',
      ),
      'salt/_beacons/count.py': `def validate(config): return config == [{"upto": 2}], "no"
def beacon(config):
    __context__["n"] = __context__.get("n", 0) + 1
    return [{"said": __salt__["test.echo"]("a")}] if __context__["n"] == config[0]["upto"] else []`,
      'salt/_returners/notes.py': `def returner(ret):\n    with open("@/notes", "a") as out: print(ret["fun"], ret["return"].strip(), file=out)`,
    };
    const beacons = { count: [{ upto: 2 }, { interval: 0.2 }], backlog: [{ folder: '/' }, { limit: 1 }] };
    const { fleet, master } = await startFleet(t, { files, minion: { beacons } });
    expect((await master.call('web1', 'saltutil.sync_all')).web1.beacons).toEqual(['beacons.backlog', 'beacons.count']);
    // The returner fails on this result, which must not hold up the next.
    await master.call('web1', 'test.ping', '--return', 'notes');
    expect(await master.call('-G', 'rack:4', 'test.echo', 'hi', '--return', 'notes')).toEqual({ web1: 'HI' });
    expect(await master.events('salt/beacon/web1/count/*', 1)).toMatchObject([{ said: 'A' }]);
    expect((await master.events('salt/beacon/web1/backlog/over', 1))[0].count).toBeGreaterThan(1);
    await until(() => fleet.lines('notes').includes('test.echo HI'));
  });

  test('runs on every master once one has synced: runners, pillar, reactors and event returners', async (t) => {
    const postgres = await startPostgres(t);
    const fleet = new Fleet(t, {
      'salt/_runners/shop.py':
        'def report(n): return [n + 1, __salt__["test.arg"](1)["args"], __salt__["salt.cmd"]("own.word")]\ndef fail(): 1 / 0\ndef tell():\n    __jid_event__.fire_event({"message": "half"}, "progress")\n    return __jid__',
      'salt/_modules/own.py': 'def word(): return "ours"',
      'salt/_pillar/site.py':
        'def ext_pillar(minion_id, pillar, suffix): return {"name": minion_id + suffix + __salt__["own.word"]()}',
      'salt/_returners/notes.py': `def event_return(events):\n    with open("@/notes", "a") as out: print(events[0]["data"]["n"], file=out)`,
      'salt/react.sls': `#!py\ndef run(): return {"r": {"runner.event.send": [{"args": [{"tag": "echo"}, {"data": {"n": data["n"] + 1}}]}]}}`,
    });
    const settings = {
      database: postgres.url,
      ext_pillar: [{ site: '.' }],
      reactor: [{ shout: ['salt://react.sls'] }],
      event_return: 'notes',
      event_return_whitelist: ['echo'],
    };
    const [left, right] = [await fleet.master(settings, 'left'), await fleet.master(settings, 'right')];
    await Promise.all([left, right].map((master) => master.start().ready()));
    expect((await left.runner('saltutil.sync_all')).runners).toEqual(['runners.shop']);
    for (const { data } of [left, right]) await until(() => existsSync(`${data}/extensions/_runners/shop.py`));
    expect(await right.runner('shop.report', '1')).toEqual([2, [1], 'ours']);
    expect(await right.command('brine-run', 'shop.fail')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('_runners/shop.py:2'),
    });
    const jid = await right.runner('shop.tell');
    expect(await right.events(`salt/run/${jid}/progress`, 1)).toMatchObject([{ message: 'half' }]);
    for (const master of [left, right])
      expect(await master.runner('pillar.show_pillar', 'web1')).toEqual({ name: 'web1.ours' });
    await left.runner('event.send', 'shout', '{n: 1}');
    await until(() => fleet.lines('notes').includes('2'));
  });
});
