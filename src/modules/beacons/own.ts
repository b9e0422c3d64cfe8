// A beacon from a tree's `_beacons`.
import type { Hooks } from '../../contract/extensions.ts';
import { Resident } from '../../extensions/resident.ts';
import { asList, Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import type { BeaconKind } from './beacon.ts';

export function ownBeacon(name: string): BeaconKind {
  return (config) => () => {
    const resident = new Resident('beacons', name);
    let validated: Hooks | undefined;
    return {
      async poll(given) {
        const { hooks, context } = await resident.open(given);
        if (!hooks.beacon) throw new BrineError('extension.failed', 'its file has no beacon function');
        if (validated !== hooks) await hooks.validate?.(context, config);
        validated = hooks;
        const reports = asList(await hooks.beacon(context, config));
        if (reports.every((report) => report instanceof Dict)) return reports;
        throw new BrineError('extension.failed', 'it must return a list of dicts');
      },
      stop: () => resident.close(),
    };
  };
}
