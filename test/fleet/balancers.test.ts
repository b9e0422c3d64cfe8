import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Fleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';
import { startRelay } from '../helpers/relay.ts';
import { startHaproxy, startNginx, startPostgres } from '../helpers/servers.ts';

async function startMaster(t, settings) {
  const fleet = new Fleet(t);
  return { fleet, master: await (await fleet.master(settings)).start().ready() };
}

describe.concurrent('the link', () => {
  test('stays up while idle behind a proxy that cuts at 30 s, whose checks leave no trace in the log', async (t) => {
    const { fleet, master } = await startMaster(t);
    const minion = fleet.minion('web1', (await startHaproxy(t, [master])).address).start();
    await master.hasPresent('web1');
    await sleep(45_000);
    expect(await master.call('web1', 'test.ping')).toEqual({ web1: true });
    expect(minion.log.match(/Connected/g)).toHaveLength(1);
    expect(master.log.split('\n').filter((line) => line && !/Listening|web1 connected|was blocked/.test(line))).toEqual(
      [],
    );
  });

  test.for(['send-proxy', 'send-proxy-v2'])(
    "takes the minion's address from HAProxy's %s",
    async (serverOptions, t) => {
      const { fleet, master } = await startMaster(t, { proxy_protocol: true });
      const { address } = await startHaproxy(t, [master], { serverOptions, lines: ['option httpchk GET /readyz'] });
      fleet.minion('web1', address, { source_address: '127.0.0.7' }).start();
      await master.hasPresent('web1');
      expect((await master.runner('manage.why', 'web1')).address).toBe('127.0.0.7');
      expect(master.log).not.toContain('Refused');
    },
  );

  test.for([
    [{}, "'proxy_protocol' is off"],
    [{ proxy_protocol: true, trusted_proxies: ['10.0.0.0/8'] }, "not in 'trusted_proxies'"],
  ])('takes no PROXY header with %j', async ([settings, reason], t) => {
    const { fleet, master } = await startMaster(t, settings);
    fleet.minion('web1', (await startHaproxy(t, [master], { serverOptions: 'send-proxy' })).address).start();
    await master.logged(reason);
    expect(await master.runner('manage.present')).toEqual([]);
  });

  test('runs inside a WebSocket through nginx, whose certificate is checked, and moves to the master that is left', async (t) => {
    const [postgres, fleet] = [await startPostgres(t), new Fleet(t)];
    const settings = { database: postgres.url, trusted_proxies: ['127.0.0.1'] };
    const masters = [await fleet.master(settings, 'left'), await fleet.master(settings, 'right')];
    await Promise.all(masters.map((master) => master.start().ready()));
    const { url, authority } = await startNginx(t, masters);
    await fleet
      .minion('wary', url)
      .start()
      .logged(/opening the WebSocket failed \(DEPTH_ZERO_SELF_SIGNED_CERT/);
    const minion = fleet.minion('web1', url, { ca_bundle: authority, source_address: '127.0.0.7' }).start();
    await masters[0].hasPresent('web1');
    const { master: holder, address } = await masters[0].runner('manage.why', 'web1');
    expect(address).toBe('127.0.0.7');
    expect((await minion.json('brine-doctor')).minion).toMatchObject({ ok: true });

    await masters.find(({ name }) => name === holder).stop('SIGKILL');
    const { web1 } = await masters.find(({ name }) => name !== holder).call('web1', 'cmd.run', 'seq 500000');
    expect(web1.split('\n')).toHaveLength(500_000);
  });

  test('is made again after a silent drop during a job, and both sides say why', async (t) => {
    const { fleet, master } = await startMaster(t);
    const relay = await startRelay(t, master.settings.ret_port);
    const minion = fleet.minion('web1', relay.address).start();
    await master.hasPresent('web1');
    await master.reaches(await master.submit('web1', 'test.sleep', '60'), 'web1', 'running');
    relay.mute('up', 'down');
    await minion.logged(/no answer to heartbeats[^]*Connected/);
    const { history } = await until(async () => {
      const why = await master.runner('manage.why', 'web1');
      return why.connected && why.history.length > 0 && why;
    });
    expect(history[0].reason).toMatch(/no answer to heartbeats|a newer connection/);
  });

  test('needs no setting for IPv6', async (t) => {
    if (
      !Object.values(networkInterfaces())
        .flat()
        .some(({ address }) => address === '::1')
    )
      t.skip('no IPv6 loopback');
    const { fleet, master } = await startMaster(t, { interface: '0.0.0.0', auto_accept: false });
    fleet.minion('web1', '::1', { master_port: master.settings.ret_port }).start();
    await master.logged(/Refused "web1" from ::1: its key is waiting/);
    expect((await master.runner('manage.why', 'web1')).summary).toContain('from ::1');
  });
});
