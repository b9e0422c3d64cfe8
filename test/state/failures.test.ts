import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Registry } from '../../src/contract/registry.ts';
import { builtInModules } from '../../src/modules/index.ts';
import { groupByCause, rootCauses } from '../../src/output/root-causes.ts';
import { detailedStatus } from '../../src/system/failure-choice.ts';
import { scratch, testContext, toValue } from '../helpers/context.ts';
import { applySls, call } from './helpers.ts';

async function attemptsWith(choice, ending) {
  const log = join(scratch(), 'log');
  await applySls(`
    flaky:
      cmd.run:
        - name: printf x >>${log}; ${ending}
        - timeout: ${ending.startsWith('sleep') ? 1 : 60}
        - retry: {attempts: 3, interval: 0, ${choice}}`);
  return readFileSync(log, 'utf8').length;
}

it.each([
  ['', 'exit 1', 3],
  ['codes: [cmd.exit_status]', 'exit 1', 3],
  ['codes: cmd.*', 'exit 1', 3],
  ['codes: [pkg.locked]', 'exit 1', 1],
  ['retryable: True', 'exit 1', 1],
  ['retryable: True', 'sleep 9', 3],
  ['retryable: True, codes: [cmd.exit_status]', 'exit 1', 3],
  ['retryable: False', 'exit 1', 3],
  ['codes: [cmd.exit_status]', 'exit 0', 1],
])('retry {%s} runs "%s" %i times', async (choice, ending, count) => {
  expect(await attemptsWith(choice, ending)).toBe(count);
});

it('triggers onfail only for the codes that are named', async () => {
  const { results } = await applySls(`
    exits: {cmd.run: [name: exit 3, onfail_in: [test: inverse]]}
    fails: test.fail_without_changes
    named: {test.succeed_with_changes: [onfail: [exits], onfail_codes: [disk.full, cmd.exit_status]]}
    other: {test.succeed_with_changes: [onfail: [exits], onfail_codes: [disk.full]]}
    inverse: {test.succeed_with_changes: [onfail_codes: cmd.*]}
    any: {test.succeed_with_changes: [onfail_any: [exits, fails], onfail_codes: [cmd.*]]}
    all: {test.succeed_with_changes: [onfail_all: [exits, fails], onfail_codes: [cmd.*]]}`);
  const ran = Object.keys(results).filter((id) => results[id].result && results[id].__state_ran__ !== false);
  expect(ran).toEqual(['named', 'inverse', 'any']);
});

it.each([
  ['cmd.exit_status', []],
  ['disk.full', ['cmd.exit_status']],
])('lets a handler for %s excuse only that cause', async (code, left) => {
  const { failures } = await applySls(`
    exits: {cmd.run: [name: exit 3]}
    handler: {test.nop: [onfail: [exits], onfail_codes: [${code}], onfail_stop: False]}`);
  expect(failures.map((each) => each.code)).toEqual(left);
});

it.each(['onfail_codes: [pkg.lockd]', 'retry: {codes: [pkg.lockd]}'])(
  'refuses %s by name and line',
  async (argument) => {
    const { returned } = await applySls(`a:\n  test.nop:\n    - ${argument}`);
    expect(returned).toEqual([expect.stringMatching(/^s.sls:3: .*'pkg.lockd'.* Did you mean 'pkg.locked'\?$/)]);
  },
);

it.each([
  ['a: {{ 1 / 0 }}', 'render.jinja'],
  ['a: [1', 'render.yaml'],
  ['#!json\n{"a": ', 'render.json'],
  ['include: [nowhere]', 'state.compile'],
  ['a: {test.nop: [prereq: [b]]}\nb: {file.managed: [name: relative]}', 'argument.invalid'],
])('gives the run of %j the cause %s', async (text, code) => {
  expect((await applySls(text)).failures).toMatchObject([{ code }]);
});

it.each(['usr.present', 'user.presnt'])('names the state nearest to %s', async (name) => {
  const { results } = await applySls(`a: ${name}`);
  expect(results.a.comment).toMatch(/Did you mean 'user.present'\?$/);
});

it('calls an error that no module expects internal, and runs the other states', async () => {
  const broken = { name: 'broken.state', params: {}, plan: () => null.length };
  const { context } = testContext({ files: { 'salt/s.sls': 'a: broken.state\nb: test.nop' } });
  const registry = new Registry({ ...builtInModules, broken: async () => ({ states: [broken] }) });
  const results = Object.values(await call({ ...context, registry }, 'state.apply', ['s']));
  expect(results).toMatchObject([{ failure: { code: 'internal' } }, { result: true }]);
});

it('groups minions by root cause, without what follows from one', async () => {
  const { returned, failures } = await applySls(`
    first: {cmd.run: [names: [exit 3, exit 4]]}
    second: {test.nop: [require: [first]]}`);
  const causes = rootCauses(toValue(returned), failures[0]);
  const minions = [
    { minion: 'away', causes: rootCauses('It never started.', { code: 'job.expired' }) },
    { minion: 'b', causes },
    { minion: 'a', causes },
  ];
  expect(groupByCause(minions)).toEqual([
    ['cmd.exit_status in first', ['a', 'b']],
    ['job.expired', ['away']],
  ]);
});

it('has one exit status for a class, another for a mixture, and one for codes of later releases', () => {
  const lists = [[], ['pkg.repo_unreachable', 'source.unreachable'], ['pkg.dependency', 'pkg.locked'], ['new.code']];
  expect(lists.map(detailedStatus)).toEqual([0, 14, 30, 29]);
});
