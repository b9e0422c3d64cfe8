// A benchmark, run with SYNDIC_MINIONS=5000: two real masters, and minions that are only connections which answer at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { encodeValue } from '../../src/link/codec.ts';
import { generateIdentity } from '../../src/link/identity.ts';
import { inChunks } from '../../src/store/store.ts';
import { greet } from '../helpers/bare-link.ts';
import { toValue } from '../helpers/context.ts';
import { cutOff, startHierarchy } from '../helpers/hierarchy.ts';
import { until } from '../helpers/processes.ts';

const COUNT = Number(process.env.SYNDIC_MINIONS ?? 0);
const DATA = { grains: encodeValue(toValue({ role: 'web', filler: 'g'.repeat(4000) })), pillar: encodeValue(toValue({ filler: 'p'.repeat(2000) })) };
const PONG = { status: 'succeeded', retcode: 0, value: encodeValue(true) };

async function timed(work) {
  const began = performance.now();
  await work();
  return Math.round(performance.now() - began);
}

test.runIf(COUNT > 0)('thousands of minions behind one syndic', { timeout: 900_000 }, async (t) => {
  const { top, masters, links } = await startHierarchy(t, { syndics: { region: { settings: { log_level: 'warning' } } } });
  const identity = await generateIdentity();
  const join = async (id) => {
    const handlers = { 'job.start': ({ jid }) => peer.request('job.finish', { jid, answer: PONG }) };
    const { peer } = await greet(t, masters.region, { id, role: 'minion' }, { handlers, identity });
    await peer.request('minion.sync', DATA);
    await peer.request('jobs.reconcile', { held: [] });
  };
  const allPresent = () => until(async () => (await top.runner('manage.present')).length === COUNT);
  const ping = async (master, target, count) => {
    const times = [];
    for (let round = 0; round < 5; round++) {
      const isAnswered = async () => expect(Object.values(await master.call('-t', '60', ...target, 'test.ping'))).toEqual(Array(count).fill(true));
      times.push(await timed(isAnswered));
    }
    return times.sort((left, right) => left - right)[2];
  };

  for (const ids of inChunks(Array.from({ length: COUNT }, (_, index) => `web${index}`), 50)) await Promise.all(ids.map(join));
  const figures = { last_join_to_all_present_ms: await timed(allPresent) };
  for (const [name, master] of [['own_master', masters.region], ['top', top]]) {
    figures[`ping_one_from_${name}_ms`] = await ping(master, ['web0'], 1);
    figures[`ping_all_from_${name}_ms`] = await ping(master, ['-G', 'role:web'], COUNT);
  }
  expect(top.log).not.toMatch(/Syndic region at .* left/);
  const reconnect = cutOff(links.region);
  await top.logged(/Syndic region at .* left/);
  await sleep(1000);
  reconnect();
  figures.cut_healed_to_all_present_ms = await timed(allPresent);
  console.log(JSON.stringify(figures, null, 2));
});
