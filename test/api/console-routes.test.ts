// The routes that the console is built on, with a simulated fleet behind a real master.
import { Ajv2020 } from 'ajv/dist/2020.js';
import { test } from 'vitest';
import { settlesTest } from '../../console/views/run/draft.ts';
import { isDryRun } from '../../src/api/v1/state-runs.ts';
import { EVERYTHING } from '../helpers/api.ts';
import { startPostgres } from '../helpers/servers.ts';
import { startSimulatedFleet } from '../helpers/simulated-fleet.ts';

test.concurrent.for(['SQLite', 'PostgreSQL'])("the console's routes, on %s", async (store, t) => {
  const { expect } = t;
  const database = store === 'SQLite' ? null : (await startPostgres(t)).url;
  const users = {
    ops: EVERYTHING,
    ann: [{ 'db-00*': ['test.ping'] }, { '@wheel': ['key.list_all', 'key.reject'] }],
    bob: [{ 'db-00*': ['test.*'] }],
  };
  const { api, begin, finish, ids } = await startSimulatedFleet(t, 600, { users, master: { database } });
  const [ops, ann, bob] = await Promise.all(Object.keys(users).map((name) => api.as(name)));
  const { paths } = await ops.ok('GET', '/api/v1/openapi.json');
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const ask = async (path, body, user = ops) => {
    const method = body ? 'post' : 'get';
    const reply = await user.ok(method.toUpperCase(), `/api/v1${path}`, body);
    const pattern = path
      .replace(/\?.*/, '')
      .replace(/\d{20}/, '{jid}')
      .replace(/\w+-\d+/, '{minion}');
    const { schema } = Object.values(paths[pattern][method].responses)[0].content['application/json'];
    expect(ajv.validate(schema, reply) || ajv.errorsText(), path).toBe(true);
    return reply;
  };

  const { jid } = await ask('/jobs', {
    target: '*',
    function: 'state.apply',
    words: ['web', 'test=True', 'n=1.0'],
    ttl: 600,
  });
  expect(await ask(`/jobs/${jid}/command`)).toEqual({
    words: ['web', 'test=True', 'n=1.0'],
    ttl: 600,
    has_more_options: false,
    is_dry_run: true,
    may_control: true,
  });
  expect(
    (await ops.send('POST', '/api/v1/jobs', { target: '*', function: 'test.arg', words: [], args: [] })).body.error
      .field,
  ).toBe('words');

  await finish(jid, 0, 10);
  await begin(jid, 10, 600);
  const first = await ask(`/jobs/${jid}/statuses`);
  expect(Object.values(first.minions).flat().sort()).toEqual(ids);
  await finish(jid, 10, 600);
  const { minions: later } = await ask(`/jobs/${jid}/statuses?after=${first.cursor}`);
  expect([...later.succeeded, ...later.failed].sort()).toEqual(first.minions.running.sort());

  const { counts } = await ask(`/jobs/${jid}`);
  const failed = (await ask(`/jobs/${jid}/minions?status=failed`)).items;
  const withCode = (code) => failed.flatMap(({ minion, failure }) => (failure.code === code ? minion : []));
  expect(
    (await ask(`/jobs/${jid}/digest?only_failed=true`)).causes
      .map(({ code, state, minions }) => [code, state, minions])
      .sort(),
  ).toEqual([
    ['disk.full', 'release', withCode('disk.full')],
    ['pkg.locked', 'nginx', withCode('pkg.locked')],
  ]);
  const page = await ask(`/jobs/${jid}/digest`);
  const rest = await ask(`/jobs/${jid}/digest?after=${page.cursor}`);
  expect([page.has_more, rest.has_more]).toEqual([true, false]);
  expect(page.states[0].runs + rest.states[0].runs).toBe(counts.failed + counts.succeeded);
  expect(page.states[3].samples).toMatchObject([{ changes: { diff: expect.stringContaining('4096') } }]);
  const [locked] = withCode('pkg.locked');
  const { states } = await ask(`/jobs/${jid}/minions/${locked}/report`);
  expect(states.map(({ failure }) => failure?.code).slice(1, 4)).toEqual([undefined, 'pkg.locked', 'requisite.failed']);
  expect(states[1].start_ms).toBeCloseTo(states[0].duration_ms, -1);
  expect((await ask(`/jobs/${jid}/gists?ids=${locked}`)).items).toEqual([
    { minion: locked, gist: '7 states: 5 failed' },
  ]);
  expect((await ask(`/jobs?minion=${locked}`)).items).toMatchObject([{ minion_status: 'failed' }]);

  expect((await ask('/fleet?last_run=failed')).ids).toEqual(failed.map(({ minion }) => minion));
  expect(await ask('/fleet?connected=false')).toEqual({
    ids: first.minions.queued.sort(),
    matched: 600,
    away: counts.queued,
  });
  expect((await ask(`/minions?ids=${locked},nosuch`)).items).toMatchObject([
    { id: locked, last_run: { is_dry_run: true } },
  ]);
  expect(await ask('/cluster')).toMatchObject({ masters: [{ name: 'boss' }], syndics: [{ minions: 600 }] });
  const { functions } = await ask('/functions?module=state');
  const hasDryRun = Object.fromEntries(functions.map(({ name, has_dry_run }) => [name, has_dry_run]));
  expect(hasDryRun).toMatchObject({
    'state.apply': true,
    'state.single': true,
    'state.low': true,
    'state.test': false,
    'state.show_sls': false,
  });

  for (const { name, parameters } of functions.filter(({ has_dry_run }) => has_dry_run)) {
    const places = parameters.filter(({ kind }) => kind === 'ordinary');
    const byPosition = places.map((parameter) => parameter.name === 'test');
    expect(isDryRun({ fun: name, arg: byPosition }), name).toBe(byPosition.includes(true));
    expect(settlesTest(byPosition.map(String), parameters), name).toBe(byPosition.includes(true));
  }

  // Neither counts nor outcomes tell of minions and jobs that are not the user's.
  const ofJob = ['statuses', 'digest', 'gists', 'command', `minions/${locked}/report`, `minions/${locked}/download`];
  for (const path of ['cluster', 'keys/counts', ...ofJob.map((view) => `jobs/${jid}/${view}`)])
    expect((await bob.send('GET', `/api/v1/${path}`)).status, path).toBe(403);
  const own = ids.filter((id) => id.startsWith('db-00'));
  expect(await ask('/fleet?last_run=none', undefined, bob)).toMatchObject({ ids: own, matched: 9 });
  expect((await ask(`/minions?ids=${own[0]},api-001`, undefined, bob)).items).toMatchObject([
    { id: own[0], last_run: null },
  ]);
  expect(await ask('/preview', { target: '*', function: 'test.ping' }, bob)).toMatchObject({
    matched: 9,
    refusal: expect.stringContaining('may not'),
  });
  expect(await ask('/preview', { target: 'db-00*', function: 'test.ping' }, bob)).toMatchObject({ refusal: null });
  expect((await ask('/keys', undefined, ann)).items).toMatchObject([{ may: ['reject'] }]);
  expect(await ask('/keys/counts', undefined, ann)).toMatchObject({ accepted: 1, pending: 0 });

  // A subset is part of what a job is.
  const submit = (more) =>
    ops.send('POST', '/api/v1/jobs', { target: '*', function: 'test.ping', ...more }, { 'idempotency-key': 'canary' });
  const canary = (await submit({ subset: 2 })).body.jid;
  expect(await ask(`/jobs/${canary}`)).toMatchObject({ subset: 2, delimiter: null });
  expect([(await submit({ subset: 2 })).body.jid, (await submit({})).status]).toEqual([canary, 409]);

  // Large arguments end a page early, and the next one has the rest.
  const heavy = { target: first.minions.queued[0], function: 'test.arg', args: ['x'.repeat(900_000)] };
  for (let made = 0; made < 5; made++) await ask('/jobs', heavy);
  const { items, next } = await ask('/jobs?function=test.arg');
  expect([items.length, (await ask(`/jobs?function=test.arg&cursor=${next}`)).items.length]).toEqual([4, 1]);

  const html = await api.send('GET', '/console/jobs/anything');
  expect(html.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  const script = /src="(.*?)"/.exec(html.text)[1];
  const etag = (await api.send('GET', script)).headers.get('etag');
  expect((await api.send('GET', script, undefined, { 'if-none-match': etag })).status).toBe(304);
  expect((await api.send('GET', '/console/assets/constructor')).status).toBe(404);
});
