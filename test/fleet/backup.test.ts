import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { startPostgres } from '../helpers/servers.ts';

describe.concurrent('a backup', () => {
  test('moves an installation from SQLite to PostgreSQL and back, with its keys and history', async (t) => {
    const postgres = await startPostgres(t);
    const { fleet, master, minion } = await startFleet(t, { minion: { grains: { role: 'web' } } });
    const done = await master.submit('web1', 'test.arg', '{1: 1.0, "ü": [12345678901234567890]}');
    await master.reaches(done, 'web1', 'succeeded');
    const lookup = async (host) => (await host.command('brine-run', '--out=json', 'jobs.lookup_jid', done)).stdout;
    const result = await lookup(master);
    expect(result).toContain('12345678901234567890');
    await minion.stop();
    const queued = await master.submit('--ttl', '1h', 'web1', 'cmd.run', `echo ran >>${fleet.path('marks')}`);

    let from = master;
    for (const [name, database] of Object.entries({ shared: postgres.url, single: null })) {
      const file = fleet.path(`${name}.gz`);
      expect(await from.runner('store.backup', file)).toMatchObject({ keys: 1 });
      expect(statSync(file).mode & 0o777).toBe(0o600);
      await from.stop();
      const to = await fleet.master({ database, auto_accept: false, ret_port: master.settings.ret_port }, name);
      await to.runner('store.restore', file);
      await to.start().ready();
      minion.start();
      expect(await to.call('-t', '30', '-G', 'role:web', 'test.ping')).toEqual({ web1: true });
      expect(await lookup(to)).toBe(result);
      expect((await to.runner('jobs.status', queued)).web1.status).toBe('lost');
      await minion.stop();
      from = to;
    }
    expect(fleet.lines('marks')).toEqual([]);
  });

  test('replaces nothing while a master runs, without force, or when it is cut short', async (t) => {
    const { fleet, master } = await startFleet(t);
    const [whole, cut] = [fleet.path('whole.gz'), fleet.path('cut.gz')];
    await master.runner('store.backup', whole);
    writeFileSync(cut, readFileSync(whole).subarray(0, -30));
    const jid = await master.submit('web1', 'test.ping');
    await master.reaches(jid, 'web1', 'succeeded');
    const restore = async (...args) => (await master.command('brine-run', 'store.restore', ...args)).stderr;
    expect(await restore(whole, 'force=True')).toContain('stop every master');
    const late = await master.submit('web1', 'cmd.run', `until test -e ${fleet.path('go')}; do sleep .1; done`);
    await master.reaches(late, 'web1', 'running');
    await master.stop('SIGKILL');
    expect(await restore(whole)).toContain('force=True replaces them');
    expect(await restore(cut, 'force=True')).toContain('not a whole Brine backup');
    expect(await master.runner('jobs.lookup_jid', jid)).toEqual({ web1: true });
    expect(await restore(whole, 'force=True')).toBe('');
    expect(await master.runner('jobs.list_jobs')).toEqual({});
    fleet.write({ go: '' });
    await master.start().logged(`The answer of web1 to job ${late} is dropped`);
  });

  test('is not made of an empty SQLite file when only the daemon was given BRINE_DATABASE', async (t) => {
    const fleet = new Fleet(t);
    const master = await fleet.master({}, 'boss', { env: { BRINE_DATABASE: (await startPostgres(t)).url } });
    await master.start().ready();
    master.env = {};
    const { status, stderr } = await master.command('brine-run', 'store.backup', fleet.path('backup.gz'));
    expect([status, stderr]).toEqual([1, expect.stringMatching(/the master uses postgres:.*BRINE_DATABASE/)]);
    const { checks } = (await master.json('brine-doctor')).master;
    expect(checks.find(({ check }) => check === 'store').advice).toContain('BRINE_DATABASE');
  });
});
