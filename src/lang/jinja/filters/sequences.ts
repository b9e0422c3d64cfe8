// Jinja's filters for lists and dicts.
import { compare } from '../../compare.ts';
import {
  asDict,
  asInt,
  asText,
  expected,
  method,
  settled,
  table,
  takes,
  typeError,
  valueError,
} from '../../python/arguments.ts';
import { attribute, itemOrAttribute, NamedTuple } from '../../python/attributes.ts';
import { checkItemCount } from '../../python/limits.ts';
import { calculate } from '../../python/operators.ts';
import { Random } from '../../python/random.ts';
import { iterate, Lazy, lengthOf, sorted, toList } from '../../python/sequences.ts';
import { DictView } from '../../python/sets.ts';
import { joinTexts, reverseText } from '../../python/text.ts';
import { str } from '../../repr.ts';
import { andThen, Dict, equals, isTruthy, type MaybePromise, tuple, typeName, type Value } from '../../values.ts';
import { callFilter } from '../evaluate.ts';
import { escapeHtml, Markup, plain, Undefined } from '../objects.ts';
import { mapInTurn } from '../pending.ts';
import type { Filter, Scope } from '../scope.ts';

type Key = (item: Value) => Value;

/** Reads a path such as `ssh.ports.0` from each item. */
export function getter({ run }: Scope, path: Value, fallback: Value = null): Key {
  const steps =
    typeof path === 'string'
      ? path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step))
      : path === null
        ? []
        : [path];
  return (item) =>
    steps.reduce((owner, step) => {
      const found = settled(itemOrAttribute(owner, step));
      if (found !== undefined) return found;
      return fallback ?? run.missing(() => `an item (${typeName(owner)}) lacks the attribute that a filter asks for`);
    }, item);
}

export function folding(key: Key, caseSensitive: Value): Key {
  if (isTruthy(caseSensitive)) return key;
  return (item) => {
    const value = plain(key(item));
    return typeof value === 'string' ? value.toLowerCase() : value;
  };
}

/** As in Jinja, the filters that take and give a stream read anything false, None included, as empty. */
function* streamOf(value: Value): Iterable<Value> {
  if (isTruthy(value)) yield* iterate(value);
}

function* mapped(items: Iterable<Value>, change: Key): Iterable<Value> {
  for (const item of items) yield change(item);
}

function* kept(items: Iterable<Value>, isKept: (item: Value) => boolean): Iterable<Value> {
  for (const item of items) if (isKept(item)) yield item;
}

const mapAttribute = method<Scope>(
  'value attribute default?',
  (scope, items, path, fallback) => new Lazy(mapped(streamOf(items), getter(scope, path, fallback))),
);

const map: Filter = (scope, [items = null, name, ...args], kwargs) => {
  if (name === undefined) return mapAttribute(scope, [items], kwargs);
  const apply = (item: Value) => callFilter(scope, 'filter', asText(name), [item, ...args], kwargs);
  if (!scope.run.environment.pendingFilters?.has(asText(name)))
    return new Lazy(mapped(streamOf(items), (item) => settled(apply(item))));
  return andThen(mapInTurn([...streamOf(items)], apply), (results) => new Lazy(results));
};

function selecting(wanted: boolean, byAttribute: boolean): Filter {
  return (scope, [items = null, ...rest], kwargs) => {
    if (byAttribute && rest.length === 0) throw typeError('the name of the attribute is missing');
    const key = getter(scope, byAttribute ? rest.shift()! : null);
    const [test, ...args] = rest;
    const verdict = (item: Value) =>
      test === undefined ? item : settled(callFilter(scope, 'test', asText(test), [item, ...args], kwargs));
    return new Lazy(kept(streamOf(items), (item) => isTruthy(verdict(key(item))) === wanted));
  };
}

function* batches(value: Value, size: number, filler: Value): Iterable<Value> {
  let batch: Value[] = [];
  for (const item of iterate(value)) {
    if (batch.length === size) yield batch.splice(0);
    batch.push(item);
  }
  if (batch.length === 0) return;
  checkItemCount(size);
  if (filler !== null && batch.length < size)
    batch = batch.concat(Array.from({ length: size - batch.length }, () => filler));
  yield batch;
}

function* columns(value: Value, count: number, filler: Value): Iterable<Value> {
  if (count === 0) throw valueError('the number of slices cannot be zero');
  const items = toList(value);
  const [size, longer] = [Math.floor(items.length / count), items.length % count];
  for (let column = 0; column < count; column++) {
    const taken = items.splice(0, column < longer ? size + 1 : size);
    yield filler !== null && column >= longer ? [...taken, filler] : taken;
  }
}

function groupBy(scope: Scope, value: Value, path: Value, fallback: Value = null, caseSensitive: Value = false): Value {
  const label = getter(scope, path, fallback);
  const key = folding(label, caseSensitive);
  const groups: Value[][] = [];
  for (const item of sorted(toList(value), key)) {
    const last = groups.at(-1);
    if (last && equals(key(last[0]!), key(item))) last.push(item);
    else groups.push([item]);
  }
  return groups.map((members) =>
    Object.assign(new NamedTuple(), { names: ['grouper', 'list'], 0: label(members[0]!), 1: members }),
  );
}

/** Salt's `min` and `max` replace Jinja's, and heed case. Jinja's arguments are accepted as well. */
function extreme(sign: 1 | -1): Filter {
  return method('value case_sensitive? attribute?', (scope, value, caseSensitive = true, path = null) => {
    const key = folding(getter(scope, path), caseSensitive);
    const items = toList(value);
    if (items.length === 0) throw valueError('there are no items');
    return items.reduce((best, item) => (compare(key(item), key(best)) * sign > 0 ? item : best));
  });
}

function orMissing({ run }: Scope, item: MaybePromise<Value | undefined>, reason: string): MaybePromise<Value> {
  return andThen(item, (found) => (found === undefined ? run.missing(() => reason) : found));
}

export function sum(items: Value[], start: Value = 0): Value {
  return items.reduce(
    (total, item) => calculate('+', total, item),
    typeof start === 'string' ? expected('a number or a list', start) : start,
  );
}

const length = takes('obj', lengthOf);

export const SEQUENCE_FILTERS = table<Scope>({
  attr: method('obj name', (scope, owner, name) =>
    orMissing(scope, attribute(owner, str(name)), "the filter 'attr' found no such attribute"),
  ),
  batch: takes(
    'value linecount fill_with?',
    (value, size, filler = null) => new Lazy(batches(value, asInt(size), filler)),
  ),
  count: length,
  dictsort: takes('value case_sensitive? by? reverse?', (value, caseSensitive = false, by = 'key', reverse = false) => {
    if (by !== 'key' && by !== 'value') throw valueError("'by' must be 'key' or 'value'");
    const key = folding((pair) => (pair as Value[])[by === 'key' ? 0 : 1]!, caseSensitive);
    return sorted(new DictView(asDict(value), 'items').iterate(), key, isTruthy(reverse));
  }),
  first: method('seq', (scope, value) => {
    const [first] = iterate(value);
    return orMissing(scope, first, 'an empty sequence has no first item');
  }),
  groupby: method('value attribute default? case_sensitive?', groupBy),
  items: takes(
    'value',
    (value) => new Lazy(value instanceof Undefined ? [] : Array.from(asDict(value), (pair) => tuple(pair))),
  ),
  join: method('value d? attribute?', (scope, value, separator = '', path = null) => {
    const items = toList(value).map(getter(scope, path));
    const isMarkup = scope.autoescape && [separator, ...items].some((item) => item instanceof Markup);
    return isMarkup
      ? new Markup(joinTexts(items.map(escapeHtml), escapeHtml(separator)))
      : joinTexts(items.map(str), str(separator));
  }),
  last: method('seq', (scope, value) => orMissing(scope, toList(value).at(-1), 'an empty sequence has no last item')),
  length,
  list: takes('value', toList),
  map,
  max: extreme(1),
  min: extreme(-1),
  random: method('seq', (scope, value) => {
    const items = value instanceof Dict ? expected('a list', value) : toList(value);
    return orMissing(scope, items[new Random().below(items.length || 1)], 'an empty sequence has no random item');
  }),
  reject: selecting(false, false),
  rejectattr: selecting(false, true),
  reverse: takes('value', (value) => {
    if (typeof value === 'string') return reverseText(value);
    return value instanceof Lazy ? toList(value).reverse() : new Lazy(toList(value).reverse());
  }),
  select: selecting(true, false),
  selectattr: selecting(true, true),
  slice: takes(
    'value slices fill_with?',
    (value, count, filler = null) => new Lazy(columns(value, asInt(count), filler)),
  ),
  sort: method(
    'value reverse? case_sensitive? attribute?',
    (scope, value, reverse = false, caseSensitive = false, paths = null) => {
      const keys = (typeof paths === 'string' ? paths.split(',') : [paths]).map((path) =>
        folding(getter(scope, path), caseSensitive),
      );
      return sorted(toList(value), (item) => keys.map((key) => key(item)), isTruthy(reverse));
    },
  ),
  sum: method('iterable attribute? start?', (scope, value, path = null, start = 0) =>
    sum(toList(value).map(getter(scope, path)), start),
  ),
});
