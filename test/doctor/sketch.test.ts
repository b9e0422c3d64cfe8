import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hole, mayBecome } from '../../src/doctor/tree/holes.ts';
import { checkTree } from '../../src/doctor/tree/index.ts';
import { codeOf } from '../../src/doctor/tree/python.ts';
import { Settled } from '../../src/doctor/tree/scan.ts';
import { sketchTemplate } from '../../src/doctor/tree/sketch.ts';
import { parseTemplate } from '../../src/lang/jinja/parse.ts';
import { DEFAULT_SYNTAX } from '../../src/lang/jinja/syntax.ts';
import { renderTemplate } from '../../src/render/template.ts';
import { scratch, testContext, toValue, writeFiles } from '../helpers/context.ts';

const seeded = (numRuns) => ({ seed: 7, numRuns });
const tests = fc.constantFrom('a', 'not a', 'b', "os == 'x'", "os == 'y'", "os != 'x'");
const { body } = fc.letrec((tie) => ({
  body: fc.array(tie('piece'), { maxLength: 3 }).map((pieces) => pieces.flat()),
  piece: fc.oneof(
    { maxDepth: 3 },
    fc.constant(['LINE']),
    fc.tuple(tests, tie('body')).map(([test, yes]) => [`{% if ${test} %}`, ...yes, '{% endif %}']),
    fc
      .tuple(tests, tie('body'), tests, tie('body'), tie('body'))
      .map(([one, yes, two, maybe, no]) => [
        `{% if ${one} %}`,
        ...yes,
        `{% elif ${two} %}`,
        ...maybe,
        '{% else %}',
        ...no,
        '{% endif %}',
      ]),
    tie('body').map((inner) => ['{% for i in [1] %}', ...inner, '{% endfor %}']),
  ),
}));

test('every line that some rendering has is in some sketch, at its own place', async () => {
  const { context } = testContext();
  const property = fc.asyncProperty(body, async (lines) => {
    const text = lines.map((line, index) => line.replace('LINE', `line${index + 1}`)).join('\n');
    const { sketches } = sketchTemplate(parseTemplate(text, 'a.sls', DEFAULT_SYNTAX), new Settled());
    const shown = sketches.flat().filter((line) => line.text !== '');
    for (const line of shown) expect(line.text).toBe(`line${line.line}`);
    for (let choice = 0; choice < 12; choice++) {
      const variables = toValue({ a: choice & 1, b: choice & 2, os: 'xyz'[choice >> 2] });
      const rendered = await renderTemplate(context, { text, file: 'a.sls', saltenv: 'base', variables });
      expect(shown.map((line) => line.text)).toEqual(expect.arrayContaining(rendered.text.split('\n').filter(Boolean)));
    }
  });
  await fc.assert(property, seeded(100));
});

test('any mixture of pieces gets findings at lines that exist, and never a crash', async () => {
  const pieces = fc.constantFrom(
    ...[
      'a:',
      'b: test.nop',
      '{{ x }}:',
      '{{ x }}',
      '  {{- m() }}',
      '  file.managed:',
      '  module.run:',
      '  file:',
      '    - managed',
    ],
    ...[
      '    - require:',
      '    - names: [a, b: c]',
      '      - file: {{ x }}',
      '    - source: [1, {}, salt://..]',
      '    - {{ x }}',
      '    - 5',
    ],
    ...[
      'include:',
      'extend:',
      'base:',
      "  '*':",
      '  - .a',
      '  - {b: [c]}',
      '\t- a',
      '"',
      '[',
      '---',
      'beacons: [a]',
      'schedule: {a: 1}',
      '  - "[z-a"',
    ],
    ...[
      '{% if x %}\n    - name: 1\n{% endif %}',
      '{% macro m() %}{{ m() }}{% endmacro %}',
      "{% include 'f0.sls' %}",
      '{% set a = 1 / 0 %}',
    ],
  );
  const texts = fc.sample(fc.array(pieces, { maxLength: 8 }), seeded(400)).map((lines) => lines.join('\n'));
  const root = scratch();
  texts.forEach((text, index) => writeFiles(root, { [`salt/f${index}.sls`]: text, [`pillar/f${index}.sls`]: text }));
  writeFiles(root, { 'salt/top.sls': "include: ['f?']\nbase: {'*': ['f1*', 'f2*']}" });
  const { findings } = await checkTree({
    configDir: root,
    roles: ['minion'],
    fileRoots: [join(root, 'salt')],
    pillarRoots: [join(root, 'pillar')],
  });
  expect(findings.length).toBeGreaterThan(100);
  for (const { file, line, message } of findings) {
    expect(line).toBeGreaterThan(0);
    expect(line).toBeLessThanOrEqual(texts[/f(\d+)\.sls$/.exec(file)[1]].split('\n').length);
    expect(message).not.toContain('\ue000');
  }
});

test('a name with holes matches as a pattern with wildcards does', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'b'), maxLength: 4 });
  const property = fc.property(fc.array(word, { minLength: 1, maxLength: 3 }), word, word, (parts, one, two) => {
    expect(mayBecome(parts.join(hole(1)), one + two)).toBe(new RegExp(`^${parts.join('.*')}$`).test(one + two));
  });
  fc.assert(property, seeded(500));
});

test("Python's strings and comments are blanked, and its code stays in place", () => {
  const hidden = fc.constantFrom('"salt"', "'salt # \\' salt'", '"""salt\n"salt"\n"""', "# salt '\n", '"\\\\"');
  const property = fc.property(fc.array(fc.oneof(hidden, fc.constantFrom('code', '\n'))), (pieces) => {
    const text = pieces.join(' ');
    const places = (source) => Array.from(source.matchAll(/code|\n/g), ({ index }) => index);
    expect(codeOf(text)).not.toContain('salt');
    expect(places(codeOf(text))).toEqual(places(text));
  });
  fc.assert(property, seeded(200));
});
