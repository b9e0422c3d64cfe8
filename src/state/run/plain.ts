// Plans and results as lists and scalars, and back. It keeps what the link's encoding drops: tuples, and which dicts are ordered.
import { asList, Dict, PyObject, Tuple, tuple, type Value } from '../../lang/values.ts';

const TAGS = { absent: 0, list: 1, tuple: 2, object: 3, map: 4, dict: 5, orderedDict: 6 } as const;

function tagged(tag: number, items: Iterable<unknown>): Value {
  const list: Value[] = [tag];
  for (const item of items) list.push(plainToValue(item));
  return list;
}

function taggedPairs(tag: number, pairs: Iterable<readonly [unknown, unknown]>): Value {
  const list: Value[] = [tag];
  for (const [key, item] of pairs) list.push(plainToValue(key), plainToValue(item));
  return list;
}

export function plainToValue(data: unknown): Value {
  if (data === undefined) return [TAGS.absent];
  if (typeof data !== 'object') return data as Value;
  if (data instanceof PyObject) return plainToValue(data.toData());
  if (Array.isArray(data)) return tagged(data instanceof Tuple ? TAGS.tuple : TAGS.list, data);
  if (data instanceof Dict) return taggedPairs(data.isOrdered ? TAGS.orderedDict : TAGS.dict, data);
  if (data instanceof Map) return taggedPairs(TAGS.map, data);
  const isObject = data !== null && Object.getPrototypeOf(data) === Object.prototype;
  return isObject ? taggedPairs(TAGS.object, Object.entries(data)) : (data as Value);
}

export function valueToPlain(value: Value): unknown {
  if (!Array.isArray(value)) return value;
  const [tag, ...encoded] = asList(value);
  const items = encoded.map(valueToPlain) as Value[];
  if (tag === TAGS.absent) return undefined;
  if (tag === TAGS.list) return items;
  if (tag === TAGS.tuple) return tuple(items);
  const pairs = items.flatMap((key, index) => (index % 2 ? [] : [[key, items[index + 1]!] as const]));
  if (tag === TAGS.object) return Object.fromEntries(pairs);
  if (tag === TAGS.map) return new Map(pairs);
  return Object.assign(new Dict(pairs), { isOrdered: tag === TAGS.orderedDict });
}
