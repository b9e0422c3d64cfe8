import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dumpJson, loadJson } from '../../src/lang/json.ts';
import { repr } from '../../src/lang/repr.ts';
import { plainSource } from '../../src/lang/source.ts';

const load = (text) => loadJson(plainSource(text, 'data.json'));

test('keeps order, big integers and whole floats', () => {
  const text = '{"20": 1.0, "3": 9007199254740993, "__proto__": [NaN, -Infinity, 1e+22, "\\u00e9"]}';
  expect(repr(load(text))).toBe("{'20': 1.0, '3': 9007199254740993, '__proto__': [nan, -inf, 1e+22, 'é']}");
  expect(dumpJson(load(text))).toBe(text);
});

test("writes what JavaScript's reader reads back unchanged", () => {
  const roundTrip = (text, indent) => expect(JSON.stringify(JSON.parse(dumpJson(load(text), { indent })))).toBe(text);
  fc.assert(
    fc.property(
      fc.json({ stringUnit: 'binary' }),
      fc.constantFrom(undefined, 0, 2),
      (text, indent) => void roundTrip(text, indent),
    ),
    { seed: 1 },
  );
});

test.each([
  ['{\n"a": 1,\n}', 'data.json:3: expected a JSON key'],
  ['[1\n2]', "data.json:2: expected ','"],
  ['\n"a\nb"', 'data.json:2: a JSON string is not closed'],
  ['"\\q"', 'invalid escape'],
  ['1 2', 'more text after'],
  ['['.repeat(100_000), 'nested more than 500'],
])('refusal %# names the line and the cause', (text, message) => {
  expect(() => load(text)).toThrow(message);
});
