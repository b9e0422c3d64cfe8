// The postgres functions, against a real server in a scratch folder. Skipped where none is installed.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findUser } from '../../src/system/accounts.ts';
import { scratch, testContext } from '../helpers/context.ts';
import { call } from '../state/helpers.ts';

const INSTALLED = '/usr/lib/postgresql';
const programs = (existsSync(INSTALLED) ? readdirSync(INSTALLED) : [])
  .map((version) => join(INSTALLED, version, 'bin'))
  .find((folder) => existsSync(join(folder, 'initdb')));

/** `admin` needs no password, and any other role does. */
function startServer() {
  const folder = scratch();
  chmodSync(folder, 0o777);
  // The server refuses to run as root.
  const { uid, gid } = process.getuid() === 0 ? findUser('nobody') : {};
  const run = (name, ...args) =>
    execFileSync(join(programs, name), ['-D', 'data', ...args], { cwd: folder, uid, gid, stdio: 'ignore' });
  run('initdb', '--no-sync', '-U', 'admin', '-E', 'UTF8', '--no-locale');
  writeFileSync(join(folder, 'data/pg_hba.conf'), 'local all admin trust\nlocal all all md5\n');
  run('pg_ctl', '-o', `-c listen_addresses= -k ${folder}`, 'start');
  onTestFinished(() => run('pg_ctl', '-m', 'immediate', 'stop'));
  return { host: folder, user: 'admin', runas: userInfo().username };
}

test.skipIf(!programs)('roles are made and found, whatever their names hold', { timeout: 60_000 }, async () => {
  const [admin, { context, failures }] = [startServer(), testContext()];
  const ask = (name, args, more = {}) => call(context, `postgres.${name}`, args, { ...admin, ...more });
  expect(await ask('version', [])).toMatch(/^\d+/);
  expect([await ask('db_exists', ['postgres']), await ask('db_exists', ["' OR true --"])]).toEqual([true, false]);
  for (const encrypted of ['md5', 'scram-sha-256']) {
    const [user, password] = [`o'"; \\q ${encrypted}`, "p'é"];
    expect(await ask('user_create', [user], { rolepassword: password, encrypted })).toBe(true);
    expect(await ask('user_create', [user])).toBe(false);
    expect(await ask('psql_query', ["SELECT current_user AS who, E'a,\\nb' AS text;"], { user, password })).toEqual([
      { who: user, text: 'a,\nb' },
    ]);
  }
  expect(failures).toEqual([]);
  expect(await ask('psql_query', ['SELECT nothing'])).toEqual([]);
  expect(failures).toHaveLength(1);
});
