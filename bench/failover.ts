// Three masters on PostgreSQL, of which one is killed.
import { Fleet } from '../test/helpers/fleet.ts';
import { until } from '../test/helpers/processes.ts';
import { startPostgres } from '../test/helpers/servers.ts';
import { median, megabytes, repeated, report, timed } from './measure.ts';
import { FLEET_SIZE, ping, simulate, startMaster } from './rig.ts';

const BYSTANDERS = 20;

export async function failover(run) {
  const fleet = new Fleet(run);
  const { url: database } = await startPostgres(run, { isDurable: true });
  const [doomed, ...others] = await Promise.all(['a', 'b', 'c'].map((id) => startMaster(fleet, { database }, id)));
  const addresses = (masters) => masters.map(({ address }) => address);
  const sixth = Math.ceil(FLEET_SIZE / 6);
  // As behind a balancer, half of its minions go on to each of the others.
  const began = performance.now();
  const groups = await Promise.all([
    simulate(fleet, addresses([doomed, ...others]), sixth, { prefix: 'ab' }),
    simulate(fleet, addresses([doomed, ...others.toReversed()]), sixth, { prefix: 'ac' }),
    simulate(fleet, others[0].address, 2 * sixth, { prefix: 'b' }),
    simulate(fleet, others[1].address, FLEET_SIZE - 4 * sixth, { prefix: 'c' }),
  ]);
  report('First joins', FLEET_SIZE / ((performance.now() - began) / 1000), 'a second');
  const [caller] = others;
  const pingAll = async () => (await repeated(3, caller.daemon.pid, () => ping(caller, '*', FLEET_SIZE))).wall;
  report(`Ping of all ${FLEET_SIZE}`, await pingAll(), 'ms');

  const bystanders = Array.from({ length: BYSTANDERS }, (_, index) => `${'bc'[index % 2]}${index}`);
  const pings = [];
  // A minion whose first attempt was put off has gone to the next master in its list.
  const held = (await caller.client.runner('cluster.status')).masters.a.minions;
  const areBack = async () => {
    const [left, right] = [await groups[0].tally(), await groups[1].tally()];
    return left.connected + right.connected === 2 * sixth && left.drops + right.drops >= held;
  };
  const backAfter = await timed(async () => {
    await doomed.stop('SIGKILL');
    await until(async () => {
      pings.push(await timed(() => ping(caller, bystanders, BYSTANDERS, { tgtType: 'list' })));
      return areBack();
    }, 100_000);
  });
  report(`Its ${held} minions are back after`, backAfter / 1000, 's');
  report(`Meanwhile, ${pings.length} pings of ${BYSTANDERS} others: median`, median(pings), 'ms');
  report('The slowest of them', Math.max(...pings), 'ms');
  report('Connections of the others that dropped', (await groups[2].tally()).drops + (await groups[3].tally()).drops);
  report('Ping of all, afterwards', await pingAll(), 'ms');
  report('Memory of a master that is left, at its highest', megabytes(caller.daemon.pid, 'VmHWM'), 'MB');
}
