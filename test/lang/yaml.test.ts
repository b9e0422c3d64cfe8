import { describe, expect, it } from 'vitest';
import { repr } from '../../src/lang/repr.ts';
import { plainSource } from '../../src/lang/source.ts';
import { loadYaml } from '../../src/lang/yaml/load.ts';
import { locationOf } from '../../src/lang/yaml/locations.ts';

const load = (text) => loadYaml(plainSource(text, 'f.sls'));

describe('loadYaml', () => {
  it.each([
    ['a: [0644, -010, 08, 2024-01-02, 22:22, 1.0, y]', "{'a': [644, -8, '08', '2024-01-02', 1342, 1.0, 'y']}"],
    ['a:\n  b: [1,\n2]\n  c: "x\ny"', "{'a': {'b': [1, 2], 'c': 'x y'}}"],
    ['\ufeffa: |\r\n  x\r\n  y', "{'a': 'x\\ny'}"],
    [
      'a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {z: 3, <<: [*a, *b]}',
      "{'a': {'x': 1, 'y': 1}, 'b': {'y': 2, 'z': 2}, 'c': {'y': 1, 'x': 1, 'z': 3}}",
    ],
    ['{"<<": 1, a: =, b: <<, __proto__: 2}', "{'<<': 1, 'a': '=', 'b': '<<', '__proto__': 2}"],
    ['a: &m\n  &k b: !!binary aGk=\nc: *k', "{'a': {'b': b'hi'}, 'c': 'b'}"],
    ['a: 1\n\t\nb: 2', "{'a': 1, 'b': 2}"],
  ])('reads %j', (text, expected) => {
    expect(repr(load(text))).toBe(expected);
  });

  it.each([
    ['a:\n\tb: 1', 'f.sls:2: a tab'],
    ['a:\n  b: 1\n\tc: 2', 'f.sls:3: a tab'],
    ['a: 1\nb: 2\na: 3', "f.sls:3: conflicting ID 'a': this key is already at f.sls:1"],
    ['a: 1\nb: one: two', "f.sls:2: a ': '"],
    ['a: 1\nb: [1,\n  2\n', 'f.sls:2: the bracket'],
    ['a: 1\nb: "x\n\n', 'f.sls:2: the "'],
    ['a: {{ b }}', 'f.sls:1: a key cannot'],
    ['a: &x [*x]', 'inside its own anchor'],
    ['a: 1\nb: \x00', 'f.sls:2: control'],
    ['a: !!int x', 'does not fit'],
  ])('refuses %j', (text, message) => {
    expect(() => load(text)).toThrow(message);
  });

  it('refuses deep nesting and runaway aliases', () => {
    const chain = (count, body) =>
      Array.from({ length: count }, (_, n) => `k${n}: &k${n} ${n ? body(`*k${n - 1}`) : 'x'}`).join('\n');
    expect(() => load('['.repeat(100_000))).toThrow('nested more than');
    expect(() => load('- '.repeat(100_000))).toThrow('nested more than');
    expect(() => load(chain(300, (alias) => `[${alias}]`))).toThrow('nested more than');
    expect(() => load(chain(30, (alias) => `[${Array(9).fill(alias)}]`))).toThrow('aliases expand');
  });

  it('knows the source line of keys and items', () => {
    const data = loadYaml({
      text: 'a:\n  - x\n  - {k: 1,\n     l: 2}\n80: b',
      origin: (line) => ({ file: 'm.jinja', line: line * 10 }),
    });
    const places = [
      locationOf(data, 80),
      locationOf(data.get('a'), 1),
      locationOf(data.get('a')[1], 'l'),
      locationOf(data, 'nope'),
    ];
    expect(places.map((place) => place?.line)).toEqual([50, 30, 40, undefined]);
  });
});
