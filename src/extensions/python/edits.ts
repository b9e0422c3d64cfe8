// Changes that a function makes to its list and dict arguments, as python/_brine/edits.py passes them.
import { deepCopy, Dict, equals, type Value } from '../../lang/values.ts';

const byPlace = (args: readonly Value[], kwargs: Dict) => new Dict([...args.entries(), ...kwargs]);

/** The function that it gives lists the arguments that have changed since, by position or name. */
export function watchEdits(args: readonly Value[], kwargs: Dict): () => Dict {
  const given = byPlace(args, kwargs);
  const before = deepCopy(given);
  return () => new Dict([...given].filter(([place, value]) => !equals(value, before.get(place) ?? null)));
}

/** Items that are as before stay the objects that they were. The others are replaced, since they may be shared. */
export function applyEdits(args: readonly Value[], kwargs: Dict, edits: Value): void {
  const kept = (old: Value | undefined, fresh: Value) => (old !== undefined && equals(old, fresh) ? old : fresh);
  const given = byPlace(args, kwargs);
  for (const [place, content] of edits instanceof Dict ? edits : []) {
    const target = given.get(place);
    if (target instanceof Dict && content instanceof Dict) {
      target.replaceWith(new Dict(Array.from(content, ([key, item]) => [key, kept(target.get(key), item)])));
    } else if (Array.isArray(target) && Array.isArray(content)) {
      content.forEach((item, index) => (target[index] = kept(target[index], item)));
      target.length = content.length;
    }
  }
}
