// Compares what Docker reports with what a state wants.
import { Dict, dict, equals, isTruthy, type Value } from '../../lang/values.ts';

/** Docker gives None, 0, False and empty values for one another. */
export const isSame = (one: Value, other: Value) => (isTruthy(one) || isTruthy(other) ? equals(one, other) : true);

/** The old and the new value of each key of `wanted` that differs. */
export function differences(present: Dict, wanted: Dict): Dict {
  const changed = [...wanted].filter(([key, value]) => !isSame(present.get(key) ?? null, value));
  return new Dict(changed.map(([key, value]) => [key, dict({ old: present.get(key) ?? null, new: value })]));
}
