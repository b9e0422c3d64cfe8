// Reads the items of requisite lists.
import { str } from '../../lang/repr.ts';
import type { Location } from '../../lang/source.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { type Argument, at, type Problems } from './high.ts';

export interface Reference {
  /** A module, `sls`, or `id` for any module. */
  readonly kind: string;
  readonly name: string;
  readonly location: Location | undefined;
}

/** Salt refuses these when they are empty, and lets the others be. */
const MUST_BE_LISTS = new Set(['require', 'watch', 'prereq', 'onchanges']);

export function readReferences(
  { name, value, location }: Argument,
  id: string,
  problems: Problems,
  warnings: string[],
): Reference[] {
  const isInverse = name.endsWith('_in') || name === 'use';
  const list = isInverse && value instanceof Dict ? Array.from(value, (entry) => new Dict([entry])) : value;
  if (!Array.isArray(list)) {
    const complaint = `'${name}' of the ID '${id}' must be a list`;
    if (MUST_BE_LISTS.has(name) || (list !== null && !isInverse)) problems.add(location, complaint);
    else if (list !== null) warnings.push(at(location, `${complaint}, and is ignored`));
    return [];
  }
  return list.flatMap((item, index) => {
    const place = locationOf(list, index) ?? location;
    const entries: [Value, Value][] = item instanceof Dict ? [...item] : [['id', item]];
    const [key, target] = entries[0] ?? ['id', null];
    if (entries.length > 1)
      warnings.push(at(place, `only the first key of this '${name}' item counts; start each with '- '`));
    const [kind = '', fun] = str(key).split('.');
    if (fun !== undefined && (isInverse || MUST_BE_LISTS.has(name))) {
      problems.add(
        place,
        `'${name}' of the ID '${id}' names the function '${str(key)}'; write only the module, '${kind}'`,
      );
    } else if (target instanceof Dict || Array.isArray(target)) {
      problems.add(place, `each item of '${name}' in the ID '${id}' must be 'MODULE: ID' or an ID`);
    } else if (target === null) {
      warnings.push(at(place, `this '${name}' item names no state, and is ignored`));
    } else return [{ kind, name: str(target), location: place }];
    return [];
  });
}

export function describeReference({ kind, name }: Reference): string {
  return `'${kind}: ${name}'`;
}

export function addTo<K, V>(index: Map<K, V[]>, key: K, value: V): void {
  const values = index.get(key);
  if (values) values.push(value);
  else index.set(key, [value]);
}
