// The states themselves are in test/system/extra/cases.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { identifierIn } from '../../src/modules/macpackage/identifiers.ts';
import { parseVariables } from '../../src/modules/sysrc/program.ts';

test("sysrc's listing is read back whole, whatever the values hold", () => {
  const variable = fc.record({
    file: fc.constantFrom('/etc/rc.conf', '/etc/defaults/rc.conf', ''),
    name: fc.stringMatching(/^[a-z_]\w{0,8}$/),
    value: fc.array(fc.constantFrom('a', ' ', ': ', ' -> ', '/', '\n\tb')).map((parts) => parts.join('')),
  });
  const property = fc.property(fc.array(variable), (variables) => {
    const listing = variables.map(({ file, name, value }) => `${file}: ${name}: ${value}\n`).join('');
    expect(parseVariables(listing)).toEqual(variables);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("a package's identifier is that of its pkg-info element, among any other attributes", () => {
  const others = fc.subarray(['version="1>0"', `note=' identifier="no"'`, 'bundle-identifier="no"']);
  const property = fc.property(fc.stringMatching(/^[\w.-]+$/), others, others, (identifier, before, after) => {
    const attributes = [...before, `identifier="${identifier}"`, ...after].join('\n ');
    expect(identifierIn(`<?xml version="1.0"?><pkg-info ${attributes}><bundle identifier="no"/>`)).toBe(identifier);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
  expect(identifierIn('<pkg-info version="1"><bundle identifier="no"/>')).toBeUndefined();
});
