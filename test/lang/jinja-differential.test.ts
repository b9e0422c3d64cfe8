// Renders generated templates here and with Debian's python3-jinja2, which must agree on the text or on failing.
import { execFileSync, spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { FILTERS, GLOBALS, TESTS } from '../../src/lang/jinja/library.ts';
import { renderJinja } from '../../src/lang/jinja/render.ts';
import { DEFAULT_SYNTAX } from '../../src/lang/jinja/syntax.ts';
import { SourceError } from '../../src/lang/source.ts';
import { PyError } from '../../src/lang/values.ts';
import { toValue } from '../helpers/context.ts';
import { generate } from '../helpers/jinja-inputs.ts';

const SEED = Number(process.env.JINJA_SEED ?? 1);
const SCALE = Number(process.env.JINJA_SCALE ?? 1);

// Folding constants makes Jinja print `inf` into its own Python code, and hides some errors.
const REFERENCE = `
import copy, json, sys, jinja2, jinja2.sandbox
job = json.load(sys.stdin)
environment = jinja2.sandbox.SandboxedEnvironment(
    loader=jinja2.DictLoader(job['files']), extensions=['jinja2.ext.do', 'jinja2.ext.loopcontrols'], optimized=False, cache_size=0,
    undefined=jinja2.Undefined if job['allowUndefined'] else jinja2.StrictUndefined, **job['syntax'])
def render(source):
    environment.globals.update(copy.deepcopy(job['variables']))
    try:
        return environment.from_string(source).render()
    except Exception:
        return None
json.dump([render(source) for source in job['sources']], sys.stdout)
`;

const variables = {
  n: 6,
  s: 'Text',
  v: 0,
  numbers: [5, 4],
  table: { a: [1], B: 'two' },
  rows: [
    { id: 2, g: 'b', on: true },
    { id: 1, g: 'a' },
    { id: 3, g: 'B' },
  ],
};

const files = {
  part: '{% set own = n ~ v %}{% macro show() %}({{ s }}){% endmacro %}[{{ own }}]\n',
  base: 'A{% block one %}b{{ n }}{% endblock %}{% for v in "pq" %}{% block two scoped %}{% endblock %}{% endfor %}{{ self.one() }}',
  child:
    '{% extends "base" %}dropped{% set s = 1 %}{% block one %}{{ super() }}{{ s }}{% endblock %}{% block two %}{{ v }}{% endblock %}',
};

const PRELUDE =
  '{% set n, s, v, seen, ns = n, s, v, [], namespace(k=0) %}{% macro m(a, b=n) %}{{ a }}{{ b }}{{ v }}{% endmacro %}' +
  '{% macro wrap(a) %}({{ caller(a) }}){% endmacro %}{% macro rest(a) %}{{ varargs }}{{ kwargs }}{% endmacro %}';

function renderHere(source, syntax, allowUndefined) {
  try {
    return renderJinja(source, 'main', {
      syntax: { ...DEFAULT_SYNTAX, ...syntax },
      allowUndefined,
      filters: FILTERS,
      tests: TESTS,
      globals: GLOBALS,
      variables: toValue(variables),
      load: (name) => (name in files ? { text: files[name], file: name } : undefined),
    }).text;
  } catch (error) {
    // Anything else is a JavaScript error that slipped through.
    return error instanceof SourceError && (!error.cause || error.cause instanceof PyError)
      ? null
      : String(error.cause?.stack ?? error);
  }
}

function expectAgreement(sources, { syntax = {}, allowUndefined = false } = {}) {
  const input = JSON.stringify({ sources, syntax, allowUndefined, variables, files });
  const expected = JSON.parse(
    execFileSync('/usr/bin/python3', ['-W', 'ignore', '-c', REFERENCE], { input, maxBuffer: 2 ** 28 }),
  );
  const results = sources.map((source, index) => ({
    source,
    jinja: expected[index],
    brine: renderHere(source, syntax, allowUndefined),
  }));
  const differences = results
    .filter(({ jinja, brine }) => jinja !== brine)
    .sort((a, b) => a.source.length - b.source.length);
  expect(differences.slice(0, 12)).toEqual([]);
  expect(expected.filter((text) => text !== null).length, 'templates that render').toBeGreaterThan(sources.length / 3);
}

const isMissing = !process.env.CI && spawnSync('/usr/bin/python3', ['-c', 'import jinja2']).status !== 0;
if (isMissing) console.warn('Skipping the comparison with Jinja: install python3-jinja2 to run it.');

describe.skipIf(isMissing)('agrees with Jinja', { timeout: 60_000 * SCALE }, () => {
  test.each(['int', 'float', 'text', 'formatted', 'bool', 'list', 'bare'])('on expressions: %s', (rule) => {
    expectAgreement(generate(`{{ @${rule} }}`, 300 * SCALE, SEED));
  });

  test('on statements and scopes', () => {
    expectAgreement(
      generate(
        `${PRELUDE}@body@statement@statement{{ n }}{{ s }}{{ v }}{% include 'part' without context %}`,
        150 * SCALE,
        SEED,
      ),
    );
  });

  test('on undefined values that are allowed', () => {
    expectAgreement(
      generate('{{ @any }}', 300 * SCALE, SEED).map((source) => source.replace(/\b(none|n|s)\b(?!')/g, 'nope')),
      { allowUndefined: true },
    );
  });

  test.each([
    {},
    { trim_blocks: true },
    { lstrip_blocks: true, keep_trailing_newline: true },
    { trim_blocks: true, lstrip_blocks: true, newline_sequence: '\r\n' },
    { line_statement_prefix: '%%', line_comment_prefix: '##' },
  ])('on white space with %j', (syntax) => {
    expectAgreement(generate('@spaced', 150 * SCALE, SEED), { syntax });
  });
});
