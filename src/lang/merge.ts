// Merging of dicts, as pillar and `slsutil.merge` do it.
import { deepCopy, Dict, equals, type Value } from './values.ts';

export const MERGE_STRATEGIES = ['smart', 'recurse', 'overwrite', 'aggregate', 'list', 'none'] as const;
export type MergeStrategy = (typeof MERGE_STRATEGIES)[number];

/**
 * Salt's `dictupdate.update`: merges `source` into `target` at every depth, and returns `target`. Lists are replaced,
 * or with `mergeLists` gain the items that they lack. Values of `source` are shared, not copied.
 */
export function updateDict(target: Dict, source: Dict, mergeLists = false): Dict {
  for (const [key, value] of source) {
    const present = target.get(key);
    if (present instanceof Dict && value instanceof Dict) updateDict(present, value, mergeLists);
    else if (mergeLists && Array.isArray(present) && Array.isArray(value)) target.set(key, union(present, value));
    else target.set(key, value);
  }
  return target;
}

/** The first list, then the items of the second that it lacks. */
export function union(first: Value[], second: Value[]): Value[] {
  return [...first, ...second.filter((item) => !first.some((other) => equals(item, other)))];
}

/** A new dict with `second` over `first`. Neither is changed, and the result may share values with both. */
export function mergeDicts(first: Dict, second: Dict, strategy: MergeStrategy = 'smart', mergeLists = false): Dict {
  switch (strategy) {
    case 'list':
      return new Dict(Array.from(first, ([key, value]) => [key, second.has(key) ? [value, second.get(key)!] : value]));
    // Only the yamlex renderer can mark values to aggregate; without marks, top-level keys are replaced.
    case 'aggregate':
    case 'overwrite':
      return new Dict([...first, ...second]);
    default:
      return updateDict(deepCopy(first), second, mergeLists && strategy !== 'none');
  }
}
