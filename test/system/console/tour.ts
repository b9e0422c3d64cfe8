// Photographs every view into $PICTURES, with 3 minions and with 10,000, and prints how fast the larger fleet is.
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApi } from '../../helpers/api.ts';
import { until } from '../../helpers/processes.ts';
import { logIn, NARROW, useBrowser, WIDE } from './browser.ts';
import { startSimulatedFleet } from '../../helpers/simulated-fleet.ts';
import { SITE } from './site.ts';

const folder = process.env.PICTURES ?? join(tmpdir(), 'brine-console');
mkdirSync(folder, { recursive: true });
const open = useBrowser();

async function photograph(page, name) {
  await until(async () => (await page.locator('.loading, .pending, [role=status]:has-text("Reading")').count()) === 0);
  for (const [shape, size] of Object.entries({ narrow: NARROW, wide: WIDE })) {
    await page.setViewportSize(size);
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${shape}-${colorScheme}.png`) });
    }
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} fits`)
      .toBe(true);
  }
}

async function visit(page, base, prefix, views) {
  for (const [name, [path, act]] of Object.entries(views)) {
    await page.goto(`${base}/console/${path}`);
    await page.locator('h1').waitFor();
    await act?.();
    await photograph(page, `${prefix}-${name}`);
  }
}

test('3 minions', async (t) => {
  const { api, fleet, master, minions } = await startApi(t, { ids: ['web1', 'web2', 'db1'], files: SITE });
  const [ops, { page, mishaps }] = [await api.as('ops'), await open(t, `${api.url}/console`)];
  await page.getByLabel('User').waitFor();
  await photograph(page, '3-login');
  await logIn(page);
  await visit(page, api.url, '3', { 'jobs-empty': ['jobs'], missing: ['jobs/20200101000000000000'] });
  await ops.run({ target: '*', function: 'test.ping' });
  const dry = await ops.run({ target: '*', function: 'state.apply', words: ['site', 'test=True'] });
  const { jid } = await ops.ok('POST', '/api/v1/jobs', { target: '*', function: 'state.apply', words: ['site'] });
  const gate = () => page.getByText('waiting at the gate').first().waitFor();
  await visit(page, api.url, '3', { 'job-live': [`jobs/${jid}`, gate], 'result-live': [`jobs/${jid}/web1`, gate] });
  fleet.write({ gate: '' });
  await ops.ok('GET', `/api/v1/jobs/${jid}?wait=60`);
  await minions[2].stop();
  await master.configure({ auto_accept: false }).stop();
  await page.getByText('Reconnecting').waitFor();
  await photograph(page, '3-outage');
  await master.start().ready();
  fleet.minion('web3', master.address).start();
  await until(async () => (await ops.ok('GET', '/api/v1/keys/counts')).pending);
  await visit(page, api.url, '3', {
    fleet: ['fleet'],
    minion: ['fleet/db1'],
    masters: ['masters'],
    jobs: ['jobs'],
    job: [`jobs/${jid}`, () => page.getByText('Failures by cause').waitFor()],
    changes: [`jobs/${dry}?tab=changes`],
    result: [`jobs/${jid}/web2`],
    run: ['run?target=*&function=state.apply', () => page.getByLabel('Arguments').fill('site')],
    completion: ['run', () => page.getByLabel('Function').fill('pkg.l')],
    keys: ['keys'],
    accept: ['keys', () => page.getByRole('button', { name: 'Accept' }).click()],
    events: ['events', () => page.getByRole('button', { name: `${jid}/ret/web2` }).click()],
  });
  expect(mishaps).toEqual([]);
});

/** The times between frames for as long as `work` takes, with the page scrolling by `pixels` in each. */
async function frameTimes(page, pixels, work) {
  await page.evaluate((by) => {
    const times = (globalThis.frameTimes = []);
    const frame = (now) =>
      times === globalThis.frameTimes && (times.push(now), scrollBy(0, by), requestAnimationFrame(frame));
    requestAnimationFrame(frame);
  }, pixels);
  await work();
  const times = await page.evaluate(() => [globalThis.frameTimes, (globalThis.frameTimes = null)][0]);
  const gaps = times
    .slice(1)
    .map((time, index) => time - times[index])
    .sort((a, b) => a - b);
  const at = (share) => gaps[Math.floor((gaps.length - 1) * share)].toFixed(0);
  return `${gaps.length} frames: median ${at(0.5)} ms, 95% ${at(0.95)} ms, longest ${at(1)} ms`;
}

async function median(work) {
  const times = [];
  while (times.length < 5) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return `${times.sort((a, b) => a - b)[2].toFixed(0)} ms`;
}

test('10,000 minions', async (t) => {
  const { api, begin, finish } = await startSimulatedFleet(t, 10_000);
  const [ops, { page, mishaps }, figures] = [await api.as('ops'), await open(t, `${api.url}/console`), {}];
  await logIn(page);
  const { jid } = await ops.ok('POST', '/api/v1/jobs', { target: '*', function: 'state.apply', ttl: 3600 });
  await begin(jid, 0, 10_000);
  await page.goto(`${api.url}/console/jobs/${jid}`);
  await page.locator('canvas').waitFor();
  figures['A job while 6,000 answers arrive'] = await frameTimes(page, 0, () => finish(jid, 0, 6000));
  const toTabs = async () => {
    await page.getByText(/^From .* answers/).waitFor();
    await page.evaluate(() => scrollTo(0, 1e6));
  };
  await visit(page, api.url, '10000', {
    job: [`jobs/${jid}`, () => page.getByText('Failures by cause').waitFor()],
    changes: [`jobs/${jid}?tab=changes`, toTabs],
    timeline: [`jobs/${jid}?tab=timeline`, toTabs],
    result: [`jobs/${jid}/api-0001`],
    jobs: ['jobs'],
    events: ['events'],
    masters: ['masters'],
    keys: ['keys?state=accepted'],
    minion: ['fleet/api-0001'],
    run: ['run?target=G@role:web&function=cmd.run', () => page.getByLabel('Arguments').fill("'uptime -p'")],
    failed: ['fleet?last_run=failed'],
    fleet: ['fleet'],
  });
  figures['Scrolling the fleet'] = await frameTimes(page, 60, () => page.waitForFunction(() => scrollY > 18_000));
  figures['Opening the fleet'] = await median(async () => {
    await page.goto(`${api.url}/console/fleet`);
    await page.getByText('eu-west').first().waitFor();
  });
  for (const path of [
    'fleet',
    'fleet?target=role:web&target_type=grain',
    'fleet?last_run=failed',
    `jobs/${jid}/statuses`,
    `jobs/${jid}/digest`,
  ])
    figures[path] = await median(() => ops.ok('GET', `/api/v1/${path}`));
  console.log(figures);
  expect(mishaps).toEqual([]);
});
