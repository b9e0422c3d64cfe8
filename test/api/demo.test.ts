import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Api } from '../helpers/api.ts';
import { Fleet } from '../helpers/fleet.ts';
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

test("the demo's tree also applies to a minion that has none of the demo's grains", async (t) => {
  const example = (folder) => ({ base: [fileURLToPath(new URL(`../../examples/${folder}`, import.meta.url))] });
  const minion = new Fleet(t).minion('app1', 'none', { file_roots: example('salt'), pillar_roots: example('pillar') });
  const { stdout } = await minion.command('brine-call', '--local', '--out=json', 'state.apply');
  const [motd] = Object.values(JSON.parse(stdout).local);
  expect(readFileSync(motd.name, 'utf8')).toMatch(/^app1 is a plain server of Example Ltd/);
});
