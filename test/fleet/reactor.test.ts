import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { connectToMaster } from '../../src/client/connection.ts';
import { loadConfig } from '../../src/config/load.ts';
import { encodeValue } from '../../src/link/codec.ts';
import { decodeSpec } from '../../src/link/job.ts';
import { MAX_VALUE_DEPTH } from '../../src/link/limits.ts';
import { toValue } from '../helpers/context.ts';
import { Fleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

/** `rules` gives each tag the text of its reactor. */
async function startReacting(t, rules, settings = {}) {
  const names = Object.keys(rules);
  const fleet = new Fleet(t, Object.fromEntries(names.map((tag, index) => [`salt/r${index}.sls`, rules[tag]])));
  const reactor = names.map((tag, index) => ({ [tag]: [`salt://r${index}.sls`] }));
  const master = await (await fleet.master({ reactor, ...settings })).start().ready();
  const minion = fleet.minion('web1', master.address).start();
  await master.hasPresent('web1');
  return { fleet, master, minion };
}

describe.concurrent('the reactor', () => {
  test('reports a reaction that fails with its place, and still runs the others', async (t) => {
    const mixed = `odd:\n  locol.cmd.run: []\nlost:\n  local.test.ping: []\ngood:\n  caller.cmd.run:\n    - cmd: echo {{ tag }} >>@/marks`;
    const { fleet, master } = await startReacting(t, {
      'app/*': '\n{{ data.no.such }}',
      'app/go': mixed,
      'brine/reactor/*': '{{ 1 / 0 }}',
    });
    await master.runner('event.send', 'app/go');
    await until(() => fleet.lines('marks').length > 0);
    expect((await master.events('brine/reactor/failed', 3)).map(({ error }) => error)).toEqual([
      expect.stringMatching(/^r0\.sls:2: /),
      expect.stringMatching(/^r1\.sls:1: 'odd': 'locol\.cmd\.run' is not a reaction/),
      expect.stringMatching(/^r1\.sls:3: 'lost': .*'tgt' is missing/),
    ]);
    expect(fleet.lines('marks')).toEqual(['app/go']);
  });

  test('takes older reactors as Salt does, and logs a reaction that comes to nothing', async (t) => {
    const old = `old:\n  local.test.arg: [tgt: web1, queue: True, arg: [one, '2', n=3, 'pillar={"a": 1}'], args: [k=v]]`;
    const vain = 'none:\n  local.test.ping: [tgt: web9]\ntypo:\n  runner.manage.upp: []';
    const { master } = await startReacting(t, { minion_start: `${old}\n${vain}` });
    const [{ return: result }] = await master.events('salt/job/*/ret/web1', 1);
    expect(result).toMatchObject({ args: ['one', '2', 'k=v'], kwargs: { n: 3, pillar: { a: 1 } } });
    await master.logged(/r0\.sls:1: 'old': local\.test\.arg has no option 'queue', which is ignored/);
    await master.logged(/r0\.sls:3: 'none': no minion matches 'web9'/);
    await master.logged(/runner\.manage\.upp, for Reactor, failed: 'manage\.upp' is not available/);
    const step = ['salt.function', 'cmd.run', 'tgt=web1', 'arg=[pwd, cwd=/usr]'];
    expect(JSON.stringify(await master.runner('state.orchestrate_single', ...step))).toContain('"web1":"/usr"');
  });

  test('is not stopped by a result that is nested to the limit, nor told of a new job by a minion', async (t) => {
    const { fleet, master, minion } = await startReacting(t, {
      'salt/job/*/ret/*': 'mark:\n  caller.cmd.run: [cmd: echo {{ data.fun }} >>@/marks]',
    });
    const deep = `${'['.repeat(MAX_VALUE_DEPTH)}1${']'.repeat(MAX_VALUE_DEPTH)}`;
    const jid = await master.submit('web1', 'slsutil.deserialize', 'json', `"${deep}"`);
    await master.reaches(jid, 'web1', 'succeeded');
    await minion.command('brine-call', 'test.echo', 'own');
    await until(() => fleet.lines('marks').length === 2);
    expect(await master.events('salt/job/*', 3)).toMatchObject([
      { jid, minions: ['web1'] },
      { jid, return: expect.stringContaining('nested more than') },
      { fun: 'test.echo', return: 'own' },
    ]);
  });

  test('ends a loop and a flood, and says so once', async (t) => {
    const again = 'again:\n  runner.event.send:\n    - tag: loop';
    const count = 'count:\n  local.test.echo: [tgt: web1, arg: [x]]';
    const { master } = await startReacting(t, { loop: again, flood: count }, { reactor_rate_limits: { flood: 2 } });
    await master.runner('event.send', 'loop');
    await master.events('brine/reactor/limited', 1);
    for (let round = 0; round < 4; round++) await master.call('web1', 'event.send', 'flood');
    expect(await master.events('brine/reactor/limited', 2)).toMatchObject([
      { rule: 'loop', reason: 'it ends a chain of 50 reactions' },
      { rule: 'flood', id: 'web1', reason: 'it has had 2 from web1 within a minute' },
    ]);
    expect(Object.keys(await master.runner('jobs.list_jobs', 'search_function=runner.event.send'))).toHaveLength(50);
    expect(Object.keys(await master.runner('jobs.list_jobs', 'search_function=test.echo'))).toHaveLength(2);
  });

  test('ends a loop in which a reaction sets off its own beacon', async (t) => {
    const touch = 'touch:\n  local.file.append: [tgt: web1, arg: ["@/watched", "{{ data._stamp }}"]]';
    const { fleet, master } = await startReacting(t, { 'salt/beacon/*': touch });
    const beacon = [{ files: { [fleet.path('watched')]: { mask: ['modify'] } } }, { interval: 0.1 }];
    await master.call('web1', 'beacons.add', 'inotify', JSON.stringify(beacon));
    await sleep(2000);
    fleet.write({ watched: 'edited\n' });
    const [{ reason }] = await master.events('brine/reactor/limited', 1);
    expect(reason).toContain('the same report 20 times');
  });

  test('names a malformed rule and a malformed schedule with their lines, and keeps the rest', async (t) => {
    const fleet = new Fleet(t, { 'salt/r.sls': 'ok:\n  caller.cmd.run: [cmd: echo ok >>@/marks]' });
    const master = await fleet.master();
    const schedule =
      'schedule:\n  odd: {function: test.arg, secnds: 1}\n  tick: {function: event.send, args: [tick], hours: 1}';
    fleet.write({
      'boss/master.d/own.conf': `reactor:\n  - tock: [relative.sls]\n  - tick: [salt://r.sls]\n${schedule}`,
    });
    await master.start().logged(/own\.conf:2: the reactor for 'tock' must list absolute paths/);
    await master.logged(/own\.conf:5: the scheduled job 'odd' is left out: .*Did you mean 'seconds'/);
    expect(await until(() => fleet.lines('marks')[0])).toBe('ok');
  });

  test('hears the events that a minion raised while its master was down, once and in order', async (t) => {
    const { fleet, master, minion } = await startReacting(t, {});
    const states = [1, 2, 3].map((n) => `app/${n}:\n  event.send: [data: {n: ${n}}]\n`);
    const wait = 'wait:\n  cmd.run: [name: "echo a >>@/marks; until test -e @/go; do sleep .1; done"]\n';
    fleet.write({ 'salt/run.sls': `${wait}${states.join('')}echo b >>@/marks: cmd.run` });
    await master.submit('web1', 'state.apply', 'run');
    await until(() => fleet.lines('marks').length === 1);
    await master.stop();
    fleet.write({ go: '' });
    await until(() => fleet.lines('marks').length === 2);
    await minion.stop('SIGKILL');
    await master.start().ready();
    minion.start();
    await master.events('app/*', 3);
    await master.runner('event.send', 'app/last', '{data: {n: 4}}');
    expect((await master.events('app/*', 4)).map(({ data }) => data.n)).toEqual([1, 2, 3, 4]);
  });

  test('makes exactly 1,000 reactions of 1,000 events while masters are killed', { timeout: 240_000 }, async (t) => {
    const postgres = await startPostgres(t);
    const fleet = new Fleet(t, { 'salt/r.sls': 'echo:\n  local.test.echo: [tgt: web1, ttl: 1h, arg: [{{ data.n }}]]' });
    const schedule = { tick: { function: 'test.arg', cron: '* * * * * */2' } };
    const masters = [];
    for (const name of ['a', 'b', 'c'])
      masters.push(await fleet.master({ database: postgres.url, reactor: [{ n: ['salt://r.sls'] }], schedule }, name));
    await Promise.all(masters.map((master) => master.start().ready()));
    fleet
      .minion(
        'web1',
        masters.map(({ address }) => address),
      )
      .start();
    await masters[0].hasPresent('web1');
    const db = new pg.Client({ connectionString: postgres.url }).on('error', () => {});
    await db.connect();
    const rows = async (query) => (await db.query(query)).rows;
    const jobs = async (fun) =>
      (await rows('select spec, created_at from jobs')).filter(({ spec }) => decodeSpec(spec).fun === fun);

    const controls = new Map();
    const send = async (n, key = randomUUID()) => {
      for (let turn = n; ; turn++) {
        const master = masters[turn % 3];
        try {
          if (!controls.get(master))
            controls.set(master, await connectToMaster(loadConfig('master', master.folder), { patienceMs: 0 }));
          return await controls.get(master)('runner.call', {
            fun: 'event.send',
            arg: encodeValue(['n', toValue({ n })]),
            user: 't',
            key,
          });
        } catch {
          controls.delete(master);
        }
      }
    };
    const sending = Promise.all(
      [0, 1, 2, 3].map(async (lane) => {
        for (let n = lane; n < 1000; n += 4) await send(n);
      }),
    );
    // Each time, the one that is reacting dies in the middle of its work.
    for (const reached of [100, 400]) {
      await until(async () => (await jobs('test.echo')).length >= reached, 90_000);
      const [{ name }] = await rows('select masters.name from cursors join masters on masters.id = holder');
      const reacting = masters.find((master) => master.name === name);
      await reacting.stop('SIGKILL');
      expect((await jobs('test.echo')).length).toBeLessThan(1000);
      reacting.start();
    }
    await sending;
    await until(
      async () =>
        (await rows("select 1 from assignments where minion = 'web1' and status = 'succeeded'")).length >= 1000,
      120_000,
    );
    await sleep(1000);
    const numbers = (await jobs('test.echo')).map(({ spec }) => decodeSpec(spec).arg[0]);
    expect(numbers.sort((a, b) => a - b)).toEqual([...Array(1000).keys()]);
    const firings = (await jobs('runner.test.arg')).map(({ created_at }) => Math.floor(created_at / 2000));
    expect(firings.length).toBeGreaterThan(2);
    expect(new Set(firings).size).toBe(firings.length);
  });
});
