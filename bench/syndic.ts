// A fifth of the fleet behind one syndic.
import { Fleet } from '../test/helpers/fleet.ts';
import { until } from '../test/helpers/processes.ts';
import { repeated, report } from './measure.ts';
import { FLEET_SIZE, ping, simulate, startMaster } from './rig.ts';

export async function syndic(run) {
  const [fleet, count] = [new Fleet(run), FLEET_SIZE / 5];
  const top = await startMaster(fleet, { order_masters: true }, 'top');
  const lower = await startMaster(fleet, { syndic_master: top.address, syndic_id: 'region' }, 'region');
  await simulate(fleet, lower.address, count);
  await until(async () => (await top.client.runner('manage.present')).length === count);
  for (const { name, daemon } of [top, lower]) {
    const { wall, cpu } = await repeated(5, daemon.pid, () => ping(top, '*', count));
    if (name === 'top') report(`Ping of ${count} from the top`, wall, 'ms');
    report(`CPU of the master '${name}' for it`, cpu, 'ms');
  }
}
