// The functions, runners and other features that a state's arguments name.
import { declares } from '../../contract/bind.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { formatNamed } from '../../modules/file/formats.ts';
import { hasSlots } from '../../state/run/slots.ts';
import type { SeenState } from './arguments.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';
import type { Sort } from './features.ts';
import { hasHole } from './holes.ts';
import { checkKeyword } from './keywords.ts';
import { isPlain } from './outline.ts';

/** States whose `name` is that of a feature. */
const NAMED_BY_STATE: Readonly<Record<string, Sort>> = {
  'salt.function': 'function',
  'salt.runner': 'runner',
  'salt.wheel': 'wheel function',
  'beacon.present': 'beacon',
};

export function checkNamedFeatures(checker: Checker, state: SeenState): void {
  const { features, findings } = checker;
  const { name, low } = state;
  const placeOf = (argument: string) => state.placeOf(argument) ?? state.place;
  const check = (sort: Sort, argument: string, value = low.get(argument)) => {
    if (typeof value === 'string' && !hasSlots(value)) features.require(sort, value, placeOf(argument));
  };
  if (Object.hasOwn(NAMED_BY_STATE, name))
    check(NAMED_BY_STATE[name]!, low.has('beacon_module') ? 'beacon_module' : 'name');
  if (name === 'schedule.present') for (const sort of ['function', 'returner'] as const) check(sort, sort);
  if (name === 'salt.state' || name === 'salt.function')
    for (const returner of namesIn(low.get('ret'))) check('returner', 'ret', returner);
  const runners = name === 'salt.parallel_runners' && isPlain(state.place) ? low.get('runners') : undefined;
  for (const [id, items] of runners instanceof Dict ? runners : [])
    check(
      'runner',
      'runners',
      asList(items).flatMap((item) => (item instanceof Dict && item.get('name')) || [])[0] ?? id,
    );
  for (const argument of name === 'file.serialize' ? ['serializer', 'formatter'] : []) {
    const format = low.get(argument);
    if (typeof format === 'string' && format && !hasHole(format) && !hasSlots(format))
      findings.attempt(placeOf(argument), `serializer ${format}`, () => formatNamed(format));
  }
  if (name.startsWith('module.')) checkModuleCalls(checker, state);
}

function checkModuleCalls(checker: Checker, state: SeenState): void {
  const { low } = state;
  const placeOf = (argument: string) => state.placeOf(argument) ?? state.place;
  const isBuiltIn = (fun: Value | undefined, argument: string): fun is string =>
    typeof fun === 'string' && !hasSlots(fun) && checker.features.require('function', fun, placeOf(argument));
  const check = (fun: string, key: Value, value: Value, place: Place | undefined) => {
    if (place && !hasHole(key)) checkKeyword(checker, fun, { label: str(key), isOff: !isTruthy(value), place });
  };
  const listed = [...low.keys()].map(str).filter((key) => key.includes('.') || hasHole(key));
  for (const label of listed) {
    const fun = label.split(':')[0];
    if (!isBuiltIn(fun, label)) continue;
    for (const item of asList(low.get(label)).filter((each) => each instanceof Dict))
      for (const [key, value] of item) check(fun, key, value, locationOf(item, key) ?? state.placeOf(label));
  }
  const fun = low.get('name');
  if (listed.length > 0 || !(isPlain(state.place) || /^\w+\.\w+$/.test(str(fun ?? ''))) || !isBuiltIn(fun, 'name'))
    return;
  // In this older syntax, an argument that the function lacks is only ignored.
  for (const [key, value] of low)
    if (key !== 'name' && declares(checker.features.functions.get(fun)!, str(key)))
      check(fun, key, value, state.placeOf(str(key)));
}

/** A list, or a text with commas. */
export function namesIn(value: Value | undefined): string[] {
  return asList(value)
    .flatMap((each) => (typeof each === 'string' && !hasSlots(each) ? each.split(',') : []))
    .flatMap((each) => each.trim() || []);
}

/** What the engine calls for any state: the functions of its conditions and of its slots. */
export function checkEngineCalls({ features }: Checker, { low, placeOf }: SeenState): void {
  const checkSlots = (value: Value, place: Place, depth = 0): void => {
    if (!hasSlots(value, depth)) return;
    if (typeof value !== 'string') {
      for (const item of (value as Dict | Value[]).values()) checkSlots(item, place, depth + 1);
      return;
    }
    const fun = /^__slot__:salt:\s*([^\s(]+)\s*\(/.exec(value)?.[1];
    if (fun) features.require('function', fun, place);
  };
  for (const [key, value] of low) {
    const place = placeOf(str(key));
    if (!place) continue;
    checkSlots(value, place);
    for (const entry of key === 'onlyif' || key === 'unless' ? asList(value) : [])
      if (entry instanceof Dict && entry.has('fun'))
        features.require('function', str(entry.get('fun')!), locationOf(entry, 'fun') ?? place);
  }
}
