// Changes that a function makes to its list and dict arguments, as python/_brine/edits.py passes them.
import { Dict, type Value } from '../../lang/values.ts';
import { dumpLine } from './wire.ts';

const byPlace = (args: readonly Value[], kwargs: Dict) => new Dict([...args.entries(), ...kwargs]);

/** The function that it gives lists the arguments that have changed since, by position or name. */
export function watchEdits(args: readonly Value[], kwargs: Dict): () => Dict {
  const given = [...byPlace(args, kwargs)].filter(([, value]) => value instanceof Dict || Array.isArray(value));
  // To `equals`, 1, 1.0 and True are the same.
  const before = given.map(([, value]) => dumpLine(value));
  return () => new Dict(given.filter(([, value], index) => dumpLine(value) !== before[index]));
}

/** Items that are as before stay the objects that they were. The others are replaced, since they may be shared. */
export function applyEdits(args: readonly Value[], kwargs: Dict, edits: Value): void {
  const kept = (old: Value | undefined, fresh: Value) =>
    old !== undefined && dumpLine(old) === dumpLine(fresh) ? old : fresh;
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
