// Holds the list of failure codes against the tests, and provokes the two that the commands show only as an exit status.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { connectToMaster } from '../../src/client/connection.ts';
import { loadConfig } from '../../src/config/load.ts';
import { Resolver } from '../../src/link/resolver.ts';
import { postgresEngine } from '../../src/store/postgres.ts';
import { Store } from '../../src/store/store.ts';
import { FAILURES } from '../../src/system/failure.ts';
import { startFleet } from '../helpers/fleet.ts';
import { freePort } from '../helpers/processes.ts';

const TESTS = fileURLToPath(new URL('..', import.meta.url));

it('has a test that expects each code', () => {
  const lines = readdirSync(TESTS, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/\.(json|md)$/.test(entry.name))
    .flatMap((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8').split('\n'))
    // Neither a comment nor a code that a state merely lists provokes anything.
    .filter((line) => !/^\s*(#|\/\/|\/?\*)|codes: /.test(line));
  const words = new Set(lines.flatMap((line) => line.match(/\w+(\.\w+)*/g) ?? []));
  expect(Object.keys(FAILURES).filter((code) => !words.has(code))).toEqual([]);
});

it('names the cause when the master dies under a client', async (t) => {
  const { master } = await startFleet(t, { ids: [] });
  const request = await connectToMaster(loadConfig('master', master.folder), { patienceMs: 0 });
  await master.stop('SIGKILL');
  await expect(request('target.resolve', { tgt: '*', tgtType: 'glob' })).rejects.toMatchObject({
    code: 'master.unreachable',
  });
});

it('names the cause when nothing listens at the address of the database', async () => {
  const url = `postgres://brine@127.0.0.1:${await freePort()}/brine`;
  const open = async () => Store.open(await postgresEngine(url, new Resolver(() => {})));
  await expect(open()).rejects.toMatchObject({ code: 'store.unavailable' });
});
