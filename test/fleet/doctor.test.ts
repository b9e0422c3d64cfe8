import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { freePort } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

async function examine(host) {
  const { status, stdout } = await host.command('brine-doctor', '--out=json');
  const report = JSON.parse(stdout)[host.role];
  expect(status).toBe(report.ok ? 0 : 1);
  return report;
}

/** Something that is not a master. */
async function impostor(t) {
  const [port, server] = [await freePort(), createServer((socket) => socket.on('error', () => {}).end('220 mail\r\n'))];
  await once(server.listen(port, '127.0.0.1'), 'listening');
  t.onTestFinished(() => server.close());
  return port;
}

describe.concurrent('brine-doctor', () => {
  test("walks a healthy minion's way to its master, and does not disturb its daemon", async (t) => {
    const { master, minion } = await startFleet(t);
    const { checks } = await examine(minion);
    expect(checks.map(({ check, status }) => `${check} ${status}`)).toEqual(
      ['configuration', 'identity', 'lookup', 'tcp', 'tls', 'fingerprint', 'key', 'clock', 'round trip', 'daemon'].map(
        (name) => `${name} ok`,
      ),
    );
    expect(checks.find(({ check }) => check === 'tls').ms).toBeGreaterThan(0);
    expect(master.log).not.toContain('left');
    expect((await minion.command('brine-doctor')).stdout).toMatch(
      /^ {2}ok +round trip +\d+ ms {2}the master serves base$/m,
    );
  });

  test('blames a frozen daemon, and neither its store nor what kind of server it is', async (t) => {
    const { master, minion } = await startFleet(t);
    master.daemon.kill('SIGSTOP');
    const [onMaster, onMinion] = await Promise.all([master, minion].map(examine));
    expect(onMaster.checks.at(-1)).toMatchObject({ check: 'daemon', advice: expect.stringContaining('frozen') });
    expect(onMinion.cause).toMatchObject({ check: 'tls', advice: expect.stringContaining('frozen') });
  });

  test('stops at the first cause on a minion, says what to do, and stores nothing', async (t) => {
    const { fleet, master } = await startFleet(t, { ids: [], master: { auto_accept: false } });
    const minion = fleet.minion('web1', master.address);
    for (const [settings, check, words] of [
      [{ master_port: 'x' }, 'configuration', /minion:\d+: the setting 'master_port'/],
      [{ master_port: 4506, master: `127.0.0.1:${await freePort()}` }, 'tcp', /ECONNREFUSED.*Start brine-master/],
      [{ master: `127.0.0.1:${await impostor(t)}` }, 'tls', /not a Brine master/],
      [{ master: master.address, master_finger: 'aa:bb' }, 'fingerprint', /master_finger is aa:bb/],
      [{ master_finger: '' }, 'key', /no key yet/],
    ]) {
      const { cause, checks } = await examine(minion.configure(settings));
      expect(checks.at(-1)).toEqual(cause);
      expect(cause.check).toBe(check);
      expect(`${cause.detail} ${cause.advice}`).toMatch(words);
    }
    expect(readdirSync(minion.folder)).toEqual(['minion']);
    await minion.start().logged(/waiting to be accepted/);
    expect((await examine(minion)).cause).toMatchObject({
      check: 'key',
      advice: expect.stringContaining('brine-key -a web1'),
    });
  });

  test("lists a Salt configuration's settings that have no effect, and both daemons start with it", async (t) => {
    const shared = {
      pki_dir: '/x',
      ipc_mode: 'tcp',
      ipv6: false,
      log_fmt_console: '%(message)s',
    };
    const logs = {
      log_granular_levels: { salt: 'debug' },
      log_datefmt: '%H',
      log_level_logfile: 'quiet',
      log_file: 'log',
    };
    const own = { open_mode: true, worker_threads: 9, master_job_cache: 'redis', cache: 'redis', auto_acept: true };
    const theirs = {
      master_type: 'str',
      master_alive_interval: 30,
      multiprocessing: false,
      recon_max: 1,
      my_own_data: 1,
    };
    const { master, minion } = await startFleet(t, {
      master: { ...shared, ...logs, ...own },
      minion: { ...shared, ...logs, ...theirs },
    });
    const noted = async (host) => {
      const { ok, checks } = await examine(host);
      expect(ok).toBe(true);
      return checks.filter(({ check }) => check === 'setting').map(({ detail }) => /:\d+: '(\w+)'/.exec(detail)[1]);
    };
    const both = [...Object.keys(shared), 'log_granular_levels', 'log_datefmt'];
    expect(await noted(master)).toEqual([...both, 'worker_threads', 'master_job_cache', 'cache', 'auto_acept']);
    expect(await noted(minion)).toEqual([...both, 'master_alive_interval', 'multiprocessing', 'recon_max']);
  });

  test("finds a master's missing root, taken port and absent database", async (t) => {
    const [postgres, fleet] = [await startPostgres(t), new Fleet(t)];
    const master = await fleet.master({ ret_port: await impostor(t), file_roots: { base: [fleet.path('gone')] } });
    const failures = async () => (await examine(master)).checks.filter(({ status }) => status === 'failed');
    expect((await failures()).map(({ check }) => check)).toEqual(['file_roots', 'port']);
    expect(existsSync(master.data)).toBe(false);
    master.configure({
      database: postgres.url,
      ret_port: await freePort(),
      file_roots: { base: [fleet.path('salt')] },
    });
    expect(await failures()).toEqual([]);
    await master.start().ready();
    expect((await examine(master)).checks.find(({ check }) => check === 'store').detail).toMatch(/1 masters running/);
    await postgres.stop();
    expect((await failures())[0]).toMatchObject({ check: 'store', detail: expect.stringContaining('unavailable') });
  });
});
