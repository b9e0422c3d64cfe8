import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { API_CLIENTS } from '../../src/config/access-settings.ts';
import { submissionFor } from '../../src/client/submission.ts';
import { encodeMessage, encodeValue } from '../../src/link/codec.ts';
import { encodeSpec, masterSpec } from '../../src/link/job.ts';
import { Api, EVERYTHING, PASSWORD, startApi } from '../helpers/api.ts';
import { until } from '../helpers/processes.ts';

describe.concurrent('permissions', () => {
  test('every route and every client is refused with no credentials, and with too few', async (t) => {
    const users = { ops: EVERYTHING, idle: [{ 'nosuch*': ['test.ping'] }, '@doc'] };
    const { fleet, master, api } = await startApi(t, { users, master: { log_level: 'debug' } });
    const [ops, idle] = [await api.as('ops'), await api.as('idle')];
    const jid = await ops.run({ target: 'web1', function: 'test.echo', args: ['classified'] });
    const [key] = (await ops.ok('GET', '/api/v1/keys')).items;
    const call = { tgt: 'web1', fun: 'cmd.run', arg: [`touch ${fleet.path('ran')}`] };
    const lows = API_CLIENTS.map((client) =>
      client.startsWith('local')
        ? { client, ...call }
        : { client, fun: client.startsWith('wheel') ? 'key.delete' : 'manage.up', match: '*' },
    );
    const login = { username: 'idle', password: PASSWORD, eauth: 'sharedsecret' };
    const control = (params) => [encodeMessage(params)];
    const bodies = {
      '/': lows,
      '/run': lows,
      '/minions': [call],
      '/keys': [{ mid: 'new1' }],
      '/api/v1/jobs': [{ target: 'web1', function: 'cmd.run', args: call.arg }],
      '/api/v1/preview': [{ target: '*', function: 'cmd.run' }],
      '/api/v1/runs': [{ function: 'manage.up' }, { kind: 'wheel', function: 'key.delete', args: ['*'] }],
      '/api/v1/keys/:id/:action': [{ fingerprint: key.fingerprint, state: 'accepted' }],
      '/api/v1/control/job.submit': control(submissionFor({ ...call, tgtType: 'glob', user: 'root' }, 'key')),
      '/api/v1/control/run.submit': control({
        spec: encodeSpec(masterSpec('caller.cmd.run', call.arg, 'root')),
        idempotencyKey: 'key',
      }),
      '/api/v1/control/runner.call': control({ fun: 'manage.up', arg: encodeValue([]), user: 'root' }),
      '/api/v1/control/job.follow': control({ jid, cursor: 0, awayDigest: '' }),
      '/api/v1/control/job.glance': control({ jid, limit: 1 }),
      '/api/v1/control/keys.change': control({ action: 'delete', keys: [key] }),
      '/api/v1/control/join.issue': control({ ids: '*', ttlMs: 1000, user: 'root' }),
      '/api/v1/control/join.revoke': control('label'),
      '/api/v1/control/job.dropPayload': control(jid),
      '/api/v1/control/target.resolve': control({ tgt: encodeValue('*'), tgtType: 'glob' }),
      '/api/v1/control/events.read': control({ cursor: 0 }),
    };
    // The routes that need no credentials, and those that show any user what is theirs and so this one nothing.
    const open = /^(GET \/(healthz|readyz|console.*)|\w+ (\/api\/v1)?\/login|POST \/token)$/;
    const anyUsers =
      /^(GET \/(|ws|jobs|api\/v1\/(session|jobs|minions|fleet|functions|openapi.json))|POST \/api\/v1\/(preview|control\/(target.resolve|events.read)))$/;
    const routes = [...master.log.matchAll(/API route: (\w+) (\S+)/g)].map(([, method, pattern]) => ({
      method,
      pattern,
    }));
    expect(routes.length).toBeGreaterThan(45);

    for (const { method, pattern } of routes.filter((each) => !open.test(`${each.method} ${each.pattern}`))) {
      const name = `${method} ${pattern}`;
      const path = pattern
        .replace(/(?<=jobs\/):j?id/, jid)
        .replace(':action', 'delete')
        .replace(/:\w+\??|\*/g, 'web1');
      const usual = pattern.includes('/control/') ? control(null) : [{}];
      for (const body of method === 'GET' ? [undefined] : (bodies[pattern] ?? usual)) {
        expect((await api.send(method, path, body)).status, name).toBe(401);
        expect((await new Api(master, 'f'.repeat(64)).send(method, path, body)).status, name).toBe(401);
        if (/\/(logout|events)$/.test(pattern)) continue;
        const { status, text } = await idle.send(method, path, body);
        expect(status, `${name} ${text}`).toBeOneOf(
          anyUsers.test(name) ? [200, 426] : [/^\/(api|metrics)/.test(pattern) ? 403 : 401],
        );
        expect(anyUsers.test(name) ? text : '', name).not.toMatch(new RegExp(`classified|${jid}|web1`));
      }
    }
    for (const low of lows)
      expect((await api.send('POST', '/run', { ...low, ...login })).body.error.code).toBe('permission.denied');
    // Each stream goes through the whole log, and gives this user only the job that it is then allowed to submit.
    for (const path of ['/events', '/api/v1/events']) {
      const stream = await idle.listen(t, path, { 'last-event-id': '0' });
      const own = await idle.ok('POST', '/api/v1/runs', { function: 'doc.runner' });
      await until(() => stream.tags().includes(`salt/run/${own.jid}/ret`));
      expect(JSON.stringify(stream.tags())).not.toMatch(new RegExp(`${jid}|web1|auth`));
    }
    for (const path of ['/ws', '/ws/wrong', '/all_events/wrong']) {
      const socket = new WebSocket(api.url.replace('http', 'ws') + path);
      expect(await new Promise((resolve) => socket.on('error', resolve))).toMatchObject({
        message: expect.stringContaining('401'),
      });
    }
    expect((await ops.ok('GET', '/api/v1/jobs')).items.map((job) => job.function)).toEqual([
      'runner.doc.runner',
      'runner.doc.runner',
      'test.echo',
    ]);
    expect((await ops.ok('GET', '/api/v1/keys')).items).toEqual([key]);
  });

  test('hold for the minions that a target resolves to, and for what a user reads', async (t) => {
    const users = {
      ops: EVERYTHING,
      webops: [{ 'G@id:web*': ['test.*', 'cmd.run'] }],
      auditor: ['@jobs'],
    };
    const files = { 'pillar/top.sls': "base: {'*': [secret]}", 'pillar/secret.sls': 'password: tulip' };
    const { master, api } = await startApi(t, { users, files, ids: ['web1', 'db1'] });
    const [ops, webops, auditor] = await Promise.all(Object.keys(users).map((name) => api.as(name)));
    await until(
      async () => (await master.runner('cache.grains')).db1?.id && (await master.runner('cache.grains')).web1?.id,
    );
    const heard = await webops.listen(t, '/api/v1/events');
    const statusOf = async (user, job) =>
      (await user.send('POST', '/api/v1/jobs', { function: 'test.ping', ...job })).status;
    expect(await statusOf(webops, { target: 'kernel:Linux', target_type: 'grain' })).toBe(403);
    expect(await statusOf(webops, { target: '*', subset: 1 })).toBe(403);
    expect(await statusOf(webops, { target: 'web1', function: ['test.ping', 'pillar.items'] })).toBe(403);
    expect(await statusOf(webops, { target: 'web1', function: 'cmd.run_all', args: ['true'] })).toBe(403);
    for (const target of [
      'web1 and I@password:t*',
      ['web1', 'and', 'I @password t*'],
      ['web1', 'and', 'J\n@password\nt'],
    ])
      expect(await statusOf(webops, { target, target_type: 'compound' })).toBe(403);
    const ping = { client: 'local', tgt: 'web1', fun: 'test.ping' };
    expect((await auditor.send('POST', '/', [{ client: 'runner', fun: 'jobs.active' }, ping])).text).toContain(
      'may not run test.ping (in command 2; those before it have run)',
    );
    expect(
      await statusOf(webops, { target: 'web1', returners: ['rawfile_json'], returner_kwargs: { filename: '/etc/x' } }),
    ).toBe(403);

    const theirs = await ops.run({ target: '*', function: 'cmd.run', args: ['exit 1'] });
    for (const id of ['db1', 'web1']) await ops.run({ target: id, function: 'event.send', args: [`app/${id}`] });
    const own = await webops.run({
      target: 'web* and I@password:tulip',
      target_type: 'compound',
      function: 'cmd.run',
      args: ['exit 1'],
    });
    expect((await webops.ok('GET', '/api/v1/jobs')).items).toMatchObject([
      { jid: own, user: 'webops', origin: 'sharedsecret from 127.0.0.1' },
    ]);
    expect(Object.keys((await webops.ok('GET', '/jobs')).return[0])).toEqual([own]);
    expect((await webops.ok('GET', '/api/v1/minions')).items.map(({ id }) => id)).toEqual(['web1']);
    expect((await webops.ok('GET', '/api/v1/minions/web1')).grains).toBe(null);
    await until(() => heard.tags().includes(`salt/job/${own}/ret/web1`));
    expect(heard.tags().filter((tag) => !tag.endsWith('/start'))).toEqual([
      'app/web1',
      `salt/job/${own}/new`,
      `salt/job/${own}/ret/web1`,
    ]);

    // Reading every job gives no say over them.
    expect((await auditor.ok('GET', `/api/v1/jobs/${theirs}`)).counts).toEqual({ failed: 2 });
    for (const action of ['retry', 'cancel']) {
      expect((await auditor.send('POST', `/api/v1/jobs/${theirs}/${action}`)).status).toBe(403);
      for (const client of ['runner', 'runner_async'])
        expect((await auditor.send('POST', '/', { client, fun: `jobs.${action}`, jid: theirs })).status).toBe(401);
    }
    const { jid: retry } = await ops.ok('POST', '/api/v1/runs', { function: 'jobs.retry', args: [theirs] });
    expect((await auditor.send('POST', `/api/v1/jobs/${retry}/retry`, { statuses: ['succeeded'] })).status).toBe(403);
    const again = await webops.ok('POST', `/api/v1/jobs/${own}/retry`);
    expect(await webops.ok('GET', `/api/v1/jobs/${again.jid}?wait=30`)).toMatchObject({
      user: 'webops',
      counts: { failed: 1 },
    });
  });

  test('an API token is stored hashed, never announced, and ends its streams when it is revoked', async (t) => {
    const { master, api } = await startApi(t);
    const ops = await api.as('ops');
    const all = await ops.listen(t, '/api/v1/events');
    const token = await master.runner('token.create', 'ci', '[test.ping, "@hook"]');
    const ci = new Api(master, token);
    const stream = await ci.listen(t, '/events');
    expect(await ci.ok('POST', '/', { client: 'local', tgt: '*', fun: 'test.ping' })).toEqual({
      return: [{ web1: true }],
    });
    const pair = (await ops.ok('POST', '/', { client: 'wheel', fun: 'key.gen_accept', id_: 'new1' })).return[0].data
      .return;
    await ci.ok('POST', '/logout');
    await ci.ok('POST', '/hook/built', {});
    await until(() => all.tags().includes('salt/netapi/hook/built'));
    const backup = master.fleet.path('backup.gz');
    await master.runner('store.backup', backup);
    const stored = (await master.run('gzip', ['-dc', backup])).stdout;
    expect(stored).toContain('"name":"ci"');
    for (const secret of [token, ops.token, pair.priv.split('\n')[1]])
      expect(stored + JSON.stringify(all.events()) + master.log).not.toContain(secret);

    const { jid } = await ops.ok('POST', '/api/v1/runs', { kind: 'wheel', function: 'key.gen', args: ['new2'] });
    const { data } = await until(() => all.events().find(({ tag }) => tag === `salt/wheel/${jid}/ret`));
    expect(data).toMatchObject({ success: true, return: 'VALUE_WITHHELD' });
    expect((await ops.ok('GET', `/api/v1/jobs/${jid}/minions/_master`)).result.priv).toContain('PRIVATE KEY');

    expect(await master.runner('token.revoke', 'ci')).toBe(1);
    expect((await ci.send('GET', '/api/v1/session')).body.error.code).toBe('login.failed');
    await until(() => stream.isOver);
  });

  test('a mistake in them stops the master, with its place', async (t) => {
    const { master } = await startApi(t, { ids: [] });
    await master.stop();
    const refusalWith = async (settings) => (await master.configure(settings).command('brine-master')).stderr;
    expect(await refusalWith({ external_auth: { pam: { ann: ['*'] } } })).toMatch(
      /external_auth:pam:ann: '\*' is not a regular expression/,
    );
    expect(await refusalWith({ external_auth: { yubico: {} } })).toMatch(/external_auth:yubico is not supported/);
    expect(await refusalWith({ external_auth: {}, rest_cherrypy: { port: 8000 } })).toMatch(
      /in rest_cherrypy: set 'ssl_crt'/,
    );
  });
});
