// Reads and checks the top files of one environment, for state and pillar trees alike.
import type { Context } from '../contract/context.ts';
import type { ServedFile } from '../files/client.ts';
import { str } from '../lang/repr.ts';
import { formatLocation, type Location } from '../lang/source.ts';
import { Dict, isNumber, isTruthy, type Value } from '../lang/values.ts';
import { locationOf } from '../lang/yaml/locations.ts';
import { BrineError } from '../system/failure.ts';
import { renderServed } from './pipeline.ts';
import { expandSls, findSls } from './sls.ts';

/** An SLS, or a glob of them, and the place that asked for it. */
export interface SlsReference {
  readonly name: string;
  readonly saltenv: string;
  readonly location?: Location | undefined;
}

export interface TopEntry {
  readonly target: string;
  readonly location: Location;
  matcher: string | undefined;
  order: number;
  ignoreMissing: boolean;
  /** A nested entry is a `subfilter`. */
  readonly items: (SlsReference | TopEntry)[];
}

/** The entries of each environment that a file has a section for. */
export type TopFile = Map<string, TopEntry[]>;

function refuse(location: Location, reason: string): never {
  throw new BrineError('state.compile', `${formatLocation(location)}: ${reason}`);
}

/** The top file and then those that it includes; none if it does not exist. */
export async function readTopFiles(context: Context, saltenv: string, topPath: string): Promise<TopFile[]> {
  const path = topPath.replace(/^(salt:\/\/|\/)/, '');
  const served = await context.files.find(saltenv, path);
  const files = new Map<string, ServedFile>(served ? [[path, served]] : []);
  const tops: TopFile[] = [];
  for (const [file, each] of files) {
    const data = await renderServed(context, each, { file, saltenv });
    const start = { file, line: 1 };
    if (!(data instanceof Dict)) refuse(start, 'a top file must be a mapping of environments');
    const top: TopFile = new Map();
    for (const [key, section] of data) {
      const location = locationOf(data, key) ?? start;
      if (key !== 'include') top.set(str(key), readEntries(section, str(key), location));
      else
        for (const included of await findIncluded(context, saltenv, section, location))
          files.set(included.path, included.served);
    }
    tops.push(top);
  }
  return tops;
}

async function findIncluded({ files, log }: Context, saltenv: string, patterns: Value, location: Location) {
  if (!Array.isArray(patterns)) refuse(location, "'include' must be a list");
  const found = [];
  for (const pattern of patterns) {
    for (const name of await expandSls(files, saltenv, str(pattern))) {
      const file = await findSls(files, saltenv, name);
      if (file) found.push(file);
      // Trees use this for optional, site-specific top files.
      else
        log.warning(
          `${formatLocation(location)}: there is no top file '${name}' to include in the environment '${saltenv}'`,
        );
    }
  }
  return found;
}

export function readEntries(section: Value, saltenv: string, sectionLocation: Location): TopEntry[] {
  if (!(section instanceof Dict))
    refuse(sectionLocation, `the environment '${saltenv}' must be a mapping from targets to lists of SLS`);
  return Array.from(section, ([target, items]) => {
    const location = locationOf(section, target) ?? sectionLocation;
    if (!Array.isArray(items)) refuse(location, `the target '${str(target)}' must have a list of SLS`);
    const entry: TopEntry = {
      target: str(target),
      location,
      matcher: undefined,
      order: 0,
      ignoreMissing: false,
      items: [],
    };
    items.forEach((item, index) => readItem(entry, item, saltenv, locationOf(items, index) ?? location));
    return entry;
  });
}

function readItem(entry: TopEntry, item: Value, saltenv: string, location: Location): void {
  const nameOf = (value: Value) =>
    (typeof value === 'string' && value !== '') || isNumber(value)
      ? str(value)
      : refuse(location, 'expected a name here');
  if (!(item instanceof Dict)) return void entry.items.push({ name: nameOf(item), saltenv, location });
  for (const [key, value] of item) {
    if (key === 'match') entry.matcher = nameOf(value);
    else if (key === 'ignore_missing') entry.ignoreMissing = isTruthy(value);
    else if (key === 'subfilter') entry.items.push(...readEntries(value, saltenv, location));
    else if (key !== 'order') entry.items.push({ name: nameOf(value), saltenv: str(key), location });
    else if (Number.isNaN((entry.order = Number(str(value))))) refuse(location, "'order' must be a number");
  }
}

/** The SLS of the entries that match, in written order. */
export function selectSls(entry: TopEntry, matches: (entry: TopEntry) => boolean): SlsReference[] {
  return matches(entry) ? entry.items.flatMap((item) => ('target' in item ? selectSls(item, matches) : [item])) : [];
}
