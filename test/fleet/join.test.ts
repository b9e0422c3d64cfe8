import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatJoinToken, parseJoinToken } from '../../src/link/join-token.ts';
import { Fleet } from '../helpers/fleet.ts';

const SALT_FINGER = Array(32).fill('ab').join(':');

test('a token reads back as it was written, and one that is cut short is no token', () => {
  const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length }).map(Buffer.from);
  fc.assert(
    fc.property(bytes(32), bytes(24), fc.nat(82), (key, secret, cut) => {
      const token = { fingerprint: key.toString('hex').match(/../g).join(':'), secret: secret.toString('base64url') };
      expect(parseJoinToken(`${formatJoinToken(token)}\n`)).toEqual(token);
      expect(() => parseJoinToken(formatJoinToken(token).slice(0, cut))).toThrow('not a join token');
    }),
    { seed: 7 },
  );
});

test("a token lets one host in, past Salt's master_finger, and every refusal has its reason", async (context) => {
  const fleet = new Fleet(context);
  const master = await (await fleet.master({ auto_accept: false })).start().ready();
  const issue = (...args) => master.json('brine-key', '--issue-token', ...args);
  const [first, brief, withdrawn, narrow] = [
    await issue(),
    await issue('--ttl=1'),
    await issue(),
    await issue('web[0-9,]*'),
  ];
  expect((await master.command('brine-key', '--revoke-token', withdrawn.label)).status).toBe(0);
  expect((await master.command('brine-key', '--issue-token', 'web1,web2')).stderr).toContain('must be one glob');

  const web1 = fleet.minion('web1', 'salt.invalid', { master_finger: SALT_FINGER });
  const joined = await web1.command('brine-minion', '-d', '--join', first.token, '--master', master.address);
  expect(joined).toMatchObject({ status: 0, stdout: 'Joined as web1.\n' });
  expect(await master.call('web1', 'test.ping')).toEqual({ web1: true });
  expect((await web1.command('brine-minion', '--join-only', first.token)).status).toBe(0);

  const refusal = async (host, token) => {
    const { status, stderr } = await host.command('brine-minion', '--join-only', token);
    expect(status).toBe(1);
    return stderr;
  };
  const db1 = fleet.minion('db1', master.address);
  const { fingerprint, secret } = parseJoinToken(narrow.token);
  await sleep(Math.max(0, Date.parse(brief.expires) + 1000 - Date.now()));
  expect(await refusal(db1, first.token)).toContain('was already used, by web1');
  expect(await refusal(db1, brief.token)).toContain(`expired at ${brief.expires}`);
  expect(await refusal(db1, withdrawn.token)).toContain('was revoked');
  expect(await refusal(db1, narrow.token)).toContain("only for the ids 'web[0-9,]*'");
  expect(await refusal(db1, formatJoinToken({ fingerprint, secret: 'x'.repeat(32) }))).toContain('not one that this');
  expect(await refusal(db1, formatJoinToken({ fingerprint: SALT_FINGER, secret }))).toContain('but the token is from');
  expect(readdirSync(join(db1.data, 'pki'))).toEqual(['minion.pem']);
  expect(await master.json('brine-key')).toMatchObject({ minions: ['web1'], minions_pre: [] });
  const rival = fleet.minion('rival', master.address, { id: 'web1' });
  expect(await refusal(rival, narrow.token)).toContain('another key already holds');

  web1.configure({ master_finger: SALT_FINGER.replace('ab', 'cd') });
  expect((await web1.command('brine-call', 'test.ping')).stderr).toContain('but master_finger is cd:');
  await master.command('brine-key', '-yd', 'web1');
  expect(await refusal(web1, first.token)).toContain('was already used');

  await master.stop();
  await master.runner('store.backup', fleet.path('backup.gz'));
  for (const name of readdirSync(master.data).filter((each) => each.startsWith('brine.db')))
    expect(readFileSync(join(master.data, name)).includes(secret)).toBe(false);
  const heir = await fleet.master({ auto_accept: false }, 'heir');
  await heir.runner('store.restore', fleet.path('backup.gz'));
  await heir.start().ready();
  const racers = ['web2', 'web3'].map((id) => fleet.minion(id, heir.address));
  const outcomes = await Promise.all(racers.map((host) => host.command('brine-minion', '--join-only', narrow.token)));
  expect(outcomes.map(({ status }) => status).sort()).toEqual([0, 1]);
  expect((await heir.json('brine-key', '--list-tokens'))[narrow.label].status).toMatch(/used, by web[23]/);
});
