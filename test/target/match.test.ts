import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BrineError } from '../../src/system/failure.ts';
import { compileTarget } from '../../src/target/match.ts';
import { toValue } from '../helpers/context.ts';

const minion = {
  id: 'web1',
  grains: toValue({ os: 'Debian', site: { city: 'Oslo' }, mac: 'aa:bb', ipv4: ['10.1.2.3'], ipv6: ['fe80::1'] }),
  pillar: toValue({ roles: ['app', 'cache'] }),
};
const nodegroups = toValue({ either: 'web* or db*', ids: ['web1', 'db1'], loop: 'N@loop' });
const compile = (target, type = 'compound') => compileTarget(target, type, { nodegroups });

it.each([
  ['web?', 'glob', true],
  ['eb', 'pcre', false],
  [['db1', 'web1'], 'list', true],
  ['mac:AA:*', 'grain', true],
  ['os:\\D+', 'grain_pcre', true],
  ['roles:a*', 'pillar', true],
  ['roles:a*', 'pillar_exact', false],
  ['I@roles:a*', 'compound_pillar_exact', false],
  ['10.0.0.0/8', 'ipcidr', true],
  ['fe00::/16', 'ipcidr', false],
  ['ids', 'nodegroup', true],
  ['N@either and G@os:Ubuntu', 'compound', false],
  ['G|@site|city|oslo not db*', 'compound', true],
])('%j as %s is %s', (target, type, expected) => {
  expect(compile(target, type).matches(minion)).toBe(expected);
});

it.each([
  '',
  'a b',
  'a and',
  '( a',
  'a )',
  'G@os',
  'E@(',
  'P@os:(',
  'S@10.0.0',
  'N@nope',
  'N@loop',
  'R@%x',
  '( '.repeat(10_000),
])('refuses malformed target %#', (target) => {
  expect(() => compile(target)).toThrow(BrineError);
});

it('says what it needs to know', () => {
  expect(compile('web* or L@a').needs).toEqual({ grains: false, pillar: false });
  expect(compile('S@10.0.0.0/8').needs).toEqual({ grains: true, pillar: false });
  expect(compile('not J@a:b').needs).toEqual({ grains: false, pillar: true });
});

it('gives not, and and or their usual precedence', () => {
  const operand = fc.record({ value: fc.boolean(), negations: fc.nat(2) });
  const property = fc.property(fc.array(fc.array(operand, { minLength: 1 }), { minLength: 1 }), (groups) => {
    const text = groups
      .map((group) =>
        group.map(({ value, negations }) => 'not '.repeat(negations) + (value ? 'web1' : 'db1')).join(' and '),
      )
      .join(' or ');
    const expected = groups.some((group) => group.every(({ value, negations }) => value !== (negations === 1)));
    expect([compile(text).matches(minion), compile(`not ( ${text} )`).matches(minion)]).toEqual([expected, !expected]);
  });
  fc.assert(property, { seed: 1 });
});
