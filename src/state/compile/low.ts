// From declarations to one flat entry for each name, in order: Salt's low data.
import { compareText } from '../../lang/compare.ts';
import { repr, str } from '../../lang/repr.ts';
import type { Location } from '../../lang/source.ts';
import { asList, Dict, dict, float, isFloat, isInt, isNumber, toNumber, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { RESOLVED_REQUISITES } from '../keywords.ts';
import { type Argument, at, type Block, type Declaration, declarationsOf, type High } from './high.ts';

export interface LowState {
  /** As `state.show_lowstate` gives it. */
  readonly low: Dict;
  readonly location: Location | undefined;
  /** Where each argument was written. */
  readonly locations: ReadonlyMap<string, Location | undefined>;
  readonly warnings: string[];
}

const LAST = 1_000_000;
const NAMES_PER_ORDER = 10_000;

export function textOf({ low }: Pick<LowState, 'low'>, key: 'state' | 'fun' | 'name' | '__id__' | '__sls__'): string {
  return str(low.get(key) ?? '');
}

/** The key of a state's result. */
export function tagOf(state: Pick<LowState, 'low'>): string {
  return `${textOf(state, 'state')}_|-${textOf(state, '__id__')}_|-${textOf(state, 'name')}_|-${textOf(state, 'fun')}`;
}

export function toLowStates(high: High): LowState[] {
  return sortByOrder([...declarationsOf(high)].flatMap(([block, declaration]) => flatten(block, declaration)));
}

function flatten(
  { id, sls, saltenv }: Block,
  { module, fun, args, location, warnings: given }: Declaration,
): LowState[] {
  const low = dict({ state: module, name: id, __sls__: sls, __env__: saltenv, __id__: id });
  const locations = new Map<string, Location | undefined>();
  const warnings = [...given];
  const names = new Map<string, [Value, Location | undefined]>();
  for (const { name, value, location: place } of args) {
    if (name === 'names') {
      for (const entry of asList(value)) names.set(repr(entry), [entry, place]);
    } else if (name === 'state' || name === 'fun') {
      warnings.push(at(place, `'${name}' cannot be an argument, and is ignored`));
    } else if (name === 'name' && typeof value !== 'string') {
      warnings.push(at(place, "'name' is not text, so the ID is used in its place; put the name in quotes"));
      low.set(name, id);
    } else {
      if (locations.has(name) && !RESOLVED_REQUISITES.includes(name))
        warnings.push(at(place, `'${name}' is given twice, and only this one counts`));
      low.set(name, value);
      locations.set(name, place);
    }
  }
  if (names.size === 0) return [{ low: low.set('fun', fun ?? null), location, locations, warnings }];
  return Array.from(names.values(), ([entry, place], index) => {
    const state = { low: new Dict(low), location, locations: new Map(locations), warnings: [...warnings] };
    for (const argument of argumentsOfName(entry, place)) {
      if (RESOLVED_REQUISITES.includes(argument.name)) {
        state.warnings.push(at(argument.location, `'${argument.name}' has no effect under one of 'names'`));
      }
      state.low.set(argument.name, argument.value);
      state.locations.set(argument.name, argument.location);
    }
    state.low.set('name_order', index + 1).set('fun', fun ?? null);
    return state;
  });
}

function argumentsOfName(entry: Value, location: Location | undefined): Argument[] {
  const [value, own] = entry instanceof Dict ? [...entry][0]! : [entry, null];
  const items = asList(own).filter((item) => item instanceof Dict);
  return [
    { name: 'name', value, location },
    ...items.flatMap((item) =>
      Array.from(item, ([key, each]) => ({ name: str(key), value: each, location: locationOf(item, key) ?? location })),
    ),
  ];
}

/** Gives every state a numeric `order`, with the numbers that Salt would show. */
function sortByOrder(states: LowState[]): LowState[] {
  let unordered = 1;
  for (const { low } of states) {
    const order = low.get('order');
    if (isInt(order) && Number(order) >= unordered) unordered = Number(order) + 100;
  }
  const keyed = states.map((state) => ({
    state,
    order: settleOrder(state, unordered),
    text: textOf(state, 'state') + textOf(state, 'name') + textOf(state, 'fun'),
  }));
  return keyed.sort((a, b) => a.order - b.order || compareText(a.text, b.text)).map(({ state }) => state);
}

function settleOrder({ low, locations, warnings }: LowState, unordered: number): number {
  const given = low.get('order');
  let order = unordered;
  if (given === undefined) {
    low.set('order', order);
    return order;
  }
  if (isNumber(given) || typeof given === 'boolean') order = toNumber(given);
  else if (given === 'first') order = 0;
  else if (given === 'last') order += LAST;
  else if (given !== null)
    warnings.push(
      at(
        locations.get('order'),
        "'order' is not a number, 'first' or 'last', so the state runs after the numbered ones",
      ),
    );
  const place = low.get('name_order');
  low.delete('name_order');
  order += Number(place ?? 0) / NAMES_PER_ORDER;
  if (order < 0) order = unordered + LAST + order;
  low.set('order', isFloat(given) || place !== undefined ? float(order) : order);
  return order;
}
