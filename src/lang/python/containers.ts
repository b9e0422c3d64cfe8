// The methods of list, tuple and dict.
import { Dict, equals, isTruthy, PyError, PyObject, tuple, type Value } from '../values.ts';
import { asInt, expected, method, NO_KEYWORDS, settled, table, typeError, valueError } from './arguments.ts';
import { checkItemCount } from './limits.ts';
import { hashable } from './operators.ts';
import { iterate, sliceBounds, sorted, toList } from './sequences.ts';
import { DictView } from './sets.ts';

function positionOf(items: Value[], item: Value, start: Value = null, end: Value = null): number {
  const [from, to] = sliceBounds(items.length, start, end);
  for (let index = from; index < to; index++) if (equals(items[index]!, item)) return index;
  throw valueError('the list has no such item');
}

export function extend(list: Value[], items: Value): null {
  const added = toList(items);
  checkItemCount(list.length + added.length);
  for (const item of added) list.push(item);
  return null;
}

function sortKey(key: Value): ((item: Value) => Value) | undefined {
  if (key === null) return undefined;
  return (item) =>
    key instanceof PyObject && key.call ? settled(key.call([item], NO_KEYWORDS)) : expected('a function', key);
}

const READING = {
  count: method<Value[]>('value', (items, item) => items.filter((each) => equals(each, item)).length),
  index: method<Value[]>('value start? stop?', positionOf),
};

export const TUPLE_METHODS = table(READING);

export const LIST_METHODS = table<Value[]>({
  ...READING,
  append: method('item', (list, item) => extend(list, [item])),
  clear: method('', (list) => (list.splice(0), null)),
  copy: method('', (list) => list.slice()),
  extend: method('iterable', extend),
  insert: method('index item', (list, index, item) => (list.splice(asInt(index), 0, item), null)),
  pop: method('index?', (list, index = -1) => {
    if (list.at(asInt(index)) === undefined) throw new PyError('IndexError', 'the list has no item at that position');
    return list.splice(asInt(index), 1)[0]!;
  }),
  remove: method('value', (list, item) => (list.splice(positionOf(list, item), 1), null)),
  reverse: method('', (list) => (list.reverse(), null)),
  sort: method('key? reverse?', (list, key = null, reverse = false) => {
    sorted(list, sortKey(key), isTruthy(reverse)).forEach((item, index) => (list[index] = item));
    return null;
  }),
});

/** `dict.update`, which also builds `dict(...)`: from a dict or from pairs, then from named arguments. */
export function update(target: Dict, args: readonly Value[], kwargs: Dict = NO_KEYWORDS): Dict {
  if (args.length > 1) throw typeError(`takes at most 1 positional argument, not ${args.length}`);
  const [source = NO_KEYWORDS] = args;
  const pairs = source instanceof Dict ? source : Array.from(iterate(source), toList);
  for (const pair of pairs) {
    if (pair.length !== 2) throw valueError('a dict can be made only from another dict or from pairs');
    target.set(hashable(pair[0]!), pair[1]!);
  }
  for (const [key, value] of kwargs) target.set(key, value);
  return target;
}

function valueOr(dict: Dict, key: Value, fallback: Value): Value {
  const value = dict.get(hashable(key));
  return value === undefined ? fallback : value;
}

function take(dict: Dict, key: Value | undefined): Value {
  const value = key === undefined ? undefined : dict.get(key);
  if (key === undefined || value === undefined) throw new PyError('KeyError', 'the dict has no such key');
  dict.delete(key);
  return value;
}

export const DICT_METHODS = table<Dict>({
  clear: method('', (dict) => (dict.clear(), null)),
  copy: method('', (dict) => update(dict.emptyCopy(), [dict])),
  fromkeys: method('iterable value?', (_dict, keys, value = null) => new Dict(toList(keys).map((key) => [key, value]))),
  get: method('key default?', (dict, key, fallback = null) => valueOr(dict, key, fallback)),
  items: method('', (dict) => new DictView(dict, 'items')),
  keys: method('', (dict) => new DictView(dict, 'keys')),
  pop: method('key default?', (dict, key, fallback?: Value) =>
    dict.has(hashable(key)) || fallback === undefined ? take(dict, key) : fallback,
  ),
  popitem: method('last?', (dict, last = true) => {
    const key = [...dict.keys()].at(isTruthy(last) ? -1 : 0);
    return tuple([key ?? null, take(dict, key)]);
  }),
  setdefault: method('key default?', (dict, key, fallback = null) => {
    const value = valueOr(dict, key, fallback);
    dict.set(key, value);
    return value;
  }),
  update: (dict, args, kwargs) => (update(dict, args, kwargs), null),
  values: method('', (dict) => new DictView(dict, 'values')),
});

export const ORDERED_DICT_METHODS = table<Dict>({
  move_to_end: method('key last?', (dict, key, last = true) => {
    const moved: [Value, Value] = [key, take(dict, key)];
    dict.replaceWith(new Dict(isTruthy(last) ? [...dict, moved] : [moved, ...dict]));
    return null;
  }),
});
