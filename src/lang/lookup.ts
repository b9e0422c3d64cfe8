// Picks from a table by a value of grains or pillar: the heart of every formula's `map.jinja`.
import { fnmatch } from './fnmatch.ts';
import { updateDict } from './merge.ts';
import { str } from './repr.ts';
import { deepCopy, Dict, isTruthy, PyError, type Value } from './values.ts';

export interface LookupOptions {
  readonly merge: Value;
  readonly default: Value;
  readonly base: Value;
}

/** The keys of `table` are globs. A list is tried item by item. As in Salt, `merge` changes the chosen entry in place. */
export function filterBy(table: Dict, wanted: Value | undefined, options: LookupOptions): Value {
  let chosen: Value = null;
  for (const each of wanted === undefined ? [] : Array.isArray(wanted) ? wanted : [wanted]) {
    chosen ??= [...table].find(([key]) => fnmatch(str(each), str(key)))?.[1] ?? null;
  }
  chosen ??= table.get(options.default) ?? null;
  const base = isTruthy(options.base) ? (table.get(options.base) ?? null) : null;
  chosen = chosen !== null && base instanceof Dict ? mergeOver(deepCopy(base), chosen) : (chosen ?? base);
  if (!isTruthy(options.merge)) return chosen;
  return mergeOver(chosen ?? new Dict(), deepCopy(options.merge));
}

function mergeOver(lower: Value, upper: Value): Dict {
  if (lower instanceof Dict && upper instanceof Dict) return updateDict(lower, upper);
  throw new PyError('TypeError', "filter_by needs 'merge', 'base' and the chosen entry to be dicts");
}
