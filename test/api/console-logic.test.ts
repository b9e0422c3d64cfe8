// What the console computes, without a browser.
import { execFileSync } from 'node:child_process';
import { Command } from 'commander';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandLine, TARGET_KINDS, typedWords } from '../../console/lib/command-line.ts';
import { advanceBoard } from '../../console/lib/job-board.ts';
import { advanceDigest, NO_DIGEST } from '../../console/lib/job-digest.ts';
import { visible } from '../../console/lib/text.ts';
import { readDraft } from '../../console/views/run/draft.ts';
import { Digest } from '../../src/api/v1/digest.ts';
import { Excerpt } from '../../src/api/v1/excerpt.ts';
import { timedStates } from '../../src/api/v1/state-runs.ts';
import { addJobOptions, submissionOf } from '../../src/cli/job-options.ts';
import { submissionFrom } from '../../src/client/job-request.ts';
import { toValue } from '../../src/client/plain-data.ts';
import { joinArguments, splitArguments } from '../../src/lang/arguments.ts';
import { parseArguments } from '../../src/lang/command-line.ts';
import { wordsOf } from '../../src/lang/command-words.ts';
import { repr } from '../../src/lang/repr.ts';
import { splitWords } from '../../src/lang/shlex.ts';
import { Dict, dict } from '../../src/lang/values.ts';
import { encodeValue } from '../../src/link/codec.ts';
import { decodeSpec } from '../../src/link/job.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const PIECES = [
  ...'a1 ,=-\'"\\$`!*#~{}[]:;\n\t\x1b\u202e\u00e9',
  '--',
  'x=',
  '1.0',
  'True',
  'None',
  '007',
  '$&',
  '--async',
  '-b',
];
const text = (minLength = 0) =>
  fc.array(fc.constantFrom(...PIECES), { minLength, maxLength: 6 }).map((pieces) => pieces.join(''));

test('the command line, through bash and the options of brine, is the job that the form submits', () => {
  const drafts = fc.record({
    target: text(1),
    kind: fc.constantFrom(...Object.keys(TARGET_KINDS)),
    arguments: fc.array(text(), { maxLength: 4 }).map(typedWords),
    batch: fc.constantFrom('', '3', '25%'),
    ttl: fc.constantFrom(60, 61, 900, 86_400),
  });
  const requests = fc
    .sample(drafts, SEEDED)
    .flatMap((draft) => readDraft({ ...draft, function: 'test.arg' }).request ?? []);
  const lines = requests.map(commandLine);
  expect(lines.length).toBeGreaterThan(250);
  expect(lines.map(visible)).toEqual(lines);
  const script = `brine() { printf '%s\\0' "$@"; printf '\\1'; }\n${lines.join('\n')}`;
  const calls = execFileSync('bash', ['--norc', '-s'], { input: script, encoding: 'utf8' }).split('\x01');
  for (const [index, { words, target, ...request }] of requests.entries()) {
    const command = addJobOptions(new Command().exitOverride().argument('[words...]'));
    const [tgt, fun, ...rest] = command.parse(calls[index].split('\0').slice(0, -1), { from: 'user' }).args;
    const job = {
      ...request,
      ...splitArguments(parseArguments(words)),
      target: request.target_type === 'list' ? target.split(',') : target,
    };
    const essence = ({ spec, ttlMs, waitForGone, batch }) => ({
      ...decodeSpec(spec),
      user: '',
      ttlMs,
      waitForGone,
      batch,
    });
    expect(essence(submissionOf(command.opts(), new Dict(), tgt, fun, rest)), lines[index]).toEqual(
      essence(submissionFrom(job, '', '')),
    );
  }
});

test('arguments that are put back into the form are the same arguments', () => {
  const property = fc.property(fc.array(fc.oneof(text(), fc.json({ maxDepth: 2 })), { maxLength: 4 }), (typed) => {
    const arg = parseArguments(typed);
    const words = wordsOf(arg);
    fc.pre(words !== undefined);
    expect(encodeValue(parseArguments(splitWords(typedWords(words))))).toEqual(encodeValue(arg));
  });
  fc.assert(property, { ...SEEDED, maxSkipsPerRun: 0.2 });
  expect(wordsOf(joinArguments(['1', 1, 'a=b', 'None'], dict({ pillar: dict({ a: [true] }) })))).toEqual([
    '"1"',
    '1',
    '"a=b"',
    '"None"',
    'pillar={"a": [true]}',
  ]);
  expect(wordsOf([new Dict([[1, 2]])])).toBeUndefined();
});

test('an excerpt is bounded, and says whether it is whole', () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 4 }), fc.constantFrom(1, 20, 200), (data, times) => {
    const [value, excerpt] = [
      toValue([Array.from({ length: times }, () => data), 'x'.repeat(times * 20)]),
      new Excerpt(2000),
    ];
    const shown = repr(excerpt.value(value));
    expect(shown.length).toBeLessThan(5000);
    expect(shown === repr(value)).toBe(!excerpt.isCut);
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test('a run that passes midnight, and states that are malformed, still have a timeline', () => {
  const state = (place, start_time, more) => [
    `a_|-s${place}_|-n_|-f`,
    { result: true, __run_num__: place, start_time, ...more },
  ];
  const run = [
    state(0, '23:59:59.000000'),
    state(1, '00:00:01.500000', { duration: NaN }),
    state(2, [], { result: false, failure: 7 }),
  ];
  expect(timedStates(toValue(Object.fromEntries(run)))).toMatchObject([
    { startMs: 0 },
    { startMs: 2500, durationMs: 0 },
    { startMs: 2500, failure: null },
  ]);
});

test("an orchestration's steps are read as states", () => {
  const result = {
    data: { boss_master: { 'salt_|-ping_|-test.ping_|-function': { result: true } } },
    outputter: 'highstate',
    retcode: 0,
  };
  expect(timedStates(toValue(result))).toMatchObject([{ id: 'ping', result: true }]);
});

test('a late result takes the place of lost, on the board and among the causes', () => {
  const pageOf = (cursor, code, ...minions) => {
    const digest = new Digest();
    for (const minion of minions) digest.addFailure(minion, 'why', { code, hint: '', retryable: false });
    return { ...digest.sums, minions, cursor, has_more: false };
  };
  const { causes } = [pageOf(2, 'job.lost', 'a', 'b'), pageOf(3, 'disk.full', 'b')].reduce(advanceDigest, NO_DIGEST);
  expect(causes).toMatchObject([
    { code: 'job.lost', minions: ['a'] },
    { code: 'disk.full', minions: ['b'] },
  ]);
  const board = advanceBoard(undefined, { minions: { lost: ['b', 'a'], running: ['c'] }, cursor: 2 });
  expect(advanceBoard(board, { minions: { running: ['c'] }, cursor: 2 })).toBe(board);
  expect(advanceBoard(board, { minions: { failed: ['b'] }, cursor: 3 })).toMatchObject({
    ids: ['a', 'b', 'c'],
    counts: { lost: 1, failed: 1, running: 1 },
  });
});
