// Whether a master stays small and responsive under large results and a large file.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { appendFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fleet } from '../test/helpers/fleet.ts';
import { megabytes, report, timed } from './measure.ts';
import { clientOf, simulate, startMaster } from './rig.ts';

const FILE_MEGABYTES = 1000;

/** A heartbeat is answered by the same loop as this request, which touches nothing else. */
async function underWatch(master, work) {
  const { pid } = master.daemon;
  report('Master memory before', megabytes(pid), 'MB');
  let [isOver, longest] = [false, 0];
  const watching = (async () => {
    for (const url = `http://${master.address}/healthz`; !isOver; await sleep(50))
      longest = Math.max(longest, await timed(async () => (await fetch(url)).text()));
  })();
  report('It took', (await timed(work)) / 1000, 's');
  isOver = true;
  await watching;
  report('Master memory, at its highest', megabytes(pid, 'VmHWM'), 'MB');
  report('Longest wait for the master to answer', longest, 'ms');
  for (const stall of master.log.match(/The master was blocked.*/g) ?? []) console.log(`  ${stall}`);
}

export async function largeResults(run) {
  const fleet = new Fleet(run);
  const master = await startMaster(fleet);
  const { tally } = await simulate(fleet, master.address, 1000);
  console.log('  1,000 minions each return 500 states, three times');
  await underWatch(master, async () => {
    for (let round = 0; round < 3; round++) {
      const { stdout } = await master.command('brine', '--out=quiet', '--summary', '-t', '120', '*', 'state.apply');
      assert.match(stdout, /minions returned: 1000\n/);
    }
  });
  report('Connections dropped', (await tally()).drops);
}

export async function largeFile(run) {
  const fleet = new Fleet(run);
  for (let done = 0; done < FILE_MEGABYTES; done += 10) appendFileSync(fleet.path('salt/large'), randomBytes(10e6));
  const master = await startMaster(fleet);
  const minions = Array.from({ length: 10 }, (_, index) => fleet.minion(`web${index}`, master.address).start());
  await master.hasPresent(...minions.map(({ name }) => name));
  console.log('  10 real minions each fetch a file of 1 GB');
  await underWatch(master, async () => {
    const answers = await (await clientOf(master)).cmd('*', 'cp.cache_file', { arg: ['salt://large'] });
    const sizes = Object.values(answers).map(({ value }) => statSync(value).size);
    assert.deepEqual(sizes, Array(10).fill(FILE_MEGABYTES * 1e6));
  });
  report('Memory of a minion, at its highest', megabytes(minions[0].daemon.pid, 'VmHWM'), 'MB');
  report('Connections dropped', minions.filter(({ log }) => log.includes('Lost master')).length);
}
