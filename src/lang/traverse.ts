// Paths such as `users:0:name` through dicts and lists.
import { Dict, type Value } from './values.ts';
import { resolvePlain } from './yaml/types.ts';

/** The value at a path, or undefined. The path is text with delimiters, a list of keys, or one other key. */
export function traverse(data: Value, path: Value, delimiter = ':'): Value | undefined {
  const keys = typeof path === 'string' ? path.split(delimiter) : Array.isArray(path) ? path : [path];
  let value: Value | undefined = data;
  for (const key of keys) {
    if (value instanceof Dict) value = fromDict(value, key);
    else if (Array.isArray(value)) value = fromList(value, key);
    else return undefined;
  }
  return value;
}

/** A path is text, so `80` and `true` also find the keys that YAML made of them. */
function fromDict(dict: Dict, key: Value): Value | undefined {
  const value = dict.get(key);
  return value !== undefined || typeof key !== 'string' || key === '' ? value : dict.get(resolvePlain(key));
}

/** The first dict in the list that has the key supplies it; failing that, a number is an index. */
function fromList(list: Value[], key: Value): Value | undefined {
  const wanted = typeof key === 'string' && /^\s*[-+]?\d+\s*$/.test(key) ? Number(key) : key;
  for (const item of list) if (item instanceof Dict && item.has(wanted)) return item.get(wanted);
  return typeof wanted === 'number' ? list.at(wanted) : undefined;
}

/** The dict at a list of keys. Whatever is missing on the way, or is not a dict, becomes an empty dict. */
export function ensureDict(data: Dict, keys: readonly Value[]): Dict {
  let current = data;
  for (const key of keys) {
    let next = current.get(key);
    if (!(next instanceof Dict)) current.set(key, (next = new Dict()));
    current = next;
  }
  return current;
}
