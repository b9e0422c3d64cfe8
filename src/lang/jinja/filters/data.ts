// Salt's filters for lists, sets and nested dicts.
import { compare } from '../../compare.ts';
import {
  asDict,
  asFloat,
  asInt,
  asText,
  expected,
  method,
  Missing,
  settled,
  table,
  takes,
  typeError,
  valueError,
} from '../../python/arguments.ts';
import { attribute } from '../../python/attributes.ts';
import { extend, update } from '../../python/containers.ts';
import { parseDecimal, parseInteger, truncate } from '../../python/numbers.ts';
import { calculate, contains } from '../../python/operators.ts';
import { Random } from '../../python/random.ts';
import { isIterable, iterate, Lazy, sorted, toList } from '../../python/sequences.ts';
import { isSetLike, PySet, toSet } from '../../python/sets.ts';
import { encode, strip } from '../../python/text.ts';
import { ensureDict, traverse } from '../../traverse.ts';
import {
  andThen,
  Dict,
  dict,
  equals,
  float,
  isInt,
  isTruthy,
  PyObject,
  Tuple,
  tuple,
  type Value,
} from '../../values.ts';
import type { Filter, Scope } from '../scope.ts';
import { folding, getter, sum } from './sequences.ts';

export function isList(value: Value): value is Value[] {
  return Array.isArray(value) && !(value instanceof Tuple);
}

/** Salt's set filters give a set for what Python can hash, such as text, tuples and generators, and else a list. */
function isHashable(value: Value): boolean {
  return !(isList(value) || value instanceof Dict || isSetLike(value));
}

function distinct(items: Value[], key: (item: Value) => Value = (item) => item): Value[] {
  const texts = new Set<string>();
  const others: Value[] = [];
  return items.filter((item) => {
    const value = key(item);
    if (typeof value === 'string') return texts.size < texts.add(value).size;
    return !others.some((other) => equals(other, value)) && others.push(value);
  });
}

function within(items: Value, other: Value, wanted: boolean): Value[] {
  const pool = other instanceof Lazy ? toList(other) : other;
  return toList(items).filter((item) => settled(contains(pool, item)) === wanted);
}

function setOperation(onSets: (a: PySet, b: PySet) => PySet, onLists: (a: Value, b: Value) => Value[]): Filter {
  return takes('lst1 lst2', (a, b) =>
    isHashable(a) && isHashable(b) ? onSets(toSet(a), toSet(b)) : distinct(onLists(a, b)),
  );
}

function flatten(items: Value, levels: number, keepsNulls: boolean, into: Value[]): Value[] {
  for (const item of iterate(items)) {
    if (!keepsNulls && (item === null || item === 'None' || item === 'null')) continue;
    if (levels >= 1 && typeof item !== 'string' && isIterable(item)) flatten(item, levels - 1, keepsNulls, into);
    else extend(into, [item]);
  }
  return into;
}

/** Changes the value at a path in place, and gives the whole dict. */
function atPath(change: (present: Value, value: Value, fresh: () => Dict) => Value): Filter {
  return takes(
    'in_dict keys value delimiter? ordered_dict?',
    (data, path, value, delimiter = ':', isOrdered = false) => {
      const fresh = () => Object.assign(new Dict(), { isOrdered: isTruthy(isOrdered) });
      const keys = asText(path).split(asText(delimiter));
      const last = keys.pop()!;
      let owner = asDict(data);
      for (const key of keys) owner = ensureDict(owner.has(key) ? owner : owner.set(key, fresh()), [key]);
      owner.set(last, change(owner.get(last) ?? null, value, fresh));
      return data;
    },
  );
}

function extended(present: Value, items: Value): Value {
  const list = present ?? [];
  return extend(isList(list) ? list : expected('a list at that key', list), items) ?? list;
}

function compareDicts(before: Value = null, after: Value = null): Dict {
  const [old, fresh] = [asDict(before ?? new Dict()), asDict(after ?? new Dict())];
  const changes = new Dict();
  for (const key of new Dict([...fresh, ...old]).keys()) {
    const [was = '', is = ''] = [old.get(key), fresh.get(key)];
    if (!fresh.has(key)) changes.set(key, dict({ new: is, old: was }));
    else if (!old.has(key) || !equals(was, is)) changes.set(key, dict({ old: was, new: is }));
  }
  return changes;
}

export function toNum(value: Value): Value {
  if (typeof value !== 'string') return truncate(value);
  const decimal = parseDecimal(value);
  return parseInteger(value) ?? (decimal === undefined ? value : float(decimal));
}

/** The table that the `mysql` client prints, by the values of one column. */
function mysqlToDict(lines: Value, column: Value): Dict {
  const rows = toList(lines)
    .map(asText)
    .filter((line) => line !== '' && !line.startsWith('+'));
  const [headers = [], ...records] = rows.map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => strip(cell)),
  );
  if (records.length > 0 && !headers.includes(asText(column))) throw valueError('the table has no such column');
  const entries = records.map((cells) => new Dict(headers.map((header, index) => [header, toNum(cells[index] ?? '')])));
  return new Dict(entries.map((entry) => [entry.get(column)!, entry]));
}

function encodeAll(value: Value, encoding: Value): Value {
  if (typeof value === 'string') return encode(value, encoding ?? 'utf-8');
  if (Array.isArray(value)) return value.map((item) => encodeAll(item, encoding));
  return value instanceof Dict
    ? new Dict(Array.from(value, ([key, item]) => [encodeAll(key, encoding), encodeAll(item, encoding)]))
    : value;
}

function toBool(value: Value): boolean {
  if (typeof value === 'string') return ['yes', '1', 'true'].includes(value.toLowerCase());
  if (typeof value === 'boolean' || isInt(value)) return Number(value) > 0;
  return !isHashable(value) && isTruthy(value);
}

/** Lists of positions, in rising order, each next position chosen from those that `allowed` lets through. */
function* arrangements(
  pools: readonly Value[][],
  allowed: (position: number, chosen: number[]) => boolean,
  chosen: number[] = [],
): Iterable<Value> {
  const pool = pools[chosen.length];
  if (!pool) return yield tuple(chosen.map((position, index) => pools[index]![position]!));
  for (let position = 0; position < pool.length; position++) {
    if (allowed(position, chosen)) yield* arrangements(pools, allowed, [...chosen, position]);
  }
}

function choosing(allowed: (position: number, chosen: number[]) => boolean, mayRepeat = false): Filter {
  return takes('iterable r?', (value, size = null) => {
    const items = toList(value);
    const count = asInt(size ?? items.length);
    if (count < 0) throw valueError('the size cannot be negative');
    return new Lazy(
      count > items.length && !mayRepeat
        ? []
        : arrangements(toList(calculate('*', [items], count)) as Value[][], allowed),
    );
  });
}

function zip(sequences: Value[], longest: boolean, filler: Value): Lazy {
  const lists = sequences.map(toList);
  const length = (longest ? Math.max : Math.min)(...lists.map((list) => list.length));
  return new Lazy(
    Array.from({ length }, (_, index) => tuple(lists.map((list) => (index < list.length ? list[index]! : filler)))),
  );
}

/** Any number of sequences, and at most this one named argument. */
function variadic(keyword: string, run: (sequences: Value[], option: Value) => Value): Filter {
  return (_scope, sequences, kwargs) => {
    if (kwargs.size > (kwargs.has(keyword) ? 1 : 0)) throw typeError(`the only named argument is '${keyword}'`);
    return run(sequences, kwargs.get(keyword) ?? null);
  };
}

const encodeData = takes('data encoding?', (value, encoding = null) => encodeAll(value, encoding));
const countTrue = (items: Value) => toList(items).filter((item) => isTruthy(item)).length;

export const DATA_FILTERS = table<Scope>({
  append_dict_key_value: atPath((present, value) => extended(present, [value])),
  avg: takes('lst', (value) =>
    isIterable(value) ? calculate('/', sum(toList(value)), toList(value).length) : float(asFloat(value)),
  ),
  combinations: choosing((position, chosen) => position > (chosen.at(-1) ?? -1)),
  combinations_with_replacement: choosing((position, chosen) => position >= (chosen.at(-1) ?? 0), true),
  compare_dicts: takes('old? new?', compareDicts),
  compare_lists: takes(
    'old new',
    (old, fresh) =>
      new Dict(
        [...dict({ new: within(fresh, old, false), old: within(old, fresh, false) })].filter(([, items]) =>
          isTruthy(items),
        ),
      ),
  ),
  compress: takes('data selectors', (items, selectors) => {
    const flags = toList(selectors);
    return new Lazy(toList(items).filter((_, index) => isTruthy(flags[index])));
  }),
  difference: setOperation(
    (a, b) => a.difference(b),
    (a, b) => within(a, b, false),
  ),
  exactly_n_true: takes('iterable amount?', (items, amount = 1) => countTrue(items) === asInt(amount)),
  exactly_one_true: takes('iterable', (items) => countTrue(items) === 1),
  extend_dict_key_value: atPath(extended),
  flatten: takes('data levels? preserve_nulls?', (items, levels = null, keepsNulls = false) =>
    flatten(items, asFloat(levels ?? Infinity), isTruthy(keepsNulls), []),
  ),
  intersect: setOperation(
    (a, b) => a.intersection(b),
    (a, b) => within(a, b, true),
  ),
  is_iter: takes('thing', (value) => typeof value !== 'string' && isIterable(value) && Boolean(iterate(value))),
  is_list: takes('value', isList),
  is_sorted: takes('iterable', (value) =>
    toList(value).every((item, index, items) => index === 0 || compare(items[index - 1]!, item) <= 0),
  ),
  json_decode_dict: encodeData,
  json_decode_list: encodeData,
  json_encode_dict: encodeData,
  json_encode_list: encodeData,
  method_call: (_scope, [owner = null, name = null, ...args], kwargs) =>
    andThen(attribute(owner, asText(name)), (found) => {
      if (found === undefined) return null;
      return found instanceof PyObject && found.call
        ? found.call(args, kwargs)
        : expected('the name of a method', found);
    }),
  mysql_to_dict: takes('data key', mysqlToDict),
  permutations: choosing((position, chosen) => !chosen.includes(position)),
  product: variadic(
    'repeat',
    (sequences, repeat) =>
      new Lazy(arrangements(calculate('*', sequences.map(toList), repeat ?? 1) as Value[][], () => true)),
  ),
  random_sample: takes('value size seed?', (items, size, seed) => new Random(seed).sample(toList(items), asInt(size))),
  random_shuffle: takes('value seed?', (value, seed) => {
    const items = toList(value);
    return new Random(seed).sample(items, items.length);
  }),
  sequence: takes('data', (value) =>
    Array.isArray(value) || value instanceof Dict || value instanceof PySet ? value : [value],
  ),
  set_dict_key_value: atPath((_present, value) => value),
  sorted_ignorecase: takes('to_sort', (items) => sorted(toList(items), (item) => asText(item).toLowerCase())),
  substring_in_list: takes('string_to_search_for list_to_search', (text, items) =>
    toList(items).some((item) => settled(contains(item, text))),
  ),
  symmetric_difference: setOperation(
    (a, b) => a.symmetricDifference(b),
    (a, b) => [...within(a, b, false), ...within(b, a, false)],
  ),
  to_bool: takes('val', toBool),
  traverse: takes('data key default? delimiter?', (data, path, fallback = null, delimiter = ':') => {
    for (const given of [data, path]) if (given instanceof Missing) given.fail();
    const found = traverse(data, path, asText(delimiter));
    return found === undefined ? fallback : found;
  }),
  union: setOperation(
    (a, b) => a.union(b),
    (a, b) => [...toList(a), ...toList(b)],
  ),
  unique: method('values case_sensitive? attribute?', (scope, items, caseSensitive = true, path = null) =>
    isHashable(items) && caseSensitive === true && path === null
      ? toSet(items)
      : distinct(toList(items), folding(getter(scope, path), caseSensitive)),
  ),
  update_dict_key_value: atPath((present, value, fresh) => update(asDict(present ?? fresh()), [value])),
  zip: variadic('strict', (sequences, isStrict) => {
    const lists = sequences.map(toList);
    if (isTruthy(isStrict) && new Set(lists.map((list) => list.length)).size > 1)
      throw valueError('the sequences differ in length');
    return zip(lists, false, null);
  }),
  zip_longest: variadic('fillvalue', (sequences, filler) => zip(sequences, true, filler)),
});
