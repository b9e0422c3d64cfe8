// Makes docs/console.png: the real console and master, with a simulated fleet halfway through a state run.
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { logIn, useBrowser } from './browser.ts';
import { startSimulatedFleet } from '../../helpers/simulated-fleet.ts';

const open = useBrowser();

test('the picture of a live job', async (t) => {
  const { api, begin, finish } = await startSimulatedFleet(t, 500);
  const job = { target: 'os:Debian', target_type: 'grain', function: 'state.apply', words: ['web'], ttl: 600 };
  const { jid } = await (await api.as('ops')).ok('POST', '/api/v1/jobs', job);
  const { page, mishaps } = await open(t, `${api.url}/console/jobs/${jid}`, { viewport: { width: 1200, height: 850 } });
  await begin(jid, 0, 440);
  await logIn(page);
  await finish(jid, 0, 330);
  await page.getByText('disk.full in release').waitFor();
  await page.getByText('Unpacking nginx').first().waitFor();
  await page.screenshot({ path: fileURLToPath(new URL('../../../docs/console.png', import.meta.url)) });
  expect(mishaps).toEqual([]);
});
