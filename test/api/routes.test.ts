import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { startApi } from '../helpers/api.ts';
import { until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

describe.concurrent('the API', () => {
  test.for(['SQLite', 'PostgreSQL'])('answers as its OpenAPI document says, on %s', async (store, t) => {
    const database = store === 'SQLite' ? null : (await startPostgres(t)).url;
    const files = { 'salt/slow.sls': 'until test -e @/go; do sleep 0.1; done: cmd.run' };
    const { master, minions, api } = await startApi(t, { ids: ['db1', 'web1', 'web2'], files, master: { database } });
    const ops = await api.as('ops');
    const document = await ops.ok('GET', '/api/v1/openapi.json');
    expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
    const ajv = new Ajv({ validateFormats: false });
    const call = async (method, path, body, headers) => {
      const { status, body: reply } = await ops.send(method, `/api/v1${path}`, body, headers);
      const pattern = Object.keys(document.paths).find((each) =>
        new RegExp(`^${each.replace(/\{\w+\}/g, '[^/?]+')}(\\?|$)`).test(path),
      );
      const declared = document.paths[pattern][method.toLowerCase()].responses[status];
      const schema = declared?.content['application/json'].schema ?? document.components.schemas.Problem;
      expect(ajv.validate(schema, reply), `${path}: ${ajv.errorsText()}`).toBe(true);
      return reply;
    };
    const all = async (path, cursor = '') => {
      const { items, next } = await call('GET', `${path}${cursor}`);
      return next === null ? items : [...items, ...(await all(path, `&cursor=${encodeURIComponent(next)}`))];
    };

    const job = { target: '*', function: 'test.echo', kwargs: { text: 'one' } };
    const [first, ...repeats] = await Promise.all(
      [1, 2, 3].map(() => call('POST', '/jobs', job, { 'idempotency-key': 'k' })),
    );
    expect(repeats.map(({ jid }) => jid)).toEqual([first.jid, first.jid]);
    expect((await call('POST', '/jobs', { ...job, target: 'db1' }, { 'idempotency-key': 'k' })).status).toBe(409);
    expect(await call('GET', `/jobs/${first.jid}?wait=30`)).toMatchObject({
      is_over: true,
      counts: { succeeded: 3 },
      kwargs: { text: 'one' },
    });
    expect(
      (await all(`/jobs/${first.jid}/minions?limit=2&results=true`)).map(({ minion, result }) => minion + result),
    ).toEqual(['db1one', 'web1one', 'web2one']);

    await minions[2].stop();
    const { jid } = await call('POST', '/jobs', {
      target: ['web1', 'web2'],
      function: 'state.apply',
      args: ['slow'],
      ttl: 600,
    });
    await until(async () => (await call('GET', `/jobs/${jid}/minions/web1`)).progress?.total === 1);
    expect(await call('GET', `/jobs/${jid}/minions/web2`)).toMatchObject({
      status: 'queued',
      absence: expect.stringContaining('was stopped'),
    });
    expect(await call('POST', `/jobs/${jid}/cancel`, { minions: ['web1'] })).toEqual({ jid, minions: ['web1'] });
    await until(async () => (await call('GET', `/jobs/${jid}`)).counts.cancelled === 1);
    const again = await call('POST', `/jobs/${jid}/retry`, { statuses: ['cancelled'] });
    const run = await call('POST', '/runs', { function: 'test.arg', args: [1.5] });
    await call('GET', `/jobs/${run.jid}?wait=30`);
    expect((await call('GET', `/jobs/${run.jid}/minions/_master`)).result).toEqual({ args: [1.5], kwargs: {} });

    const listed = async (filter) => (await all(`/jobs?limit=1&${filter}`)).map((each) => each.jid);
    expect(await listed('user=ops')).toEqual([run.jid, again.jid, jid, first.jid]);
    expect(await listed('function=state.*')).toEqual([again.jid, jid]);
    expect(await listed('function=test_echo')).toEqual([]);
    expect(await listed('minion=web2&status=queued')).toEqual([jid]);
    expect(await listed('until=2001-01-01T00:00:00Z')).toEqual([]);
    expect(await all('/minions?limit=1&target=id:web*&target_type=grain')).toMatchObject([
      { id: 'web1', connected: true, master: 'boss', last_run: { jid: again.jid } },
      { id: 'web2', connected: false, last_run: { jid, status: 'queued' } },
    ]);
    expect(await call('GET', '/minions/web2')).toMatchObject({ grains: { id: 'web2' }, history: [{ what: 'left' }] });

    const endless = { ...job, target: `${'(.*)'.repeat(1000)}!`, target_type: 'pcre' };
    expect((await call('POST', '/jobs', endless)).error.message).toContain('regular expression took more than');

    const stream = await ops.listen(t, '/api/v1/events');
    const metadata = JSON.parse('['.repeat(499) + ']'.repeat(499));
    const deep = await ops.run({ ...job, target: 'db1', metadata });
    expect((await ops.ok('GET', '/api/v1/jobs')).items[0].jid).toBe(deep);
    await until(() => stream.tags().includes(`salt/job/${deep}/ret/db1`));
    const forever = { client: 'runner', fun: 'token.create', arg: ['ci', '[test.ping]', 'ttl=99999999999999d'] };
    expect((await ops.send('POST', '/', forever)).status).toBe(400);

    const metrics = await ops.ok('GET', '/metrics');
    for (const line of [
      'minions_connected 2',
      'jobs{status="cancelled"} 1',
      'reconnects_total{reason="minion_stopped"} 1',
    ])
      expect(metrics).toContain(`\nbrine_${line}\n`);
    expect(metrics).toMatch(/^brine_queue_depth [12]$[^]*^brine_delivery_seconds\{quantile="0.5"\} \d/m);
    expect(metrics).toContain('nodejs_eventloop_lag_p99_seconds');

    const [key] = await all('/keys?limit=2');
    expect((await call('POST', '/keys/db1/delete', { state: 'accepted', fingerprint: 'aa' })).status).toBe(409);
    await call('POST', '/keys/db1/reject', { state: 'accepted', fingerprint: key.fingerprint });
    expect((await all('/keys?state=rejected')).map(({ id }) => id)).toEqual(['db1']);
    expect((await call('GET', '/jobs?user=%00')).error.field).toBe('user');
    expect(master.log).not.toMatch(/ERROR/);
  });

  test('names the field of a bad request, and no request meets a bug', async (t) => {
    const { master, api } = await startApi(t, { ids: [] });
    const ops = await api.as('ops');
    const local = { client: 'local', tgt: 'nobody', fun: 'test.ping' };
    for (const [path, body, status, field] of [
      ['/', '[{"client": ', 400, 'body'],
      ['/', [local, 7], 400, 'body'],
      ['/', { ...local, tgt: undefined }, 400, 'tgt'],
      ['/', { ...local, kwarg: [1] }, 400, 'kwarg'],
      ['/', { ...local, timeout: -1 }, 400, 'timeout'],
      ['/', { ...local, arg: ['x'.repeat(1 << 20)] }, 413, 'body'],
      ['/login', '['.repeat(100_000), 400, 'body'],
      ['/login', `{"password": ${'9'.repeat(30_000)}}`, 400, 'body'],
      ['/run', { ...local, token: ['a'] }, 400, 'token'],
      ['/hook/a%0Ab', {}, 400, 'path'],
      ['/api/v1/jobs', { target: '*', function: 'test.ping', bacth: 1 }, 400, 'bacth'],
      ['/api/v1/jobs', { target: '*', function: 'test.ping', batch: '0%' }, 400, 'batch'],
      ['/api/v1/control/job.follow', Buffer.from([0xdc]), 400, 'body'],
    ])
      expect((await ops.send('POST', path, body)).body, field).toMatchObject({ status, error: { field } });

    const asYaml = { 'content-type': 'application/x-yaml' };
    expect((await ops.send('POST', '/run', `password: 1${':1'.repeat(400_000)}`, asYaml)).text).toContain(
      '20000 digits',
    );
    // As Java's client does without TLS.
    const headers = { connection: 'Upgrade', upgrade: 'h2c', authorization: `Bearer ${ops.token}` };
    const [offered] = await once(request(api.url, { method: 'POST', headers }).end(JSON.stringify(local)), 'response');
    expect(await json(offered)).toEqual({ return: [{}] });

    const names =
      'client tgt tgt_type fun arg kwarg timeout batch subset ret username password eauth token target function args kwargs mid jid'.split(
        ' ',
      );
    const known = fc.constantFrom(
      'local',
      'local_batch',
      'runner',
      'wheel',
      'test.arg',
      'key.finger',
      'compound',
      'pcre',
      'ipcidr',
      'nodegroup',
      '(',
      '\0',
    );
    const fields = fc.dictionary(fc.constantFrom(...names), fc.oneof(known, fc.jsonValue({ maxDepth: 2 })), {
      maxKeys: 3,
    });
    const bases = {
      '/': local,
      '/run': local,
      '/minions': local,
      '/keys': {},
      '/api/v1/jobs': { target: '*', function: 'a.b' },
      '/api/v1/runs': {},
    };
    for (const [path, changes] of fc.sample(fc.tuple(fc.constantFrom(...Object.keys(bases)), fields), {
      seed: 1,
      numRuns: 400,
    })) {
      const { status, text } = await ops.send('POST', path, { ...bases[path], ...changes });
      expect(status, `${path} ${JSON.stringify(changes)} ${text}`).toBeLessThan(500);
    }
    expect(master.log).not.toMatch(/ERROR/);
  });

  test('drops a reader that does not read, who then misses nothing', async (t) => {
    const { master, api } = await startApi(t, { ids: [] });
    const ops = await api.as('ops');
    const socket = new WebSocket(`${api.url.replace('http', 'ws')}/ws/${ops.token}`);
    const framed = once(socket, 'message');
    await once(socket, 'open');
    const slow = connect(master.settings.rest_cherrypy.port, '127.0.0.1').on('error', () => {});
    slow.write(`GET /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${ops.token}\r\n\r\n`);
    await once(slow, 'data');
    slow.pause();
    const tags = Array.from({ length: 30 }, (_, n) => `salt/netapi/hook/${n}`);
    for (const n of tags.keys()) await ops.ok('POST', `/hook/${n}`, { filler: 'x'.repeat(400_000) });
    expect(String((await framed)[0])).toMatch(/^data: \{"tag": "salt\/netapi\/hook\/0", .*\}\n\n$/);
    socket.close();
    await master.logged(/event stream of sharedsecret:ops was ended at event \d+: it stopped reading/);

    let text = '';
    await once(slow.on('data', (chunk) => (text += chunk)).resume(), 'close');
    const ids = [...text.matchAll(/\nid: (\d+)\n\n/g)].map(([, id]) => id);
    const rest = await ops.listen(t, '/api/v1/events?tag=*/hook/*', { 'last-event-id': ids.at(-1) });
    await until(() => rest.tags().includes(tags.at(-1)));
    expect(ids.length).toBeLessThan(tags.length);
    expect(rest.tags()).toEqual(tags.slice(ids.length));
  });

  test('gives a key pair with which a minion joins, under a prefix', async (t) => {
    const { fleet, master, api } = await startApi(t, {
      ids: [],
      server: { root_prefix: '/salt' },
      master: { auto_accept: false },
    });
    const login = 'username=ops&password=open-sesame&eauth=sharedsecret&mid=new1';
    const ask = () => api.open('POST', '/salt/keys', login, { 'content-type': 'application/x-www-form-urlencoded' });
    const minion = fleet.minion('new1', master.address);
    execFileSync('sh', ['-c', 'mkdir -p "$1" && tar -xC "$1"', 'sh', `${minion.data}/pki`], {
      input: await (await ask()).bytes(),
    });
    minion.start();
    await master.hasPresent('new1');
    expect((await ask()).status).toBe(409);
  });
});
