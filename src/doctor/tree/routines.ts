// Beacons, schedules and the mine, which pillar and the configuration can both set.
import { str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';

function entriesOf(section: Value | undefined): { name: string; options: Dict; place: Place }[] {
  if (!(section instanceof Dict)) return [];
  return [...section].flatMap(([name, given]) => {
    const place = locationOf(section, name);
    const options = new Dict(asList(given).flatMap((item) => (item instanceof Dict ? [...item] : [])));
    return place && name !== 'enabled' ? { name: str(name), options, place } : [];
  });
}

export function checkRoutines({ features }: Checker, data: Dict, scheduled: 'function' | 'runner' = 'function'): void {
  for (const { name, options, place } of entriesOf(data.get('beacons')))
    features.require('beacon', str(options.get('beacon_module') ?? name), place);
  for (const { name, options, place } of entriesOf(data.get('mine_functions')))
    features.require('function', str(options.get('mine_function') ?? name), place);
  for (const { options, place } of entriesOf(data.get('schedule'))) {
    if (options.has('function')) features.require(scheduled, str(options.get('function')!), place);
    for (const name of asList(options.get('returner')).flatMap((each) => str(each).split(',')))
      features.require('returner', name, place);
  }
}
