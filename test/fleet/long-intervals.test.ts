import { expect, test } from 'vitest';
import { startFleet } from '../helpers/fleet.ts';

test('an interval or a time limit that is too long for a timer is long, and not over at once', async (t) => {
  const { master, minion } = await startFleet(t, {
    files: { 'pillar/top.sls': 'base: {"*": [own]}', 'pillar/own.sls': 'role: web' },
    master: { pillar_timeout: 1e9 },
    minion: { grains_refresh_every: 1e9, mine_interval: 1e9 },
  });
  expect(await master.call('web1', 'pillar.items')).toEqual({ web1: { role: 'web' } });
  expect(master.log + minion.log).not.toMatch(/Timeout\w+Warning/);
});
