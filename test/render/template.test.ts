import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SourceError } from '../../src/lang/source.ts';
import { PyError } from '../../src/lang/values.ts';
import { renderTemplate } from '../../src/render/template.ts';
import { testContext } from '../helpers/context.ts';

function setUp({ files = {}, ...options } = {}) {
  const inRoots = Object.fromEntries(Object.entries(files).map(([path, text]) => [`salt/${path}`, text]));
  const { context, ...rest } = testContext({ files: inRoots, ...options });
  const output = async (text, request = {}) =>
    renderTemplate(context, { text, file: 'web/init.sls', saltenv: 'base', sls: 'web', ...request });
  const render = async (text, request) => (await output(text, request)).text;
  const errorOf = (text) =>
    output(text).then(
      () => 'no error',
      (error) => (error instanceof SourceError ? error.message : error),
    );
  return { context, output, render, errorOf, ...rest };
}

describe('errors', () => {
  const files = {
    'web/map.jinja': '{% set settings = {} %}\n\n{% set port = settings.listen.port %}',
    'web/macros.jinja': '{% macro half(n) %}\n{{ n / 2 }}\n{% endmacro %}',
    'web/broken.jinja': 'one\n{% for x in y %}\n{% endif %}',
    'web/data.yaml': '{% for n in range(5) %}\nk{{ n }}: 1\n{% endfor %}\nbad: a: b\n',
  };

  test.each([
    [
      "\n{% from 'web/map.jinja' import port %}",
      /^web\/map.jinja:3: 'settings.listen' is undefined.*reached from web\/init.sls:2/,
    ],
    [
      "{% from 'web/macros.jinja' import half %}\n\n{{ half('x') }}",
      /^web\/macros.jinja:2: '\/' is not supported between str and int.*init.sls:3/,
    ],
    ["{% include 'web/broken.jinja' %}", /^web\/broken.jinja:3: unexpected 'endif': 'for' on line 2 needs 'endfor'/],
    ["{% import_yaml 'web/data.yaml' as data %}", /^web\/data.yaml:4: /],
    ['a\n{% load_yaml as data %}\nfine: 1\nbad: a: b\n{% endload %}', /^web\/init.sls:4: /],
    ['{% set a = [\n 1,\n 2 + "x",\n] %}', /^web\/init.sls:3: /],
    ['{% set package = 1 %}\r\n{{ pakage }}', /^web\/init.sls:2: 'pakage' is undefined. Did you mean 'package'\?/],
    ['{% for x in [] %}{{ x | uper }}{% endfor %}', /there is no filter 'uper'. Did you mean 'upper'\?/],
    ["\n{{ salt['grains.gte']('os') }}", /:2: the function 'grains.gte' is not available. Did you mean 'grains.get'\?/],
    ["{{ salt['grains.get']('os') }}\n{{ salt['defaults.merge'](1, 2) }}", /:2: .*'dest' must be a dict/],
    ['a\n{% if true %}\nb', /:2: the template ends, but 'if' on line 2 needs 'endif'/],
    ["{% include 'nope' %}", /:1: the template 'nope' was not found/],
  ])('name the place of %j', async (text, message) => {
    expect(await setUp({ files }).errorOf(text)).toMatch(message);
  });

  test.each([
    '{{ {}[pillar.key].x }}',
    '{{ pillar.key + 1 }}',
    '{{ [].index(pillar.key) }}',
    '{{ {}.pop(pillar.key) }}',
    "{{ '%d' % pillar.key }}",
    "{{ '{:d}'.format(pillar.key) }}",
    '{{ pillar.key | load_json }}',
    '{{ pillar.key | strftime }}',
    "{{ [pillar] | map(attribute='nope') | join }}",
  ])('keep secrets out of %s', async (text) => {
    const message = await setUp({ pillar: { key: 'hunter2' } }).errorOf(text);
    expect(message).toMatch(/^web\/init.sls:1: /);
    expect(message).not.toContain('hunter2');
  });

  test('any text either renders or is refused with a place', () => {
    const { context } = setUp();
    const pieces =
      '{{ }} {% %} {# #} - if else endif for in endfor set = macro endmacro call raw ( ) [ ] { } , : . | is not x 1 "a" \' \\ join \n'.split(
        ' ',
      );
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((words) => words.join(' '));
    const isHandled = (text) => {
      try {
        return typeof renderTemplate(context, { text, file: 'f', saltenv: 'base' }).text === 'string';
      } catch (error) {
        return (
          error instanceof SourceError &&
          (!error.cause || error.cause instanceof PyError) &&
          error.location.line <= text.split('\n').length
        );
      }
    };
    fc.assert(
      fc.property(fc.tuple(fc.constantFrom('', '{{ ', '{% '), texts, fc.constantFrom('', ' }}', ' %}')), (parts) =>
        isHandled(parts.join('')),
      ),
      { seed: 1, numRuns: 3000 },
    );
  });
});

test('each line of the output leads back to its source', async () => {
  const files = { 'lib.jinja': '{% macro pair() -%}\nm1\nm2\n{%- endmacro %}', 'part.jinja': '\ni2' };
  const lines = [
    "{% from 'lib.jinja' import pair -%}",
    '',
    '{% for n in range(2) -%}',
    'loop',
    '{% endfor -%}',
    '  {{ pair() }}',
    "{{ 'v\\nw' }}",
    "{% include 'part.jinja' %}",
    'end',
    '',
  ];
  const output = await setUp({ files }).output(lines.join('\n'));
  const places = output.text
    .split('\n')
    .flatMap((text, index) => (text ? `${text} ${Object.values(output.origin(index + 1)).join(':')}` : []));
  expect(places).toEqual([
    'loop web/init.sls:4',
    'loop web/init.sls:4',
    'm1 lib.jinja:2',
    'm2 lib.jinja:3',
    'v web/init.sls:7',
    'w web/init.sls:7',
    'i2 part.jinja:2',
    'end web/init.sls:9',
  ]);
});

test.each([
  ['{{ range(100001) }}', 'more than 100000 numbers'],
  ['{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}', 'loop rounds'],
  ['{% set l = [1] %}{% for a in l %}{% do l.extend(l) %}{% endfor %}', 'items'],
  ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', '200 levels deep'],
  ["{% include 'self' %}", '200 levels deep'],
  ["{% extends 'heir' %}", '200 levels deep'],
  ["{% include 'rendered' %}", '20 levels deep'],
  ["{{ 'x' * 10 ** 12 }}", 'characters'],
  ["{{ '%999999999999d' % 1 }}", 'characters'],
  ["{% set ns = namespace(s='x') %}{% for n in range(99) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}", 'characters'],
  ['{{ [0] * 10 ** 12 }}', 'items'],
  ['{{ 9 ** (9 ** 9) }}', 'bits'],
  [`{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`, 'nested more than'],
  [`{{ ${'1 + '.repeat(100_000)}1 }}`, 'nested too deeply'],
  ["{{ '10.0.0.0/8' | network_hosts }}", 'items'],
])('limit %#: refuses with the reason', { timeout: 30_000 }, async (text, reason) => {
  const message = await setUp({
    files: {
      self: "{% include 'self' %}",
      heir: "{% extends 'heir' %}",
      rendered: "{{ salt.slsutil.renderer('salt://rendered') }}",
    },
  }).errorOf(text);
  expect(message).toContain(reason);
  expect(message).toContain('docs/limits.md');
});

test('a macro can call itself up to the limit', async () => {
  const text =
    '{% macro m(n) %}{% if n %}{% for i in [1] %}{{ m(n - 1) | trim }}{% endfor %}{% else %}done{% endif %}{% endmacro %}{{ m(199) }}';
  expect(await setUp().render(text)).toBe('done');
});

test("JavaScript's own properties are out of reach", async () => {
  const { render } = setUp();
  for (const owner of [
    "''",
    '[]',
    '{}',
    '1',
    'range',
    'range(1)',
    'salt',
    'salt.grains',
    'namespace()',
    'self',
    'cycler(1)',
    "''.split",
    '{}.keys()',
  ]) {
    for (const name of [
      'constructor',
      '__proto__',
      'prototype',
      'length',
      'toString',
      'typeName',
      'context',
      '__class__',
    ]) {
      expect(
        await render(`{{ (${owner}).${name} is defined }} {{ (${owner})['${name}'] is defined }}`),
        `${owner}.${name}`,
      ).toBe('False False');
    }
  }
  expect(
    await render(
      "{{ process is defined }} {{ constructor is defined }} {{ 'constructor' is filter }} {{ {'__proto__': 1} }}",
    ),
  ).toBe("False False False {'__proto__': 1}");
  expect(await render("{{ {'a': {}} | json_query('[constructor, a.__proto__]') }}")).toBe('[None, None]');
});

test('rendering is synchronous unless a call is pending, and keeps its order when one is', async () => {
  const { context, render } = setUp({ files: { 'f/defaults.yaml': 'a: 1\nb: 0' } });
  const pending = "salt['defaults.get']('f:' ~ key)";
  const text = `{% for key in 'abab' if ${pending} %}{{ loop.index }}/{{ loop.length }}={{ [key, ${pending}] }}{% endfor %}`;
  expect(await render(text)).toBe("1/2=['a', 1]2/2=['a', 1]");
  expect(
    await render(
      `{% for n in range(20000) %}{% set key = 'a' %}{% if n % 2000 == 0 %}{{ ${pending} }}{% endif %}{% endfor %}`,
    ),
  ).toBe('1'.repeat(10));
  expect(
    renderTemplate(context, { text: "{{ salt['defaults.deepcopy']([1]) }}", file: 'f', saltenv: 'base' }).text,
  ).toBe('[1]');
});

test('a BOM and CRLF read as clean text does, and the final newline is kept as it is', async () => {
  const { render } = setUp({ files: { part: '\ufeffb\r\n' } });
  expect(await render("\ufeffa\r\n{% include 'part' %}\r\n")).toBe('a\nb\n');
  expect(await render('a')).toBe('a');
});

test('jinja_sls_env applies to SLS files and jinja_env to the rest', async () => {
  const { render } = setUp({
    opts: {
      jinja_sls_env: { trim_blocks: true },
      jinja_env: { variable_start_string: '<<', variable_end_string: '>>' },
    },
  });
  const text = '{% if 1 %}\n{{ 1 }}<< 2 >>{% endif %}';
  expect(await render(text)).toBe('1<< 2 >>');
  expect(await render(text, { sls: undefined })).toBe('\n{{ 1 }}2');
});

test('allow_undefined prints nothing for an undefined variable', async () => {
  expect(await setUp({ opts: { allow_undefined: true } }).render('[{{ nope }}{% for n in nope %}x{% endfor %}]')).toBe(
    '[]',
  );
});

test("a relative import falls back on the importer's folder, and cannot leave the roots", async () => {
  const { render, errorOf } = setUp({ files: { 'lib/a': 'A', 'web/b': 'B', '../secret': 'S' } });
  expect(await render("{% include 'lib/a' %}{% include './b' %}")).toBe('AB');
  expect(await errorOf("{% include '../../secret' %}")).toContain('was not found');
});
