// Jobs, events, logins and reconnects without a pause. Memory and descriptors should level off.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fleet } from '../test/helpers/fleet.ts';
import { freePort } from '../test/helpers/processes.ts';
import { startHaproxy } from '../test/helpers/servers.ts';
import { descriptors, median, megabytes } from './measure.ts';
import { ping, simulate, startMaster } from './rig.ts';

const MINUTES = Number(process.env.BENCH_MINUTES ?? 20);
const SIMULATED = 100;

export async function soak(run) {
  const fleet = new Fleet(run, { 'salt/mark.sls': '@/mark:\n  file.managed: [contents: "{{ pillar.round }}"]\n' });
  const port = await freePort();
  const master = await startMaster(fleet, {
    rest_cherrypy: { host: '127.0.0.1', port, disable_ssl: true },
    sharedsecret: 'soak',
    external_auth: { sharedsecret: { soak: ['.*', '@runner'] } },
    keep_jobs_seconds: 120,
  });
  const { tally } = await simulate(fleet, master.address, SIMULATED);
  // The balancer cuts the real minion's connection whenever it has been silent for a moment.
  const balancer = await startHaproxy(run, [master], { lines: ['timeout tunnel 900ms'] });
  const minion = fleet.minion('web1', balancer.address, { log_level: 'warning' }).start();
  await master.hasPresent('web1');

  const api = `http://127.0.0.1:${port}`;
  const onMinion = async (fun, options) =>
    assert.equal((await master.client.cmd('web1', fun, options)).web1.status, 'succeeded');
  const end = Date.now() + MINUTES * 60_000;
  let rounds = 0;
  const working = (async () => {
    for (; Date.now() < end; rounds++) {
      const body = new URLSearchParams({ eauth: 'sharedsecret', username: 'soak', password: 'soak' });
      const { token } = (await (await fetch(`${api}/login`, { method: 'POST', body })).json()).return[0];
      const headers = { 'X-Auth-Token': token };
      const events = await fetch(`${api}/events`, { headers });
      await tally({ redial: 3 });
      for (let count = 0; count < 5; count++) await ping(master, '*', SIMULATED + 1);
      await onMinion('event.send', { arg: ['soak/round', { rounds }] });
      await onMinion('state.apply', { arg: ['mark'], kwarg: { pillar: { round: rounds } } });
      await events.body.cancel();
      await (await fetch(`${api}/logout`, { method: 'POST', headers })).text();
      if (rounds % 3 === 0) await sleep(1200);
    }
  })();

  console.log('  minute  rounds  master MB  descriptors  minion MB  descriptors (medians of two minutes)');
  while (Date.now() < end) {
    const samples = [];
    for (const until = Math.min(end, Date.now() + 120_000); Date.now() < until;) {
      samples.push([master, minion].flatMap(({ daemon: { pid } }) => [megabytes(pid), descriptors(pid)]));
      await Promise.race([sleep(2000), working]);
    }
    const figures = samples[0].map((_, column) => median(samples.map((sample) => sample[column])));
    const row = [MINUTES - (end - Date.now()) / 60_000, rounds, ...figures].map(Math.round);
    console.log(row.map((figure, column) => String(figure).padStart([8, 8, 11, 13, 11, 13][column])).join(''));
  }
  await working;
  console.log(`  The simulated minions reconnected ${(await tally()).drops} times`);
}
