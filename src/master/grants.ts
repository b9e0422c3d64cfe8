// The settings `peer`, `peer_run` and `mine_get`: for the minions that a pattern matches, the functions that they may use.
import { compileRegex } from '../lang/regex.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, type Value } from '../lang/values.ts';

/** Whole, unlike in Salt, where `web1` also grants to `web10`, and `grains.get` also `grains.get_or_set_hash`. */
function matches(pattern: Value, text: string): boolean {
  return Boolean(compileRegex(str(pattern)).fullmatch(text));
}

function grantsOf(grants: Dict, id: string): Value[] {
  return [...grants].flatMap(([pattern, items]) => (matches(pattern, id) ? asList(items) : []));
}

export function isGranted(grants: Dict, id: string, fun: string): boolean {
  return grantsOf(grants, id).some((item) => !(item instanceof Dict) && matches(item, fun));
}

/** The compound targets on which alone the function is granted, by items of the form `TARGET: [FUNCTION, ...]`. */
export function grantedTargets(grants: Dict, id: string, fun: string): Value[] {
  const limited = grantsOf(grants, id).flatMap((item) => (item instanceof Dict ? [...item] : []));
  return limited.flatMap(([target, funs]) => (asList(funs).some((each) => matches(each, fun)) ? [target] : []));
}
