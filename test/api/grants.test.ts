import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toValue } from '../../src/client/plain-data.ts';
import { Dict } from '../../src/lang/values.ts';
import { requireNotBlacklisted } from '../../src/master/access/blacklist.ts';
import { itemsFor, readGrants } from '../../src/master/access/grants.ts';

const allows = (item, fun, args = [], kwargs = {}) =>
  readGrants([toValue(item)], new Dict(), 'ann').some((grant) => grant.allows({ fun, args, kwargs: toValue(kwargs) }));

test.each([
  ['.*', 'cmd.run', true],
  ['test.*', 'test.ping', true],
  ['test', 'test.ping', true],
  ['test', 'testinfra.file', false],
  ['pkg.list*', 'pkg.list_pkgs', true],
  ['pkg.[a-z]*', 'pkg.mod_repo', false],
  ['grains.get', 'grains.get_or_set_hash', false],
  ['state.(apply|sls)', 'state.sls', true],
  ['state.(apply|sls)', 'state.sls_id', false],
])('%s for %s is %s', (pattern, fun, expected) => expect(allows(pattern, fun)).toBe(expected));

test('arguments must match whole, and None takes any that is there', () => {
  const item = { '*': [{ 'cmd.run': { args: ['deploy \\d+', null], kwargs: { runas: 'app' } } }] };
  expect(allows(item, 'cmd.run', ['deploy 7', 'x'], { runas: 'app' })).toBe(true);
  for (const first of ['deploy 7; reboot', 'deploy 7\n', 'x deploy 7'])
    expect(allows(item, 'cmd.run', [first, 'x'], { runas: 'app' })).toBe(false);
  expect(allows(item, 'cmd.run', ['deploy 7'], { runas: 'app' })).toBe(false);
  expect(allows(item, 'cmd.run', ['deploy 7', 'x'])).toBe(false);
});

test("'*' is for users who are not named, and a group's name is no user's", () => {
  const section = toValue({ '*': ['rest'], 'ann.*': ['own'], 'admins%': ['group'], '^filename': '/etc/users' });
  expect(itemsFor(section, 'anna', ['admins'], false)).toEqual(['own', 'group']);
  expect(itemsFor(section, 'anna', [], true)).toEqual(['rest', 'own']);
  for (const name of ['Anna', 'ａnna']) expect(itemsFor(section, name, [], false)).toEqual([]);
  for (const name of ['admins%', 'filename', 'joanna']) expect(itemsFor(section, name, [], false)).toEqual(['rest']);
});

test('the blacklist holds for every spelling of a name', () => {
  const opts = toValue({ publisher_acl_blacklist: { users: ['guest'] } });
  expect(() => requireNotBlacklisted(opts, { fun: 'test.ping', user: 'Guest' })).toThrow(/Guest is in/);
});

test('nothing is allowed that does not start with a match, and any list is read or refused by name', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab._*?|'), maxLength: 6 });
  const anyList = fc.property(word, word, fc.jsonValue(), (pattern, fun, other) => {
    const outcomeOf = (item) => {
      try {
        return allows(item, fun) ? 'allowed' : 'refused';
      } catch (error) {
        return error.message;
      }
    };
    for (const item of [pattern, other])
      expect(outcomeOf(item)).toMatch(/^(allowed|refused|in the permissions of ann: )/);
    const startsWithMatch = () => new RegExp(`^(?:${pattern})`).test(fun) || fun.startsWith(`${pattern}.`);
    expect(outcomeOf(pattern) !== 'allowed' || startsWithMatch()).toBe(true);
  });
  fc.assert(anyList, { seed: 1, numRuns: 2000 });
});
