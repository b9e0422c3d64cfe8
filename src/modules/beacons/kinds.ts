// The beacons by name, and the options that all of them take.
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { findFiles, type Place } from '../../extensions/folders.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { type BeaconKind, invalid } from './beacon.ts';
import { inotify } from './inotify.ts';
import { ownBeacon } from './own.ts';
import { networkSettings, ps, service } from './presence.ts';
import { diskusage, load, memusage, status } from './usage.ts';

export const KINDS: ReadonlyMap<string, BeaconKind> = new Map(
  Object.entries({ diskusage, inotify, load, memusage, network_settings: networkSettings, ps, service, status }),
);

export interface BeaconEntry {
  readonly isEnabled: boolean;
  readonly intervalMs: number;
  readonly pausesForRuns: boolean;
  readonly runsOnce: boolean;
  readonly start: ReturnType<BeaconKind>;
}

export async function kindNames({ registry }: Context): Promise<string[]> {
  return [...new Set([...KINDS.keys(), ...((await registry.extensions?.moduleNames('beacons')) ?? [])])];
}

/** For an editor, which checks an entry before it keeps it. */
export const beaconCheck = (place: Place) => (name: string, given: Value) => readBeacon(name, given, place);

/** Salt's list of dicts, as one dict. */
export function mergedConfig(given: Value): Dict {
  const items = asList(given);
  if (!items.every((item) => item instanceof Dict)) throw invalid('it must be a list of dicts');
  return new Dict(items.flatMap((item) => [...item]));
}

/** Throws if it is malformed. It starts nothing. With a place, its `_beacons` count too. */
export function readBeacon(name: string, given: Value, place?: Place): BeaconEntry {
  const config = mergedConfig(given);
  const take = (key: string) => [config.get(key) ?? undefined, config.delete(key)][0];
  const kindName = str(take('beacon_module') ?? name);
  const isOwn = place && findFiles(place, 'beacons').some((file) => file.mayProvide(kindName, KINDS.has(kindName)));
  const kind = isOwn ? ownBeacon(kindName) : KINDS.get(kindName);
  if (!kind)
    throw new BrineError('unsupported', `there is no beacon '${kindName}'.${didYouMean(kindName, KINDS.keys())}`);
  const interval = p.number.read(take('interval') ?? 1);
  if (!interval || interval < 0) throw invalid("'interval' must be a number of seconds above 0");
  const [isEnabled, pausesForRuns] = [isTruthy(take('enabled') ?? true), isTruthy(take('disable_during_state_run'))];
  const runsOnce = isTruthy(take('run_once'));
  return { isEnabled, pausesForRuns, runsOnce, intervalMs: interval * 1000, start: kind(config) };
}
