import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { whyNotNeeded } from '../../src/config/not-needed.ts';
import { setting, SETTINGS } from '../../src/config/settings.ts';
import { isOwnService, onlyRestartsOwnService } from '../../src/system/own-service.ts';
import { scratch, toPlain } from '../helpers/context.ts';

const load = (files) => loadConfig('minion', scratch(files)).opts;

test("later files replace earlier ones, a 'brine:' block replaces all, and unknown names are kept", () => {
  const opts = load({
    minion: 'master: one\nid: a\nbrine: {master_port: 4606, beacons: null}\nmine: {kept: 1}\ninclude: more',
    'minion.d/10.conf': 'master: two\nmaster_port: 1\nbeacons: {load: []}',
    'minion.d/20.conf': 'master: [three, four]',
    'minion.d/ignored.bak': 'master: five',
    more: 'id: b',
  });
  expect(['master', 'master_port', 'id'].map((name) => setting(opts, name))).toEqual([['three', 'four'], 4606, 'b']);
  expect(toPlain(opts.get('mine'))).toEqual({ kept: 1 });
});

test("sdb addresses are followed at any depth, and a user's own data keeps those that cannot be", () => {
  const file = `${scratch({ 'own.yaml': 'link: {port: 4606, to: two}' })}/own.yaml`;
  const opts = load({
    minion: `master: [one, 'sdb://kept/link:to']\nmaster_port: sdb://kept/link:port\nsaltenv: sdb://osenv/NO_SUCH_NAME`,
    'minion.d/own.conf':
      'mine: {path: sdb://osenv/PATH, later: sdb://vault/a, unborn: sdb://soon/a}\ngrains: {key: sdb://in-pillar/a}',
    'minion.d/sdb.conf': `osenv: {driver: env}\nkept: {driver: yaml, files: [${file}]}\nvault: {driver: vault}\nsoon: {driver: yaml, files: [/no/such]}`,
  });
  expect(['master', 'master_port', 'saltenv'].map((name) => toPlain(opts.get(name)))).toEqual([
    ['one', 'two'],
    4606,
    null,
  ]);
  expect(toPlain(opts.get('mine'))).toEqual({ path: process.env.PATH, later: 'sdb://vault/a', unborn: 'sdb://soon/a' });
  expect(toPlain(opts.get('grains'))).toEqual({ key: 'sdb://in-pillar/a' });
});

test.each(['database', 'master_finger'])('an sdb address that gives %s an empty text is an error', (name) => {
  const file = `${scratch({ 'own.yaml': "blank: ''" })}/own.yaml`;
  const minion = `kept: {driver: yaml, files: [${file}]}\n${name}: sdb://kept/blank`;
  expect(() => load({ minion })).toThrow(/minion:2: .* but it has no value/);
});

test('a BOM, CRLF and no final newline read as a clean file does', () => {
  expect(
    toPlain(load({ minion: '\ufeffid: web1\r\ngrains:\r\n  motd: |\r\n    a\r\n    b\r\n  x: 1' }).get('grains')),
  ).toEqual({
    motd: 'a\nb\n',
    x: 1,
  });
});

test.each([
  ['id: a\nmaster_port: many', /bad\.conf:2: the setting 'master_port' must be a port from 1 to 65535, not 'many'/],
  ['id: a\n\nsudo_user: x', /bad\.conf:3: the setting 'sudo_user' is not supported/],
  ['master_type: func', /bad\.conf:1: 'master_type: func' is not supported/],
  ['# note\nmaster salt', /bad\.conf:2: expected lines of 'name: value'/],
  ['id: a\n master: b: c', /bad\.conf:2/],
  [Buffer.from('# caf\xe9\npassword: caf\xe9', 'latin1'), /bad\.conf:2: this is not UTF-8/],
  [Buffer.from('\ufeffid: a', 'utf16le'), /bad\.conf:1: this is not UTF-8/],
  ['id: a\nmaster: sdb://none/A', /bad\.conf:2: the setting 'master' names sdb:\/\/none\/A, but no sdb profile/],
  ['v: {driver: vault}\nmaster: [sdb://v/a]', /bad\.conf:2: .* but the sdb profile 'v' has the driver 'vault'/],
  ['v: {driver: yaml, gpg: true}\nid: sdb://v/a', /bad\.conf:2: .* with gpg is not supported/],
  ['e: {driver: env}\nmaster_finger: sdb://e/NO_SUCH_NAME', /bad\.conf:2: .* but it has no value/],
  [
    'e: {driver: yaml, files: [/no/such]}\ncmd_whitelist_glob: sdb://e/a',
    /bad\.conf:2: .* but \/no\/such does not exist/,
  ],
  ['brine: 1', /bad\.conf:1: 'brine' must be a dict/],
])('%j is an error with its place', (text, message) => {
  expect(() => load({ 'minion.d/bad.conf': text })).toThrow(message);
});

test("Salt's tuning is known to have no effect, and a user's own data is not taken for it", () => {
  expect(['recon_max', 'worker_threads', 'redis.host', 'roles'].map((name) => Boolean(whyNotNeeded(name)))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test("only a command that does nothing but restart the minion's service counts as done when it ends the job", () => {
  for (const command of ['systemctl restart brine-minion', '/bin/systemctl --no-block restart salt-minion.service\n'])
    expect(onlyRestartsOwnService(command), command).toBe(true);
  for (const command of [
    'systemctl restart brine-minion; date',
    'date;/bin/service brine-minion restart',
    'service x restart',
  ])
    expect(onlyRestartsOwnService(command), command).toBe(false);
  expect(isOwnService('nginx')).toBe(false);
});

test('every setting is in the manual', () => {
  const read = (page) => readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8');
  const manual = ['configuration', 'syndics', 'states'].map(read).join('');
  // The page on git lists each option once, for both of its prefixes.
  const isListed = (name) =>
    manual.includes(`\`${name}\``) ||
    (name.startsWith('git') &&
      new RegExp(`\\b${name}\\b|\`${name.replace(/^git(fs|_pillar)_/, '')}\``).test(read('git')));
  expect(Object.keys(SETTINGS).filter((name) => !isListed(name))).toEqual([]);
});
