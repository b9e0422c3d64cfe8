// Values that are kept outside the tree, and named as `sdb://PROFILE/KEY`.
import { existsSync } from 'node:fs';
import { readYamlDict } from '../../config/load.ts';
import type { Context } from '../../contract/context.ts';
import { MERGE_STRATEGIES, mergeDicts } from '../../lang/merge.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { asList, Dict, isTruthy, type MaybePromise, type Value } from '../../lang/values.ts';
import { decryptGpg } from '../../render/gpg.ts';
import { BrineError } from '../../system/failure.ts';

/** There, grains and `pillar={...}` are a minion's word, and must not choose what the master reads. */
export const isOnMaster = ({ opts }: Context) => opts.get('__role') === 'master';

/** Undefined unless the value is an address whose profile is configured. */
export function resolveSdb(context: Context, address: Value): MaybePromise<Value> | undefined {
  const [, name, key] = (typeof address === 'string' && /^sdb:\/\/([^/]+)\/(.+)/s.exec(address)) || [];
  if (name === undefined || key === undefined) return undefined;
  const profile = context.opts.get(name) ?? (isOnMaster(context) ? undefined : context.pillar.get(name));
  if (!(profile instanceof Dict) || !profile.has('driver')) return undefined;
  const driver = str(profile.get('driver')!);
  if (driver === 'env') return Object.hasOwn(context.environment, key) ? (context.environment[key] ?? null) : null;
  if (driver === 'yaml') return readFromYaml(context, profile, key);
  throw new BrineError('unsupported', `the sdb profile '${name}' has the driver '${driver}'; there are env and yaml`);
}

function readFromYaml(context: Context, profile: Dict, key: string): MaybePromise<Value> {
  const strategy = MERGE_STRATEGIES.find((each) => each === traverse(profile, 'merge:strategy'));
  const joinsLists = isTruthy(traverse(profile, 'merge:merge_lists'));
  let merged = new Dict();
  for (const file of asList(profile.get('files')).map(str)) {
    if (existsSync(file)) merged = mergeDicts(merged, readYamlDict(file), strategy, joinsLists);
    else context.log.error(`The sdb file ${file} does not exist`);
  }
  const value = traverse(merged, key) ?? null;
  return isTruthy(profile.get('gpg')) ? decryptGpg(context, value) : value;
}
