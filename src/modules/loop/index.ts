// The `loop` states, which wait for a function to give the right answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineState, failed, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { compare } from '../../lang/compare.ts';
import { contains } from '../../lang/python/operators.ts';
import { repr } from '../../lang/repr.ts';
import { Dict, dict, equals, isTruthy, type MaybePromise, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { timerMs } from '../../system/timers.ts';
import { renderText } from '../cp/templates.ts';

type Comparison = (actual: Value, expected: Value) => MaybePromise<boolean>;

/** Under the names of Python's `operator` module. */
const COMPARISONS = new Map<string, Comparison>([
  ['eq', equals],
  ['ne', (actual, expected) => !equals(actual, expected)],
  ['is_', (actual, expected) => actual === expected],
  ['is_not', (actual, expected) => actual !== expected],
  ['lt', (actual, expected) => compare(actual, expected) < 0],
  ['le', (actual, expected) => compare(actual, expected) <= 0],
  ['gt', (actual, expected) => compare(actual, expected) > 0],
  ['ge', (actual, expected) => compare(actual, expected) >= 0],
  ['contains', contains],
]);

const timing = { timeout: p.number.default(60), period: p.number.default(1) };
const [list, named] = [p.list.default([]), p.dict.default(new Dict(), null)];

interface Wait {
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
  readonly timeout: number;
  readonly period: number;
  readonly init_wait?: number;
}

async function planWait(
  context: StateContext,
  wait: Wait,
  isDone: (value: Value) => MaybePromise<boolean>,
): Promise<Plan> {
  const { name, timeout } = wait;
  if (!(await context.registry.findFunction(name)))
    throw new BrineError('function.not_found', `'${name}' is not available`);
  return {
    comment: `${name} would be called for up to ${timeout} seconds`,
    changes: new Dict(),
    async apply() {
      await sleep(timerMs((wait.init_wait ?? 0) * 1000));
      const deadline = performance.now() + timeout * 1000;
      for (let calls = 1; ; calls++) {
        const value = await callFunction(context, name, wait.args, wait.kwargs);
        if (await isDone(value)) return succeeded(`${name} gave the expected result at call ${calls}`);
        if (performance.now() + wait.period * 1000 >= deadline)
          return failed(
            'cmd.timeout',
            `${name} did not give the expected result in ${timeout} seconds; the last was ${repr(value)}`,
          );
        await sleep(timerMs(wait.period * 1000));
      }
    },
  };
}

export const states = [
  defineState({
    name: 'loop.until_no_eval',
    doc: 'Calls a function until its result compares with the expected one, by an operator such as eq or by another function.',
    example: 'file.file_exists:\n  loop.until_no_eval:\n    - expected: True\n    - args: [/run/app.pid]',
    params: {
      name: p.text,
      expected: p.value,
      compare_operator: p.text.default('eq'),
      ...timing,
      init_wait: p.number.default(0),
      args: list,
      kwargs: named,
    },
    async plan(context, args) {
      const operator = args.compare_operator;
      if (!COMPARISONS.has(operator) && !(await context.registry.findFunction(operator)))
        throw new BrineError(
          'unsupported',
          `'compare_operator' must be a function or one of ${[...COMPARISONS.keys()].join(', ')}`,
        );
      const fits =
        COMPARISONS.get(operator) ?? (async (...pair) => isTruthy(await callFunction(context, operator, pair)));
      return planWait(context, args, (value) => fits(value, args.expected));
    },
  }),
  defineState({
    name: 'loop.until',
    doc: 'Calls a function until a condition on its result, m_ret, holds.',
    example: 'service.status:\n  loop.until:\n    - m_args: [app]\n    - condition: m_ret == True',
    params: { name: p.text, m_args: list, m_kwargs: named, condition: p.text, ...timing },
    plan: (context, args) =>
      planWait(context, { ...args, args: args.m_args, kwargs: args.m_kwargs }, async (m_ret) => {
        const template = { engine: 'jinja', variables: [dict({ m_ret })] };
        return (
          (await renderText(context, template, `{{ 1 if (${args.condition}) else 0 }}`, 'the condition')).trim() === '1'
        );
      }),
  }),
];

export const notes = [
  'The `condition` of `loop.until` is a Jinja expression, not Python: comparisons, indexing and methods are the same, but write `m_ret | length` for `len(m_ret)`.',
];
