import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Api } from '../helpers/api.ts';
import { until } from '../helpers/processes.ts';

test("the demo prints its console's address and a login that works there", async (t) => {
  const demo = spawn(process.execPath, [fileURLToPath(new URL('../../bin/brine-demo', import.meta.url))]);
  const ended = once(demo, 'exit');
  t.onTestFinished(() => (demo.kill(), ended));
  let printed = '';
  demo.stdout.on('data', (chunk) => (printed += chunk));
  const [, port, user, password] = await until(() =>
    /http:\/\/127.0.0.1:(\d+)\/console\s+User: +(\S+)\s+Password: +(\S+)\n/.exec(printed),
  );
  const api = new Api({ settings: { rest_cherrypy: { port, disable_ssl: true } } });
  expect(await api.ok('GET', '/console')).toContain('<title>Brine</title>');
  expect((await (await api.as(user, password)).ok('GET', '/api/v1/fleet')).ids).toEqual(['db1', 'web1', 'web2']);
  await expect(api.as(user, 'wrong')).rejects.toThrow(/401/);
});
