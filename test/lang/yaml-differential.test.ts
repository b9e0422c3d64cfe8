import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { repr } from '../../src/lang/repr.ts';
import { plainSource, SourceError } from '../../src/lang/source.ts';
import { Dict, float, int } from '../../src/lang/values.ts';
import { dumpYaml } from '../../src/lang/yaml/dump.ts';
import { loadYaml } from '../../src/lang/yaml/load.ts';

const PYTHON = '/usr/bin/python3';
const SAMPLING = { seed: Number(process.env.YAML_SEED ?? 1), numRuns: Number(process.env.YAML_RUNS ?? 3000) };
const isSkipped = !process.env.CI && spawnSync(PYTHON, ['-c', 'import yaml']).status !== 0;
if (isSkipped) console.warn('python3-yaml is not installed, so YAML is not compared with it');

function askPython(jobs) {
  const script = fileURLToPath(new URL('yaml-oracle.py', import.meta.url));
  return JSON.parse(
    execFileSync(PYTHON, [script], { input: JSON.stringify(jobs), encoding: 'utf8', maxBuffer: 1 << 28 }),
  );
}

function read(text) {
  try {
    return repr(loadYaml(plainSource(text, 'f')));
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return { error: error.message };
  }
}

/** What libyaml or Salt refuses although its meaning is clear; docs/states.md lists these. */
const ACCEPTED_HERE =
  /found unexpected ':'|constructor for the tag 'tag:yaml.org,2002:(merge|value)'|invalid literal for int\(\) with base (2|16)/;
/** An end marker with no document before it, and a `?` with no key after it. */
const HARMLESS = /^(\s|#.*)*\.\.\.|\?\s*[\],:]/;

function expectSameReading(texts) {
  const answers = askPython(texts);
  const differences = texts.flatMap((text, index) => {
    const [theirs, ours] = [answers[index], read(text)];
    if (theirs === ours || (theirs.error && ours.error)) return [];
    const isAboutTab = text.includes('\t') && /found a tab|cannot start any token/.test(theirs.error);
    const isLenient = theirs.error && (ACCEPTED_HERE.test(theirs.error) || isAboutTab || HARMLESS.test(text));
    return isLenient || ours.error?.includes('inside its own anchor') ? [] : [{ text, theirs, ours }];
  });
  expect(differences.sort((a, b) => a.text.length - b.text.length).slice(0, 12)).toEqual([]);
  expect(answers.filter((answer) => !answer.error).length).toBeGreaterThan(texts.length / 10);
}

const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((each) => each.join(''));
const numberLike = joined([...'0011579_.:-+eExb', '0x', '0b', '.inf', '.nan', '60', 'e+3', '2024-01-02'], 6);
const PUNCTUATION = [...`-?:,[]{}#&*!|>'"%@\`\\`];
const text = fc.oneof(
  joined([...'abcxyz', ' ', ' ', 'word ', 'a rather longer run of words '], 14),
  joined([...PUNCTUATION, ...'ab   \n\n\té😀\xa0\x85\x00\x1b', 'some more words ', '---', '...'], 16),
  numberLike,
  fc.constantFrom('', 'yes', 'No', 'null', '~', 'y', '<<', '=', 'k'.repeat(130)),
);
const scalar = fc.oneof(
  { arbitrary: text, weight: 6 },
  fc.constantFrom(null, true, false),
  fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map(int),
  fc.double().map(float),
  fc.uint8Array({ maxLength: 90 }),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie('value'), { maxLength: 5 }),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 4 }).map((entries) => new Dict(entries)),
  ),
}));
const options = fc.record({
  flowStyle: fc.constantFrom(null, null, true, false, false),
  indent: fc.constantFrom(2, 2, 4, 3),
  width: fc.constantFrom(80, 80, 20, -1),
  sortKeys: fc.boolean(),
  allowUnicode: fc.boolean(),
  scalarStyle: fc.constantFrom('', '', '', '', '"', "'", '|', '>'),
  explicitStart: fc.constantFrom(false, false, true),
  explicitEnd: fc.constantFrom(false, false, true),
});

describe.skipIf(isSkipped)('against libyaml', () => {
  it('reads scalars that look like numbers', () => {
    expectSameReading(fc.sample(numberLike, SAMPLING).map((each) => `- ${each}`));
  });

  it('reads any run of tokens', () => {
    const tokens = [
      ...[
        'a',
        'b',
        'c d',
        '1',
        'k: ',
        'l: ',
        'm:',
        'n:\n  ',
        '- ',
        '- ',
        '? ',
        ': ',
        '\n',
        '\n',
        '\n ',
        '\n  ',
        '\n    ',
        ' ',
        ' # c',
      ],
      ...[
        '[',
        ']',
        '{',
        '}',
        ', ',
        '"',
        "'",
        '"q"',
        '|\n',
        '>\n',
        '|+\n',
        '>-\n',
        '|2\n',
        '&x ',
        '*x',
        '!!str ',
        '---',
        '...',
        '\t',
        '\\',
        ':',
        '-',
        '#',
      ],
    ];
    expectSameReading(fc.sample(joined(tokens, 9), { ...SAMPLING, numRuns: SAMPLING.numRuns * 5 }));
  });

  it('reads whole documents, also after a slip of the hand', () => {
    const slip = fc.tuple(
      fc.nat(),
      fc.nat(2),
      fc.constantFrom('', '', ' ', '\n', '\n ', '&x ', '*x', '\t', ...PUNCTUATION),
    );
    const samples = fc.sample(fc.tuple(value, options, fc.array(slip, { maxLength: 2 })), SAMPLING);
    const apply = (document, [position, removed, added]) => {
      const characters = [...document];
      return characters.toSpliced(position % (characters.length || 1), removed, added).join('');
    };
    expectSameReading(
      samples
        .map(([each, how, slips]) => slips.reduce(apply, dumpYaml(each, how)))
        .filter((each) => !each.includes('!!')),
    );
  });

  it('writes the same bytes', () => {
    // Under `>` libyaml also folds lines that start with a space, which changes their text.
    const isFoldedWrongly = ([each, how]) => how.scalarStyle === '>' && /['"] |\\n /.test(repr(each));
    const samples = fc
      .sample(fc.tuple(value, options, fc.boolean()), SAMPLING)
      .filter((each) => !isFoldedWrongly(each));
    const answers = askPython(
      samples.map(([each, how, isRepeated]) => [
        isRepeated ? `(lambda x: [x, {'again': x}])(${repr(each)})` : repr(each),
        {
          default_flow_style: how.flowStyle,
          indent: how.indent,
          width: how.width,
          sort_keys: how.sortKeys,
          allow_unicode: how.allowUnicode,
          default_style: how.scalarStyle || null,
          explicit_start: how.explicitStart,
          explicit_end: how.explicitEnd,
        },
      ]),
    );
    const differences = samples
      .map(([each, how, isRepeated], index) => ({
        how: JSON.stringify(how),
        theirs: answers[index],
        ours: dumpYaml(isRepeated ? [each, new Dict([['again', each]])] : each, how),
      }))
      .filter(({ theirs, ours }) => theirs !== ours);
    expect(differences.sort((a, b) => a.theirs.length - b.theirs.length).slice(0, 12)).toEqual([]);
  });
});

it('reads back what it writes', () => {
  const property = fc.property(value, options, (each, how) => {
    expect(read(dumpYaml(each, { ...how, sortKeys: false, scalarStyle: '' }))).toBe(repr(each));
  });
  fc.assert(property, { ...SAMPLING, numRuns: 1000 });
});
