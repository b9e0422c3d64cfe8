// What templates ask of git, DNS, sdb, the kernel and other templates.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Registry } from '../../src/contract/registry.ts';
import { renderTemplate } from '../../src/render/template.ts';
import { scratch, testContext } from '../helpers/context.ts';
import { call } from '../state/helpers.ts';

test('git gives the branch and revision of a working copy, and takes no option for a revision', async () => {
  const folder = scratch();
  const git = (words) => execFileSync('git', words.split(' '), { cwd: folder, encoding: 'utf8' }).trim();
  git('init -q -b live');
  git('-c user.name=test -c user.email=test@example.test commit -q --allow-empty -m first');
  const { context } = testContext();
  expect(await call(context, 'git.current_branch', [folder])).toBe('live');
  expect(await call(context, 'git.revision', [folder])).toBe(git('rev-parse HEAD'));
  await expect(call(context, 'git.revision', [folder, '--all'])).rejects.toThrow('does not start with a dash');
});

test('a template does not see a function whose program is missing', async () => {
  const functions = ['sh', 'no-such-program'].map((needsProgram, index) => ({ name: `a.f${index}`, needsProgram }));
  const context = { ...testContext().context, registry: new Registry({ a: async () => ({ functions }) }) };
  const text = "{{ 'a.f0' in salt }} {{ 'a.f1' in salt }}";
  expect((await renderTemplate(context, { text, file: 'a', saltenv: 'base' })).text).toBe('True False');
});

/** Answers a query for `known` with 192.0.2.7, and any other with "no such name". */
async function nameserver() {
  const socket = createSocket('udp4', (query, { port, address }) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const isKnown = question.includes('known');
    const header = Buffer.from(isKnown ? '81800001000100000000' : '81830001000000000000', 'hex');
    const answer = Buffer.from(isKnown ? 'c00c000100010000003c0004c0000207' : '', 'hex');
    socket.send(Buffer.concat([query.subarray(0, 2), header, question, answer]), port, address);
  }).bind(0, '127.0.0.1');
  await once(socket, 'listening');
  onTestFinished(() => socket.close());
  return `127.0.0.1:${socket.address().port}`;
}

test.each(['dig.A', 'dnsutil.A'])('%s asks the given nameserver', async (name) => {
  const [{ context, logged }, server] = [testContext(), await nameserver()];
  expect(await call(context, name, ['known.test', server])).toEqual(['192.0.2.7']);
  expect(await call(context, name, ['other.test', server])).toEqual([]);
  expect(logged.join('')).toContain('ENOTFOUND');
});

test("a zone's serial rises only on request", async () => {
  const host = { refreshGrains() {}, refreshPillar() {} };
  const { context, root } = testContext({ grains: { dnsserial_a: '2999010199' }, host });
  expect(await call(context, 'dnsutil.serial', ['a'])).toBe('2999010199');
  expect(await call(context, 'dnsutil.serial', ['a', true])).toBe('2999010200');
  expect(readFileSync(join(root, 'config/grains'), 'utf8')).toContain('2999010200');
  expect(await call(context, 'dnsutil.serial', ['b'])).toMatch(/^20\d{6}01$/);
});

test.each([
  ['list_cidr_ips', '192.0.2.5/31', ['192.0.2.4', '192.0.2.5']],
  ['list_cidr_ips', '2001:db8::/127', ['2001:db8::', '2001:db8::1']],
  ['list_cidr_ips_ipv6', '192.0.2.5', ['::ffff:192.0.2.5']],
  ['cidr_netmask', '10.1.2.3/20', '255.255.240.0'],
  ['cidr_netmask', '2001:db8::/32', 'ffff:ffff::'],
  ['cidr_broadcast', '10.1.2.3/20', '10.1.15.255'],
  ['cidr_broadcast', '10.1.2.3/31', 'None'],
])('netaddress.%s %s', async (name, cidr, expected) => {
  expect(await call(testContext().context, `netaddress.${name}`, [cidr])).toEqual(expected);
});

test("sdb reads its profiles, but a minion's data cannot choose what the master reads", async () => {
  const files = [join(scratch({ 'a.yml': 'db: {password: hunter2}' }), 'a.yml')];
  const address = 'sdb://vault/db:password';
  const options = (role) => ({
    opts: { __role: role, vault: { driver: 'yaml', files }, own: address },
    grains: { asked: address },
    pillar: { osenv: { driver: 'env' } },
  });
  const answers = async ({ context }) => [
    await call(context, 'config.get', ['own']),
    await call(context, 'config.get', ['asked']),
    await call(context, 'sdb.get', ['sdb://osenv/PATH']),
  ];
  expect(await answers(testContext(options('minion')))).toEqual(['hunter2', 'hunter2', process.env.PATH]);
  expect(await answers(testContext(options('master')))).toEqual(['hunter2', address, 'sdb://osenv/PATH']);
});

test.runIf(process.platform === 'linux')('sysctl.get reads only kernel parameters', async () => {
  const { context, failures } = testContext();
  expect(await call(context, 'sysctl.get', ['kernel.ostype'])).toBe('Linux');
  expect(await call(context, 'sysctl.get', ['kernel/../../version'])).toContain('cannot read');
  expect(failures).toHaveLength(1);
});
