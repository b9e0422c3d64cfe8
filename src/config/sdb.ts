// Values that are kept outside the settings and the tree, and named as `sdb://PROFILE/KEY`.
import { existsSync } from 'node:fs';
import { MERGE_STRATEGIES, mergeDicts } from '../lang/merge.ts';
import { str } from '../lang/repr.ts';
import { traverse } from '../lang/traverse.ts';
import { asList, Dict, isTruthy, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { readYamlDict } from './yaml-file.ts';

export interface SdbSources {
  profileNamed(name: string): Value | undefined;
  readonly environment: Readonly<Record<string, string | undefined>>;
  onMissingFile(file: string): void;
}

/** Undefined unless the value is an address whose profile is configured. */
export function lookUpSdb(address: Value, sources: SdbSources): { value: Value; isEncrypted: boolean } | undefined {
  const [, name, key] = (typeof address === 'string' && /^sdb:\/\/([^/]+)\/(.+)/s.exec(address)) || [];
  if (name === undefined || key === undefined) return undefined;
  const profile = sources.profileNamed(name);
  if (!(profile instanceof Dict) || !profile.has('driver')) return undefined;
  const driver = str(profile.get('driver')!);
  if (driver === 'env') {
    const { environment } = sources;
    return { value: Object.hasOwn(environment, key) ? (environment[key] ?? null) : null, isEncrypted: false };
  }
  if (driver === 'yaml')
    return { value: traverse(readFiles(profile, sources), key) ?? null, isEncrypted: isTruthy(profile.get('gpg')) };
  throw new BrineError('unsupported', `the sdb profile '${name}' has the driver '${driver}'; there are env and yaml`);
}

function readFiles(profile: Dict, sources: SdbSources): Dict {
  const strategy = MERGE_STRATEGIES.find((each) => each === traverse(profile, 'merge:strategy'));
  const joinsLists = isTruthy(traverse(profile, 'merge:merge_lists'));
  let merged = new Dict();
  for (const file of asList(profile.get('files')).map(str)) {
    if (existsSync(file)) merged = mergeDicts(merged, readYamlDict(file), strategy, joinsLists);
    else sources.onMissingFile(file);
  }
  return merged;
}

/** Lists and dicts are changed in place, which keeps their lines for errors. */
export function withAddressesResolved(value: Value, resolve: (address: string) => Value): Value {
  if (typeof value === 'string') return value.startsWith('sdb://') ? resolve(value) : value;
  if (Array.isArray(value)) value.forEach((item, index) => (value[index] = withAddressesResolved(item, resolve)));
  else if (value instanceof Dict) value.forEach((item, key) => value.set(key, withAddressesResolved(item, resolve)));
  return value;
}
