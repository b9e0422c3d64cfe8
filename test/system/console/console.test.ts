// The console in a browser, against a real master and minions.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { EVERYTHING, startApi } from '../../helpers/api.ts';
import { follow, goTo, logIn, press, rowsOf, useBrowser } from './browser.ts';
import { startSimulatedFleet } from '../../helpers/simulated-fleet.ts';
import { SITE } from './site.ts';

const BIN = fileURLToPath(new URL('../../../bin', import.meta.url));
const open = useBrowser();
const jidOf = (page) => /\d{20}/.exec(page.url())[0];
const rowsIn =
  (t) =>
  (page, table = 'Minions') =>
    t.expect.poll(() => rowsOf(page, table));
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test.concurrent('from a key to a retried state run, through a restart of the master', async (t) => {
  const [{ expect }, rows] = [t, rowsIn(t)];
  const { api, fleet, master } = await startApi(t, { ids: [], files: SITE, master: { auto_accept: false } });
  for (const id of ['web1', 'web2', 'stray']) fleet.minion(id, master.address).start();
  const { page, mishaps } = await open(t, `${api.url}/console/keys`);
  await logIn(page, 'ops', 'wrong');
  await page.getByRole('alert').waitFor();
  await logIn(page);

  await rows(page, 'Keys').toHaveLength(3);
  const { web1: fingerprint } = (await master.json('brine-key', '-F')).minions_pre;
  expect((await rowsOf(page, 'Keys'))[1]).toContain(`web1 ${fingerprint} 127.0.0.1`);
  for (const name of ['Accept web1', 'Accept web2', 'Reject stray']) {
    await press(page, name);
    await press(page.getByRole('dialog'), name.split(' ')[0]);
  }
  await page.getByText('No pending keys').waitFor();
  expect(await master.json('brine-key', '-L')).toMatchObject({
    minions: ['web1', 'web2'],
    minions_rejected: ['stray'],
  });
  await goTo(page, 'Fleet');
  await rows(page).toEqual(like(/^web1 Connected None/, /^web2 Connected None/));

  // By keyboard alone, where the first offer is a dry run.
  await page.keyboard.type('gr');
  await page.getByRole('heading', { name: 'Run' }).waitFor();
  await page.keyboard.type('/web*');
  await page.keyboard.press('Tab');
  await page.keyboard.type('state.app');
  await page.getByRole('option', { name: /state.apply/ }).waitFor();
  for (const key of ['ArrowDown', 'Enter', 'Tab']) await page.keyboard.press(key);
  await page.keyboard.type('site');
  await page.getByRole('button', { name: 'Dry run on 2 minions' }).waitFor();
  expect(await page.locator('.command code').innerText()).toBe("brine --ttl 1m 'web*' state.apply site test=True");
  await page.keyboard.press('Enter');
  await page.locator('.diff .added', { hasText: '+port = 8080' }).first().waitFor();
  expect(fleet.lines('web1.conf')).toContain('port = 80');

  await follow(page, 'Apply…');
  await press(page, 'Apply on 2 minions');
  await rows(page).toEqual(like(/^web1 Running 1\/4 ?migrate ?waiting at the gate/, /^web2 Running 1\/4/));
  const jid = jidOf(page);
  const events = await page.context().newPage();
  await events.goto(`${api.url}/console/events?tag=salt/job/${jid}/*`);
  await rows(events, 'Events').toEqual(like(/new/));

  // The minions finish while there is no master to hear of it.
  await master.stop('SIGKILL');
  await page.getByRole('alert').getByText('Reconnecting').waitFor();
  fleet.write({ gate: '' });
  master.start();
  await rows(page).toEqual(like(/^web2 Failed cmd.exit_status/, /^web1 Succeeded/));
  await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  await rows(events, 'Events').toEqual(like(/ret\/web/, /ret\/web/, /new/));
  await events.close();

  const causes = page.getByRole('region', { name: 'Failures by cause' }).getByRole('listitem');
  await expect
    .poll(() => causes.allInnerTexts())
    .toEqual(like(/cmd.exit_status in licence\s+1 minion.*No such file.*Read the output of the command.\s+web2/s));
  await follow(page, 'Timeline');
  await follow(page, 'Slowest first');
  await expect.poll(async () => (await rowsOf(page, 'Timeline'))[0]).toMatch(/^migrate/);

  fleet.write({ 'web2.licence': 'valid' });
  await press(page, 'Retry failed…');
  await press(page.getByRole('dialog'), 'Retry');
  await rows(page).toEqual(like(/^web2 Succeeded 4 states: 3 changed/));
  expect(Object.keys(await master.runner('jobs.status', jidOf(page)))).toEqual(['web2']);

  await goTo(page, 'Jobs');
  await rows(page, 'Jobs').toHaveLength(3);
  await page.getByLabel('Status').selectOption('failed');
  await rows(page, 'Jobs').toEqual(like(new RegExp(jid)));
  // The browser's clock is a day ahead, and the master's counts.
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await page.reload();
  await rows(page, 'Jobs').toEqual(like(new RegExp(`(just now|min ago).*${jid}`)));
  expect(mishaps).toEqual([]);
});

test.concurrent('what minions and users wrote stays text, under a prefix', async (t) => {
  const [{ expect }, rows] = [t, rowsIn(t)];
  const markup = '<img src=x onerror=alert(1)>';
  const [id, nasty] = [`${markup}"'&#?%41`, `${markup}</pre><script>alert(2)</script>\x1b[31m\u202egpj`];
  const shown = `${markup}</pre><script>alert(2)</script>\\x1b[31m\\u{202e}gpj`;
  const { api, fleet, master } = await startApi(t, {
    ids: [],
    server: { root_prefix: '/ops/brine' },
    files: { 'page.txt': 'old\n' },
  });
  fleet.minion('odd', master.address, { id, grains: { [nasty]: nasty } }).start();
  api.url += '/ops/brine';
  const [ops, { page, mishaps }] = [await api.as('ops'), await open(t, `${api.url}/console`)];
  ops.url = api.url;
  const sees = async (text) => {
    await page.getByText(text).first().waitFor();
    expect(await page.locator('main :is(img, script)').count()).toBe(0);
    expect(await page.locator('body').textContent()).not.toMatch(/[\x1b\u202e]/);
  };
  await logIn(page);
  await follow(page, id);
  await sees(shown);

  // The command line, given to a shell, makes the same job as the form.
  await follow(page, 'Run on it…');
  await page.getByLabel('Function').fill('test.arg');
  await page.getByLabel('Arguments').fill(`'${nasty}' "it's $HOME; \`id\`" -x 1.0 '' 'two\nlines' n=007 d='{1: [a]}'`);
  const line = await page.locator('.command code').textContent();
  // The first reply is lost, and sending the job again does not make a second one.
  await page.route('**/api/v1/jobs', async (route) => (await route.fetch(), route.abort()), { times: 1 });
  await press(page, 'Run on 1 minion');
  await page.getByText('the job may have been stored').waitFor();
  await press(page, 'Run on 1 minion');
  await rows(page).toEqual(like(/Succeeded/));
  await sees(shown);
  execFileSync('bash', ['-c', line], {
    stdio: 'ignore',
    env: { PATH: `${BIN}:${process.env.PATH}`, BRINE_CONFIG_DIR: master.folder },
  });
  const made = (await ops.ok('GET', '/api/v1/jobs')).items;
  const essence = async ({ jid, target, target_type }) => [
    target,
    target_type,
    await ops.ok('GET', `/api/v1/jobs/${jid}/command`),
    (await ops.send('GET', `/api/v1/jobs/${jid}/minions/${encodeURIComponent(id)}/download`)).text.replace(
      /"__pub_\w+": "[^"]*"/g,
      '',
    ),
  ];
  expect(made).toHaveLength(2);
  expect(made[1].args).toEqual([nasty, "it's $HOME; `id`", '-x', 1, '', 'two\nlines']);
  expect(await essence(made[0])).toEqual(await essence(made[1]));

  const high = {
    [nasty]: {
      file: ['managed', { name: fleet.path('page.txt') }, { contents: nasty }],
      cmd: ['run', { name: `echo '${nasty}' >&2; false` }],
    },
  };
  const jid = await ops.run({ target: '*', function: 'state.high', args: [high] });
  await page.goto(`${api.url}/console/jobs/${jid}?tab=changes`);
  await sees(`cmd.exit_status in ${shown}`);
  await sees(`+${shown}`);
  await follow(page, id);
  await page.getByRole('region', { name: '2 states' }).waitFor();
  await sees(`+${shown}`);

  await goTo(page, 'Events');
  await page.getByLabel('Tag').fill('app/');
  await page.getByText('No recent event has such a tag').waitFor();
  await press(page, 'Pause');
  await ops.run({ target: '*', function: 'event.send', args: [`app/${markup}`, { [nasty]: nasty }] });
  expect(await rowsOf(page, 'Events')).toEqual([]);
  await press(page, 'Resume');
  await press(page, `app/${markup}`);
  await sees(shown);

  const large = await ops.run({
    target: '*',
    function: 'cmd.run',
    args: ['yes 123456789 | head -n 1000000; printf end'],
  });
  await page.goto(`${api.url}/console/jobs/${large}/${encodeURIComponent(id)}`);
  await sees('shown in part');
  const part = await page.locator('.output').textContent();
  expect([part.length < 110_000, part.slice(-5)]).toEqual([true, '9\nend']);
  const [download] = await Promise.all([page.waitForEvent('download'), follow(page, 'Download (10.0 MB)')]);
  expect(readFileSync(await download.path(), 'utf8') === `${'123456789\n'.repeat(1e6)}end`).toBe(true);

  expect(mishaps).toEqual([]);
  await expect(page.evaluate((html) => (document.body.innerHTML = html), markup)).rejects.toThrow(/TrustedHTML/);
});

test.concurrent('a job that is run again goes no further than it did', async (t) => {
  const { expect } = t;
  const { api, master } = await startApi(t, { ids: ['web1', 'web2'], files: { 'salt/a.sls': 'a: test.nop' } });
  const [ops, { page, mishaps }] = [await api.as('ops'), await open(t, `${api.url}/console`)];
  await logIn(page);
  const repeat = async (jid, link, button) => {
    await page.goto(`${api.url}/console/jobs/${jid}`);
    await follow(page, link);
    await press(page, button);
    await page.waitForURL(/jobs\/\d/);
    return ops.ok('GET', `/api/v1/jobs/${jidOf(page)}`);
  };
  const words = ['a', 'Test=True', 'pillar={"n": "1"}'];
  const canary = await ops.run({ target: '*', function: 'state.apply', words, subset: 1, batch: 1 });
  const applied = await repeat(canary, 'Apply…', 'Apply on 1 minion');
  expect(applied).toMatchObject({ target: Object.keys(await master.runner('jobs.status', canary)), batch_size: 1 });
  expect([applied.args, applied.kwargs]).toEqual([['a'], { pillar: { n: '1' } }]);

  const dry = await ops.run({
    target: 'id|web2',
    target_type: 'grain',
    delimiter: '|',
    function: 'state.sls',
    words: ['a', 'True'],
  });
  expect(await repeat(dry, 'Run again…', 'Run on 1 minion')).toMatchObject({ target: ['web2'], args: ['a', true] });

  // What a retry would run can be read, however long it is.
  const long = await ops.run({ target: 'web1', function: 'state.apply', words: [`${'x'.repeat(400)}end`] });
  await page.goto(`${api.url}/console/jobs/${long}`);
  await page.getByText('All arguments').click();
  await page
    .locator('details')
    .getByText(/^x{400}end$/)
    .waitFor();
  await rowsIn(t)(page).toEqual(like(/state.compile ?No SLS matches/));
  expect(mishaps).toEqual([]);
});

test.concurrent('a large fleet is searched, followed and cancelled, and each user gets only their own', async (t) => {
  const [{ expect }, rows] = [t, rowsIn(t)];
  const users = { ops: EVERYTHING, ann: [{ 'db-00*': ['test.ping'] }], audit: ['@jobs'] };
  const { api, master, finish, ids } = await startSimulatedFleet(t, 1000, { users });
  const [ops, { page, mishaps }] = [await api.as('ops'), await open(t, `${api.url}/console`)];
  await logIn(page);
  await page.getByText('1,000 minions').waitFor();
  await page.evaluate(() => scrollTo(0, 1e6));
  await expect.poll(async () => (await rowsOf(page, 'Minions')).at(-1)).toMatch(/^worker-200 Connected.*eu-west/);
  expect((await rowsOf(page, 'Minions')).length).toBeLessThan(100);
  await page.getByLabel('Target', { exact: true }).fill('G@role:web and');
  await page.getByRole('alert').getByText('is not valid').waitFor();
  await page.getByLabel('Target', { exact: true }).fill('G@role:web and *-10[12]');
  await rows(page).toEqual(like(/^web-101/, /^web-102/));
  await goTo(page, 'Masters');
  await rows(page, 'Syndics').toEqual(like(/^eu-west Connected.* 1,000/));

  const { jid } = await ops.ok('POST', '/api/v1/jobs', { target: '*', function: 'state.apply', ttl: 3600 });
  await page.goto(`${api.url}/console/jobs/${jid}`);
  await page.getByText('0 of 1,000 finished').waitFor();
  const picture = () => page.locator('canvas').evaluate((canvas) => canvas.toDataURL());
  const before = await picture();
  await finish(jid, 0, 400);
  const { failed, succeeded, queued } = (await ops.ok('GET', `/api/v1/jobs/${jid}`)).counts;
  await page.getByText(`${failed + succeeded} of 1,000 finished`).waitFor();
  expect(await picture()).not.toBe(before);
  await page.getByText('pkg.locked in nginx').waitFor();

  // What the fleet's filters leave is all that the form targets.
  await page.goto(`${api.url}/console/fleet?last_run=failed`);
  await follow(page, 'Run on these…');
  await page.getByLabel('Function').fill('test.ping');
  await page.getByRole('button', { name: `Run on ${failed} minions` }).waitFor();

  await page.goto(`${api.url}/console/jobs/${jid}`);
  await press(page, 'Cancel…');
  await press(page.getByRole('dialog'), 'Cancel the job');
  await page.getByRole('link', { name: `${queued} cancelled` }).waitFor();
  await page.getByRole('application').focus();
  for (const key of ['ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('heading', { name: ids[1] }).waitFor();

  await follow(page, `state.apply ${jid}`);
  await master.runner('token.revoke', 'ops', 'eauth=sharedsecret');
  await page.getByText('Your session has ended').waitFor();
  await logIn(page, 'audit');
  await page.getByText('Failures by cause').waitFor();
  expect(await page.locator('.page-head').getByRole('button').count()).toBe(0);

  await press(page, 'Log out');
  await logIn(page, 'ann');
  await page.getByText(`may not read the job ${jid}`).waitFor();
  expect(await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allInnerTexts()).toEqual([
    'Fleet',
    'Jobs',
    'Run',
    'Events',
  ]);
  await goTo(page, 'Fleet');
  await rows(page).toHaveLength(9);
  await follow(page, 'Run on all…');
  await page.getByLabel('Function').fill('test.ping');
  await page.getByText('may not run test.ping on all of the minions').waitFor();
  expect(await page.getByRole('button', { name: 'Run', exact: true }).isDisabled()).toBe(true);
  expect(mishaps).toEqual([]);
});
