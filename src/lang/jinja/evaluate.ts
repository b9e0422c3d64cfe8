// Works out the value of an expression.
import { compare } from '../compare.ts';
import { asDict, asFloat, NO_KEYWORDS, refuse, typeError } from '../python/arguments.ts';
import { attributeOrItem, itemOrAttribute } from '../python/attributes.ts';
import { extend } from '../python/containers.ts';
import { checkTextLength } from '../python/limits.ts';
import { type Arithmetic, calculate, contains, hashable, negate } from '../python/operators.ts';
import { slice } from '../python/sequences.ts';
import { repr, str } from '../repr.ts';
import type { Location } from '../source.ts';
import { didYouMean } from '../suggest.ts';
import {
  andThen,
  Dict,
  equals,
  isTruthy,
  type MaybePromise,
  PyError,
  PyObject,
  Tuple,
  tuple,
  typeName,
  type Value,
} from '../values.ts';
import { escapeHtml, Markup, plain, Undefined } from './objects.ts';
import { firstResult, mapInTurn } from './pending.ts';
import type { Environment, Filter, Scope } from './scope.ts';
import type { Argument, Call, Comparison, Expression, FilterUse } from './syntax.ts';

type Node<Type extends Expression['type']> = Expression & { readonly type: Type };

/** A function that is told where it is called from. */
export abstract class ScopedFunction extends PyObject {
  readonly typeName = 'function';
  abstract callIn(scope: Scope, args: Value[], kwargs: Dict): MaybePromise<Value>;
}

/** The filters and tests that tell Markup from plain text. */
const SEES_MARKUP = new Set(['e', 'escape', 'escaped', 'safe', 'default', 'd', 'join', 'string']);
/** The filters whose result is Markup if their input was. */
const KEEPS_MARKUP = new Set(['capitalize', 'center', 'indent', 'lower', 'trim', 'upper']);

export function evaluate(node: Expression, scope: Scope): MaybePromise<Value> {
  switch (node.type) {
    case 'literal':
      return node.value;
    case 'name': {
      const value = scope.lookUp(node.name);
      return value === undefined ? scope.run.missing(() => undefinedVariable(node.name, scope)) : value;
    }
    case 'attribute':
      return using(node.owner, scope, node, (owner) => member(node, scope, owner, attributeOrItem(owner, node.name)));
    case 'item':
      return usingAll([node.owner, node.key], scope, node, ([owner = null, key = null]) =>
        member(node, scope, owner, itemOrAttribute(owner, plain(key))),
      );
    case 'slice':
      return usingAll(node.items, scope, node, ([owner = null, start = null, stop = null, step = null]) =>
        slice(plain(owner), start, stop, step),
      );
    case 'list':
    case 'tuple':
    case 'dict':
      return usingAll(node.items, scope, node, (items) =>
        collect(node.type, scope.autoescape ? items : items.map(plain)),
      );
    case 'concat':
      return usingAll(node.items, scope, node, (items) => concatenate(items, scope.autoescape));
    case 'not':
      return using(node.operand, scope, node, (operand) => !isTruthy(operand));
    case 'negative':
      return using(node.operand, scope, node, negate);
    case 'positive':
      return using(node.operand, scope, node, (operand) =>
        typeof operand === 'boolean' ? asFloat(operand) : negate(negate(operand)),
      );
    case 'and':
    case 'or':
      return using(node.left, scope, node, (left) =>
        isTruthy(left) === (node.type === 'or') ? left : evaluate(node.right, scope),
      );
    case 'arithmetic':
      return usingAll([node.left, node.right], scope, node, ([left = null, right = null]) =>
        arithmetic(node.operator, left, right),
      );
    case 'compare':
      return andThen(evaluate(node.left, scope), (first) => compareChain(node, scope, first));
    case 'conditional':
      return using(node.test, scope, node, (test) => {
        const chosen = isTruthy(test) ? node.yes : node.no;
        return chosen
          ? evaluate(chosen, scope)
          : new Undefined(() => "an 'if' expression is false and has no 'else'", false);
      });
    case 'filter':
    case 'test':
      return andThen(evaluate(node.input, scope), (input) => applyFilter(node, input, scope));
    case 'call':
      return evaluateCall(node, scope);
  }
}

/** Evaluates, then makes `at` the place of any error in what follows. */
export function using<T>(
  node: Expression,
  scope: Scope,
  at: Location,
  use: (value: Value) => MaybePromise<T>,
): MaybePromise<T> {
  const value = evaluate(node, scope);
  if (value instanceof Promise) return value.then((ready) => ((scope.run.at = at), use(ready)));
  scope.run.at = at;
  return use(value);
}

export function usingAll<T>(
  nodes: readonly Expression[],
  scope: Scope,
  at: Location,
  use: (values: Value[]) => MaybePromise<T>,
): MaybePromise<T> {
  const values = mapInTurn(nodes, (node) => evaluate(node, scope));
  return andThen(values, (ready) => ((scope.run.at = at), use(ready)));
}

function undefinedVariable(name: string, scope: Scope): string {
  const known = [...scope.snapshot().keys(), ...scope.run.environment.variables.keys()];
  return `'${name}' is undefined.${name.length > 3 ? didYouMean(name, known) : ''}`;
}

function member(
  node: Node<'attribute' | 'item'>,
  scope: Scope,
  owner: Value,
  found: MaybePromise<Value | undefined>,
): MaybePromise<Value> {
  return andThen(found, (value) => {
    if (value !== undefined) return value;
    return scope.run.missing(
      () => `'${describe(node)}' is undefined: this ${typeName(owner)} has no such key or attribute`,
    );
  });
}

/** Roughly as it was written. A computed key appears as its expression, since its value may be a secret. */
export function describe(node: Expression): string {
  if (node.type === 'name') return node.name;
  if (node.type === 'literal') return repr(node.value).replaceAll("'", '"');
  if (node.type === 'attribute') return `${describe(node.owner)}.${node.name}`;
  if (node.type === 'item') return `${describe(node.owner)}[${describe(node.key)}]`;
  return node.type === 'call' ? `${describe(node.callee)}(...)` : '(...)';
}

function collect(type: 'list' | 'tuple' | 'dict', items: Value[]): Value {
  if (type !== 'dict') return type === 'list' ? items : tuple(items);
  const result = new Dict();
  for (let index = 0; index < items.length; index += 2) result.set(hashable(plain(items[index]!)), items[index + 1]!);
  return result;
}

function concatenate(items: Value[], autoescape: boolean): Value {
  const isMarkup = autoescape && items.some((item) => item instanceof Markup);
  let text = '';
  for (const item of items) checkTextLength((text += isMarkup ? escapeHtml(item) : str(item)).length);
  return isMarkup ? new Markup(text) : text;
}

function arithmetic(operator: Arithmetic, left: Value, right: Value): Value {
  if (!(left instanceof Markup || (right instanceof Markup && operator !== '%')))
    return calculate(operator, left, right);
  const escaped = (value: Value) => (typeof plain(value) === 'string' ? escapeHtml(value) : value);
  return new Markup(
    str(calculate(operator, escaped(left), right instanceof Tuple ? tuple(right.map(escaped)) : escaped(right))),
  );
}

function compareChain(node: Node<'compare'>, scope: Scope, first: Value): MaybePromise<boolean> {
  let left = first;
  const broken = firstResult(node.chain, (link) =>
    using(link.right, scope, node, (right) => {
      const holds = comparison(link.operator, plain(left), plain(right));
      left = right;
      return andThen(holds, (isTrue) => (isTrue ? undefined : true));
    }),
  );
  return andThen(broken, (isBroken) => !isBroken);
}

export function comparison(operator: Comparison, left: Value, right: Value): MaybePromise<boolean> {
  if (operator === '==' || operator === '!=') return equals(hashable(left), right) === (operator === '==');
  if (operator === 'in' || operator === 'not in')
    return andThen(contains(right, left), (isIn) => isIn === (operator === 'in'));
  const order = compare(left, right, operator);
  if (order === 0) return operator.length === 2;
  return operator.startsWith('<') ? order < 0 : order > 0;
}

/** Evaluates the arguments of a call, and appends the positional ones to `positional`. */
function withArguments<T>(
  node: Location & { readonly args: readonly Argument[] },
  scope: Scope,
  positional: Value[],
  use: (kwargs: Dict) => MaybePromise<T>,
): MaybePromise<T> {
  const values = mapInTurn(node.args, (argument) => evaluate(argument.value, scope));
  return andThen(values, (ready) => {
    scope.run.at = node;
    let kwargs = NO_KEYWORDS;
    const name = (key: Value, value: Value) => {
      if (kwargs === NO_KEYWORDS) kwargs = new Dict();
      if (typeof key !== 'string') throw typeError('the names of arguments must be text');
      if (kwargs.has(key)) throw typeError(`the argument '${key}' is given twice`);
      kwargs.set(key, value);
    };
    node.args.forEach(({ label }, index) => {
      const value = scope.autoescape ? ready[index]! : plain(ready[index]!);
      if (label === '') positional.push(value);
      else if (label === '*') extend(positional, value);
      else if (label !== '**') name(label, value);
      else for (const [key, item] of asDict(value)) name(key, item);
    });
    return use(kwargs);
  });
}

export function findFilter(environment: Environment, type: FilterUse['type'], name: string): Filter {
  const known = type === 'filter' ? environment.filters : environment.tests;
  const filter = known.get(name);
  if (!filter) throw new PyError('NameError', `there is no ${type} '${name}'.${didYouMean(name, known.keys())}`);
  return filter;
}

export function callFilter(
  scope: Scope,
  type: FilterUse['type'],
  name: string,
  args: Value[],
  kwargs: Dict,
): MaybePromise<Value> {
  const filter = findFilter(scope.run.environment, type, name);
  if (SEES_MARKUP.has(name) || !args.some((each) => each instanceof Markup)) return filter(scope, args, kwargs);
  const staysMarkup = type === 'filter' && args[0] instanceof Markup && KEEPS_MARKUP.has(name);
  return andThen(filter(scope, args.map(plain), kwargs), (result) => (staysMarkup ? new Markup(str(result)) : result));
}

export function applyFilter(use: FilterUse, input: Value, scope: Scope): MaybePromise<Value> {
  const args = [input];
  return withArguments(use, scope, args, (kwargs) => callFilter(scope, use.type, use.name, args, kwargs));
}

export function evaluateCall(node: Call, scope: Scope, caller?: Value): MaybePromise<Value> {
  return andThen(evaluate(node.callee, scope), (callee) => {
    const args: Value[] = [];
    return withArguments(node, scope, args, (named) => {
      const kwargs = caller === undefined ? named : new Dict(named).set('caller', caller);
      if (callee instanceof ScopedFunction) return callee.callIn(scope, args, kwargs);
      return callee instanceof PyObject && callee.call
        ? callee.call(args, kwargs)
        : refuse(`${typeName(callee)} cannot be called`);
    });
  });
}
