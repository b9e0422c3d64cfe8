// What is installed, and how a run of the package manager has changed that.
import type { Context } from '../../contract/context.ts';
import { dumpJson } from '../../lang/json.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError, failureCodeOf, messageOf } from '../../system/failure.ts';
import { databaseOf, listPackages, type Package } from './databases.ts';
import { blameRefresh } from './refresh.ts';

/** Each name's versions, oldest first. rpm can have several installed, as of the kernel. */
export type Inventory = ReadonlyMap<string, readonly string[]>;

export async function inventoryOf(context: Context, only?: Package['state']): Promise<Inventory> {
  const versions = new Map<string, string[]>();
  const { compare } = databaseOf(context);
  for (const { name, version, state } of await listPackages(context)) {
    if (only ? state === only : state !== 'removed')
      versions.set(name, [...(versions.get(name) ?? []), version].sort(compare));
  }
  return versions;
}

export function differences(before: Inventory, after: Inventory): Dict {
  const changes = new Dict();
  for (const name of new Set([...after.keys(), ...before.keys()])) {
    const [old = '', now = ''] = [before, after].map((inventory) => inventory.get(name)?.join(','));
    if (old !== now) changes.set(name, dict({ old, new: now }));
  }
  return changes;
}

/** A transaction that fails may have changed something all the same. */
export interface Transaction {
  readonly changes: Dict;
  readonly error?: unknown;
}

export async function transact(context: Context, work: (before: Inventory) => Promise<void>): Promise<Transaction> {
  const before = await inventoryOf(context);
  const error = await work(before).catch((thrown: unknown) => blameRefresh(context, thrown));
  return { changes: differences(before, await inventoryOf(context)), error };
}

/** For functions, which have either a result or an error. */
export function changesOrThrow({ changes, error }: Transaction): Dict {
  if (error === undefined) return changes;
  const changed = changes.size > 0 ? `\nChanged before the failure: ${dumpJson(changes)}` : '';
  throw new BrineError(failureCodeOf(error), messageOf(error) + changed, { cause: error });
}
