import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, test } from 'vitest';
import { connect } from '../../dist/library.js';
import { PASSWORD, startApi } from '../helpers/api.ts';

const login = (password) => `eauth: sharedsecret\nusername: ops\npassword: ${password}\n`;
const PADDING = `padding: [${'{},'.repeat(20_000)}]\n`;

describe.concurrent('the master', () => {
  test('stops reading large bodies from strangers, and goes on serving everyone else', async (t) => {
    const settings = { server: { webhook_disable_auth: true }, master: { trusted_proxies: ['127.0.0.1/32'] } };
    const { api } = await startApi(t, { ids: [], ...settings });
    const send = (address, path, body, caller = api) =>
      caller.send('POST', path, body, { 'content-type': 'text/yaml', 'x-forwarded-for': address });
    const flood = async (addressOf, path, body) => {
      for (let count = 1; count < 5000; count++) {
        const reply = await send(addressOf(count), path, body);
        if (reply.status === 429) return { count, ...reply };
      }
      throw new Error(`${path} never refused`);
    };

    const refusal = await flood(() => '192.0.2.1', '/run', PADDING);
    expect(refusal.body.error.message).toContain('large bodies');
    expect(Number(refusal.headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await send('192.0.2.1', '/login', login(PASSWORD))).status).toBe(200);
    // A body with a valid login is not held against its sender.
    for (let count = 0; count < 2 * refusal.count; count++)
      expect((await send('192.0.2.2', '/login', login(PASSWORD) + PADDING)).status).toBe(200);

    // New addresses do not get round it, on any open route.
    const ops = await api.as('ops');
    for (const [index, path] of ['/hook', '/token', '/keys', '/api/v1/login'].entries())
      await flood((count) => `2001:db8:${index}::${count}`, path, PADDING);
    const command = `client: local\ntgt: nobody\nfun: test.ping\n${PADDING}`;
    for (const path of ['/', '/run']) expect((await send('192.0.2.1', path, command, ops)).status).toBe(200);
    expect((await send('192.0.2.3', '/hook', 'small: true')).status).toBe(200);
  });

  test("refuses a stranger's YAML that is long, or that its aliases make long", async (t) => {
    const { api } = await startApi(t, { ids: [], server: { webhook_disable_auth: true } });
    const send = (path, body, headers) => api.send('POST', path, body, { 'content-type': 'text/yaml', ...headers });
    const command = `${login(PASSWORD)}client: local\ntgt: nobody\nfun: test.ping\n`;
    const long = `${command}# ${'x'.repeat(65_536)}\n`;
    const levels = [1, 2, 3, 4].map((level) => `a${level}: &a${level} [${Array(9).fill(`*a${level - 1}`)}]\n`);
    const nested = `${command}a0: &a0 [{}, {}, {}, {}]\n${levels.join('')}`;
    for (const path of ['/run', '/login', '/token', '/keys', '/hook', '/api/v1/login']) {
      const refusal = await send(path, long, { 'x-auth-token': 'made-up' });
      expect([refusal.status, refusal.text]).toEqual([413, expect.stringMatching(/64 KiB.*JSON/)]);
      const { status, text } = await send(path, nested);
      expect([status, text]).toEqual([400, expect.stringContaining('aliases expand')]);
    }
    expect((await send('/run', `${command}arg: [&one [1], *one]`)).status).toBe(200);
    const { token } = await api.as('ops');
    for (const body of [long, nested]) expect((await send('/run', body, { 'x-auth-token': token })).status).toBe(200);
    expect((await api.send('POST', '/hook', { text: 'x'.repeat(200_000) })).status).toBe(200);
  });

  test('knows a repeated job whose argument equals nothing', async (t) => {
    const ops = await (await startApi(t)).api.as('ops');
    for (const [path, target] of [
      ['runs', ''],
      ['jobs', '"target": "web1", '],
    ]) {
      const body = `{${target}"function": "test.arg", "args": [NaN]}`;
      const submit = () => ops.ok('POST', `/api/v1/${path}`, body, { 'idempotency-key': path });
      expect((await submit()).jid).toBe((await submit()).jid);
    }
  });

  test("gives a password among a runner's arguments to the runner, and shows it to nobody", async (t) => {
    const { master, api } = await startApi(t, { ids: [] });
    const [ops, heard, secret] = [await api.as('ops'), [], 'hunter-two'];
    const server = createServer(({ headers }, response) => (heard.push(headers.authorization), response.end()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${server.address().port}/`;
    const typed = { eauth: 'pam', username: 'ann', password: secret, token: secret };

    const words = Object.entries(typed).map(([name, value]) => `${name}=${value}`);
    for (const options of [[], ['--async']]) await master.command('brine-run', ...options, 'manage.up', ...words);
    for (const client of ['wheel', 'wheel_async'])
      await ops.send('POST', '/', { client, fun: 'key.list_all', kwarg: typed });
    const run = { function: 'http.query', args: [url], kwargs: { username: 'ann', password: secret } };
    const submit = (body) => ops.send('POST', '/api/v1/runs', body, { 'idempotency-key': 'k' });
    const finish = async ({ jid }) => {
      while (!(await ops.ok('GET', `/api/v1/jobs/${jid}?wait=20`)).is_over);
      return jid;
    };
    const jid = await finish((await submit(run)).body);
    expect((await submit(run)).body.jid).toBe(jid);
    expect((await submit({ ...run, kwargs: { ...run.kwargs, password: 'other' } })).status).toBe(409);
    await finish(await ops.ok('POST', `/api/v1/jobs/${jid}/retry`, { statuses: ['succeeded'] }));
    expect(heard).toEqual([1, 2].map(() => `Basic ${btoa(`ann:${secret}`)}`));

    await master.runner('event.send', 'the/end', '{}');
    const client = await connect({ configDir: master.folder });
    t.onTestFinished(() => client.close());
    const events = [];
    for await (const event of await client.events({ cursor: 0 }))
      if (events.push(event) && event.tag === 'the/end') break;
    const paths = ['/jobs', `/jobs/${jid}`, '/api/v1/jobs', `/api/v1/jobs/${jid}`];
    const views = [events, await master.runner('jobs.list_jobs'), await master.runner('jobs.list_job', jid)];
    for (const view of [...views, ...(await Promise.all(paths.map((path) => ops.ok('GET', path))))]) {
      expect(JSON.stringify(view)).toContain('"password":"VALUE_WITHHELD"');
      expect(JSON.stringify(view)).not.toContain(secret);
    }
    expect((await ops.ok('GET', `/api/v1/jobs/${jid}/command`)).words).toBeNull();
    expect(master.log).not.toContain(secret);
  });

  test("refuses the library an idempotency key that is another job's", async (t) => {
    const { master, api } = await startApi(t);
    const { url, token } = await api.as('ops');
    for (const way of [{ configDir: master.folder }, { url, token }]) {
      const client = await connect(way);
      t.onTestFinished(() => client.close());
      const options = { arg: ['one'], idempotencyKey: 'k' };
      const { jid } = await client.cmdAsync('web1', 'test.echo', options);
      expect((await client.cmd('web1', 'test.echo', options)).web1).toMatchObject({ jid, value: 'one' });
      for (const other of [
        ['web*', 'test.echo', options],
        ['web1', 'test.arg', options],
        ['web1', 'test.echo', { ...options, arg: ['two'] }],
      ])
        await expect(client.cmd(...other)).rejects.toMatchObject({
          code: 'argument.invalid',
          message: expect.stringContaining(jid),
        });
    }
  });
});
