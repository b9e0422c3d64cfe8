// The tests that follow `is`.
import { asText, method, table, takes } from '../python/arguments.ts';
import { calculate, isNumeric } from '../python/operators.ts';
import { isIterable, iterate, Range } from '../python/sequences.ts';
import { isLower, isUpper } from '../python/text.ts';
import { str } from '../repr.ts';
import { Dict, equals, isFloat, isInt, isTruthy, PyObject, Tuple, type Value } from '../values.ts';
import { comparison, ScopedFunction } from './evaluate.ts';
import { isList } from './filters/data.ts';
import { regexOf } from './filters/strings.ts';
import { Markup, Undefined } from './objects.ts';
import type { Scope } from './scope.ts';
import type { Comparison } from './syntax.ts';

const is = (holds: (value: Value) => boolean) => takes('value', holds);
const leaves = (value: Value, divisor: Value, rest: number) => equals(calculate('%', value, divisor), rest);

function isSequence(value: Value): boolean {
  if (value instanceof Undefined) return !value.isStrict;
  return value instanceof PyObject ? value instanceof Range : isIterable(value);
}

function isSame(value: Value, other: Value): boolean {
  return value === other || (value instanceof Tuple && other instanceof Tuple && value.length + other.length === 0);
}

export const TESTS = table<Scope>({
  boolean: is((value) => typeof value === 'boolean'),
  callable: is((value) => value instanceof ScopedFunction || (value instanceof PyObject && value.call !== undefined)),
  defined: is((value) => !(value instanceof Undefined)),
  divisibleby: takes('value num', (value, divisor) => leaves(value, divisor, 0)),
  escaped: is((value) => value instanceof Markup),
  even: is((value) => leaves(value, 2, 0)),
  false: is((value) => value === false),
  filter: method('value', ({ run }, name) => run.environment.filters.has(str(name))),
  float: is(isFloat),
  in: takes('value seq', (value, items) => comparison('in', value, items)),
  integer: is(isInt),
  // Asking a strictly undefined value for its items is an error.
  iterable: is((value) => isIterable(value) && (!(value instanceof Undefined) || !isTruthy([...iterate(value)]))),
  list: is(isList),
  lower: is((value) => isLower(str(value))),
  mapping: is((value) => value instanceof Dict),
  match: takes(
    'txt rgx ignorecase? multiline?',
    (text, pattern, ...flags) => regexOf(pattern, ...flags).match(asText(text)) !== undefined,
  ),
  none: is((value) => value === null),
  number: is(isNumeric),
  odd: is((value) => leaves(value, 2, 1)),
  sameas: takes('value other', isSame),
  sequence: is(isSequence),
  string: is((value) => typeof value === 'string'),
  test: method('value', ({ run }, name) => run.environment.tests.has(str(name))),
  true: is((value) => value === true),
  undefined: is((value) => value instanceof Undefined),
  upper: is((value) => isUpper(str(value))),
});

const COMPARISON_NAMES: readonly (readonly [Comparison, ...string[]])[] = [
  ['==', 'eq', 'equalto'],
  ['!=', 'ne'],
  ['<', 'lt', 'lessthan'],
  ['<=', 'le'],
  ['>', 'gt', 'greaterthan'],
  ['>=', 'ge'],
];
for (const names of COMPARISON_NAMES) {
  const test = takes('value other', (value, other) => comparison(names[0], value, other));
  for (const name of names) TESTS.set(name, test);
}
