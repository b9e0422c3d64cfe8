// One master on SQLite, with a tenth of the fleet and then with all of it.
import assert from 'node:assert/strict';
import { encodeValue } from '../src/link/codec.ts';
import { Fleet } from '../test/helpers/fleet.ts';
import { freePort, Group, isListening, until } from '../test/helpers/processes.ts';
import { cpuMs, helpersOf, megabytes, repeated, report, sum, timed } from './measure.ts';
import { FLEET_SIZE, ping, simulate, startMaster, startProgram } from './rig.ts';

const ROUNDS = 9;

async function floorCpu(fleet, count) {
  const [group, port] = [Object.assign(new Group(), { name: 'floor' }), await freePort()];
  fleet.groups.push(group);
  const { child, ask } = startProgram(group, 'floor-server', { port });
  await until(() => isListening(port));
  for (const half of [Math.floor, Math.ceil]) startProgram(group, 'floor-clients', { port, count: half(count / 2) });
  await until(async () => (await ask()).connections === count, 600_000);
  const { cpu } = await repeated(ROUNDS, child.pid, () => ask({ fanOut: true }));
  await group.killAll();
  return cpu;
}

export async function fleet(run) {
  const fleet = new Fleet(run);
  const floor = await floorCpu(fleet, FLEET_SIZE);
  report(`The floor: CPU of a bare fan-out to ${FLEET_SIZE}`, floor, 'ms');
  const master = await startMaster(fleet);
  const { pid } = master.daemon;
  const groups = [];
  for (const [first, size] of [
    [0, FLEET_SIZE / 10],
    [FLEET_SIZE / 10, FLEET_SIZE],
  ]) {
    const join = async () => groups.push(await simulate(fleet, master.address, size - first, { first }));
    const spent = new Map(helpersOf(pid).map((helper) => [helper, cpuMs(helper)]));
    const joining = await repeated(1, pid, join);
    const helpers = helpersOf(pid);
    const helperCpu = sum(helpers.map((helper) => cpuMs(helper) - (spent.get(helper) ?? 0)));
    report(`${size}: first joins`, (size - first) / (joining.wall / 1000), 'a second');
    report(`${size}: master CPU for each`, joining.cpu / (size - first), 'ms');
    report(`${size}: its helpers' CPU for each`, helperCpu / (size - first), 'ms');
    report(
      `${size}: its helpers' memory, at its highest`,
      sum(helpers.map((helper) => megabytes(helper, 'VmHWM'))),
      'MB',
    );
    const { wall, cpu } = await repeated(ROUNDS, pid, () => ping(master, '*', size));
    report(`${size}: ping of all`, wall, 'ms');
    report(`${size}: master CPU for it`, cpu, 'ms');
    if (size === FLEET_SIZE) report(`${size}: that is, of the floor`, cpu / floor, 'times');
    const byGrain = async () => {
      const { minions } = await master.client.control('target.resolve', {
        tgt: encodeValue('rack:0'),
        tgtType: 'grain',
      });
      assert.equal(minions.length, Math.ceil(size / 100));
    };
    report(`${size}: targeting by grain, the first time`, await timed(byGrain), 'ms');
    report(`${size}: targeting by grain`, (await repeated(ROUNDS, pid, byGrain)).wall, 'ms');
    report(`${size}: master memory, at its highest`, megabytes(pid, 'VmHWM'), 'MB');
  }
  const idle = await repeated(1, pid, () => new Promise((resolve) => setTimeout(resolve, 20_000)));
  report(`${FLEET_SIZE}: master CPU while idle`, (100 * idle.cpu) / idle.wall, '% of a core');
  const tallies = await Promise.all(groups.map(({ tally }) => tally()));
  report('Connections dropped', tallies[0].drops + tallies[1].drops);
}
