// A benchmark, run with SYNDIC_MINIONS=2000: two real masters, and minions that are only connections which answer at once.
import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { encodeValue } from '../../src/link/codec.ts';
import { generateIdentity } from '../../src/link/identity.ts';
import { inChunks } from '../../src/store/store.ts';
import { greet } from '../helpers/bare-link.ts';
import { toValue } from '../helpers/context.ts';
import { startHierarchy } from '../helpers/hierarchy.ts';
import { until } from '../helpers/processes.ts';

const COUNT = Number(process.env.SYNDIC_MINIONS ?? 0);
const DATA = {
  grains: encodeValue(toValue({ role: 'web', filler: 'g'.repeat(4000) })),
  pillar: encodeValue(toValue({ filler: 'p'.repeat(2000) })),
};
const PONG = { status: 'succeeded', retcode: 0, value: encodeValue(true) };

function cpuSeconds({ daemon }) {
  const fields = readFileSync(`/proc/${daemon.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** Prints the mean of the time that the work takes, and of the CPU time that it costs each master. */
async function measure(what, masters, rounds, work) {
  const read = () => [performance.now() / 1000, ...masters.map(cpuSeconds)];
  const before = read();
  for (let round = 0; round < rounds; round++) await work();
  const [wall, upper, lower] = read().map((value, index) => ((value - before[index]) / rounds).toFixed(2));
  console.log(`${what}: ${wall} s, with ${upper} s of CPU above and ${lower} s below (load ${loadavg()[0]})`);
}

test.runIf(COUNT > 0)('thousands of minions behind one syndic', { timeout: 900_000 }, async (t) => {
  const { top, masters, links } = await startHierarchy(t, {
    syndics: { region: { settings: { log_level: 'warning' } } },
  });
  const identity = await generateIdentity();
  const join = async (id) => {
    const handlers = { 'job.start': ({ jid }) => peer.request('job.finish', { jid, answer: PONG }) };
    // As for any minion, a master that is busy may turn it away.
    const { peer } = await until(() =>
      greet(t, masters.region, { id, role: 'minion' }, { handlers, identity }).catch(() => false),
    );
    await peer.request('minion.sync', DATA);
    await peer.request('jobs.reconcile', { held: [] });
  };
  const allPresent = () => until(async () => (await top.runner('manage.present')).length === COUNT);
  const both = [top, masters.region];

  await measure('all join', both, 1, async () => {
    for (const ids of inChunks(
      Array.from({ length: COUNT }, (_, index) => `web${index}`),
      50,
    ))
      await Promise.all(ids.map(join));
    await allPresent();
  });
  await measure('idle', both, 1, () => sleep(10_000));
  for (const master of [masters.region, top]) {
    for (const [target, count] of [
      ['web0', 1],
      ['*', COUNT],
    ]) {
      await measure(`ping ${target} from ${master.name}`, both, 3, async () => {
        expect(Object.values(await master.call('-t', '60', target, 'test.ping'))).toEqual(Array(count).fill(true));
      });
    }
  }
  expect(top.log).not.toMatch(/Syndic region at .* left/);
  await measure('the link is cut and made again', both, 1, async () => {
    links.region.cut();
    await top.logged(/left: [^]*Syndic region connected/);
    await allPresent();
  });
  expect(Object.keys(await top.runner('cache.pillar', 'role:web', 'grain'))).toHaveLength(COUNT);
});
