import { expect, it } from 'vitest';
import { testContext } from '../helpers/context.ts';
import { applySls, call } from './helpers.ts';

it.each([
  ['a:\n  test.nop:\n', "s.sls:3: 'test.nop:' of the ID 'a' has no arguments"],
  ['a:\n  test.nop:\n    name: x', 's.sls:3: the arguments'],
  ['a:\n  test.nop:\n    - password hunter2', "s.sls:4: 'password' in the ID 'a' is read as a second function"],
  ['a:\n  test:\n    - name: x', "s.sls:3: 'test' in the ID 'a' has no function"],
  ['80: test.nop', 's.sls:2: the ID 80'],
  ['include:\n  - lip', "s.sls:3: No SLS matches 'lip' in the environment 'base'. Did you mean 'lib'?"],
  ['include: [..up]', 's.sls:2: the include'],
  [
    'include: [lib]\nshared: test.nop',
    "lib.sls:1: conflicting ID 'shared': the SLS 'base:s' declares it too at s.sls:3",
  ],
  [
    'extend:\n  fist:\n    test.nop: []',
    "s.sls:3: cannot extend 'fist'. No state has that ID or name; is an include missing? Did you mean 'first'?",
  ],
  ['exclude: lib', "s.sls:2: 'exclude' must be"],
  ['a:\n  test.nop:\n    - require:\n      - test.nop: first', "s.sls:5: 'require' of the ID 'a' names the function"],
  [
    'a:\n  test.nop:\n    - watch_in:\n      - cmd: first',
    "s.sls:5: 'watch_in' of the ID 'a' names 'cmd: first'. That ID has only 'test'.",
  ],
  ['a:\n  test.nop:\n    - onfail: first', "s.sls:4: 'onfail' of the ID 'a' must be a list"],
  [
    'a:\n  test.nop: [require: [b]]\nb:\n  test.nop: [watch: [a]]',
    "s.sls:3: recursive requisite: each of these waits for the next: 'test: a' (s.sls:3), 'test: b' (s.sls:5)",
  ],
  ['{% for n in range(9) %}\nn{{ n }}: test.nop\n{% endfor %}\na: b: c', 's.sls:5: '],
])('refuses %j with one error, and runs nothing', async (text, message) => {
  const { returned, failures } = await applySls(`first: test.nop\n${text}`, {
    files: { 'salt/lib.sls': 'shared: test.nop' },
  });
  expect(returned).toEqual([expect.stringContaining(message)]);
  expect(returned[0]).not.toContain('hunter2');
  expect(failures).toMatchObject([{ retcode: 1, code: text.endsWith('a: b: c') ? 'render.yaml' : 'state.compile' }]);
});

it.each([
  ['#!mako\n', "s.sls:1: the renderer 'mako' is not supported"],
  ['#!yaml|jinja\na: test.nop', "s.sls:1: 'jinja' needs text"],
  [Buffer.from('a: test.nop\n\xe9: test.nop', 'latin1'), 's.sls:2: the file is not UTF-8'],
])('refuses a file that cannot be rendered (%#)', async (text, message) => {
  expect((await applySls(text)).returned).toEqual([expect.stringContaining(message)]);
});

it.each([
  ["base:\n  '*': s", "top.sls:2: the target '*' must have a list"],
  ["base:\n  '*': [s]\n  'a and': [s]", "top.sls:3: The target 'a and' is not valid"],
  [
    "base:\n  '*':\n    - match: gran\n    - s",
    "top.sls:2: Targets of type 'gran' are not supported. Did you mean 'grain'?",
  ],
  ["base:\n  '*':\n    - s\n    - nope", "top.sls:4: No SLS matches 'nope'"],
  ["base:\n  '*': [s\n", 'top.sls:2: the bracket'],
])('refuses the top file %j', async (top, message) => {
  const { context, failures } = testContext({ files: { 'salt/top.sls': top, 'salt/s.sls': 'a: test.nop' } });
  expect(await call(context, 'state.apply')).toEqual([expect.stringContaining(message)]);
  expect(failures).toMatchObject([{ retcode: 1 }]);
});

it('warns of each thing that it ignores, at its line', async () => {
  const { results } = await applySls(
    'a:\n  test.nop:\n    - coment: x\n    - requires: [b]\n    - order: 1\n    - order: 2\n    - use: [nope]\n    - retry: {atempts: 1}',
    { kwargs: { tset: true } },
  );
  expect(results.a.warnings.toSorted()).toEqual([
    "s.sls:3: test.nop has no argument 'coment', so it is ignored. Did you mean 'comment'?",
    "s.sls:4: test.nop has no argument 'requires', so it is ignored. Did you mean 'require'?",
    "s.sls:6: 'order' is given twice, and only this one counts",
    "s.sls:7: 'use' of the ID 'a' names 'id: nope', which matches no state and is ignored",
    "s.sls:8: 'retry' has no option 'atempts'. Did you mean 'attempts'?",
    "test has no argument 'tset', so it is ignored. Did you mean 'test'?",
  ]);
});

it('runs a state whose requisite stands beside it, with a warning', async () => {
  const { results } = await applySls('a:\n  test.nop: []\n  require: [test: b]\nb: test.fail_without_changes');
  expect(results.a).toMatchObject({
    result: true,
    warnings: [expect.stringMatching(/^s.sls:3: 'require' is ignored/)],
  });
});

it('runs what state.show_sls gave', async () => {
  const { context, returned } = await applySls(
    'b:\n  test.nop: [require: [a]]\na: test.nop\nextend:\n  a:\n    test: [name: z]',
  );
  const again = await call(context, 'state.high', [await call(context, 'state.show_sls', ['s'])]);
  expect(Object.keys(again)).toEqual(Object.keys(returned));
  expect(Object.keys(again)).toEqual(['test_|-a_|-z_|-nop', 'test_|-b_|-b_|-nop']);
});
