// Compares Brine's versions of Python's `re`, `fnmatch`, `shlex` and `difflib` with the real ones, on seeded inputs.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitLines, unifiedDiff } from '../../src/lang/difflib.ts';
import { fnmatch } from '../../src/lang/fnmatch.ts';
import { compileRegex, escapeRegex } from '../../src/lang/regex.ts';
import { shellQuote, splitWords } from '../../src/lang/shlex.ts';
import { PyError } from '../../src/lang/values.ts';
import { askPython } from '../helpers/python.ts';

const seed = Number(process.env.PYTHON_SEED ?? 1);

function textOf(pieces, maxLength = 10) {
  return fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));
}

function expectAgreement(source, arbitraries, answer, numRuns = 1500) {
  const inputs = fc.sample(fc.tuple(...arbitraries), { seed, numRuns });
  const expected = askPython(source, inputs);
  const attempt = (input) => {
    try {
      return answer(...input);
    } catch (error) {
      if (error instanceof PyError) return 'error';
      throw error;
    }
  };
  const differences = inputs
    .map((input, index) => ({ input, python: expected[index], brine: attempt(input) }))
    .filter(({ python, brine }) => JSON.stringify(python) !== JSON.stringify(brine));
  expect(differences.slice(0, 5)).toEqual([]);
  // Inputs that nearly all gave one answer would show nothing.
  expect(new Set(expected.map((each) => JSON.stringify(each))).size).toBeGreaterThan(1);
  expect(expected.filter((each) => each === 'error').length).toBeLessThan(numRuns * 0.8);
}

const subject = textOf([...'aabbAB1 _-.é٣😀\n\r']);
const atom = fc.constantFrom(
  ...String.raw`a b A é 😀 . \d \w \W \s \S \n \. \- [ab] [^a] [a-z] []a] [\w-] [^\d\s] \x61 { }`.split(' '),
);
const repeat = fc.constantFrom('', '', '*', '+', '?', '*?', '+?', '??', '{2}', '{,2}', '{1,}');
const run = fc.array(fc.tuple(atom, repeat), { minLength: 1, maxLength: 2 }).map((items) => items.flat().join(''));
const term = fc.oneof(
  run,
  fc.constantFrom('^', '$', '\\b', '\\A', '\\Z', '|'),
  fc
    .tuple(fc.constantFrom('(', '(?:', '(?=', '(?!'), run, run)
    .map(([open, left, right]) => `${open}${left}|${right})`),
  fc.tuple(atom, repeat).map(([body, count]) => `(${body})${count}`),
  fc.tuple(fc.constantFrom('(?<=', '(?<!', '(?s:'), atom).map(([open, body]) => `${open}${body})`),
);
const pattern = fc
  .tuple(
    fc.constantFrom('', '', '(?i)', '(?m)', '(?s)', '(?a)', '(?x)'),
    fc.array(term, { minLength: 1, maxLength: 3 }),
  )
  .map(([flags, terms]) => flags + terms.join(''));

test('regular expressions find, split and replace as in Python', () => {
  expectAgreement(
    `import re
def answer(pattern, text):
    regex = re.compile(pattern)
    return [regex.findall(text), regex.split(text), regex.sub(r'<\\g<0>>', text), bool(regex.fullmatch(text))]`,
    [pattern, subject],
    (source, text) => {
      const regex = compileRegex(source);
      return [regex.findall(text), regex.split(text), regex.sub('<\\g<0>>', text), Boolean(regex.fullmatch(text))];
    },
  );
});

test('malformed regular expressions are those that Python refuses', () => {
  expectAgreement(
    'import re\ndef answer(pattern): return re.compile(pattern).groups',
    [textOf([...'aab()[]{}*?|^-,1\\', '(?P<n>', '(?:', '\\q'], 5)],
    (source) => compileRegex(source).groupCount,
  );
});

test('replacement templates expand as in Python', () => {
  expectAgreement(
    `import re\ndef answer(template): return re.sub('(?P<n>a)(b)?', template, 'ab-a')`,
    [textOf([...'x$&0', '\\1', '\\2', '\\3', '\\g<n>', '\\g<2>', '\\n', '\\\\', '\\.', '\\q', '\\0'], 4)],
    (template) => compileRegex('(?P<n>a)(b)?').sub(template, 'ab-a'),
  );
});

test('escaping is that of re.escape', () => {
  expectAgreement('import re\nanswer = re.escape', [fc.string({ unit: 'binary-ascii' })], escapeRegex, 500);
});

test('globs match as in fnmatch', () => {
  const glob = textOf([...'aab**?[]!-^\\.😀', '[a-c]', '[!a]', '[c-a]'], 5);
  expectAgreement(
    'from fnmatch import fnmatchcase as answer',
    [textOf([...'aab-![]^\\\n😀'], 3), glob],
    fnmatch,
    20_000,
  );
});

test('words split and quote as in shlex', () => {
  const text = textOf([...'aab  \t\n\'"\\#$é', "''", '""']);
  expectAgreement('from shlex import split as answer', [text], splitWords);
  expectAgreement('from shlex import quote as answer', [text], shellQuote, 500);
});

test('diffs have the hunks of difflib, also where long texts have popular lines', () => {
  const lines = Array.from({ length: 120 }, (_, index) => (index % 3 ? `line ${index}\n` : '\n'));
  const source = `import difflib
def answer(before, after): return list(difflib.unified_diff(before.splitlines(True), after.splitlines(True)))`;
  const diff = (before, after) => unifiedDiff(splitLines(before), splitLines(after));
  const short = textOf(['a\n', 'b\n', 'c\n', 'd\n', 'e'], 25);
  expectAgreement(source, [short, short], diff, 1000);
  expectAgreement(source, [textOf(lines, 400), textOf(lines, 400)], diff, 40);
});
