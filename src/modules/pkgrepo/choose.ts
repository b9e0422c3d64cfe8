// Picks the kind of repository, and refreshes after a change to one.
import type { Context } from '../../contract/context.ts';
import { packageManager } from '../pkg/choose.ts';
import { refreshLists } from '../pkg/refresh.ts';
import { ApkRepositories } from './apk.ts';
import { AptRepositories } from './apt.ts';
import { DnfRepositories } from './dnf.ts';
import type { Repositories, RepositoryArgs } from './repository.ts';

export function repositoriesOf(context: Context): Repositories {
  const { kind } = packageManager(context);
  return kind === 'dnf' ? new DnfRepositories() : new (kind === 'apt' ? AptRepositories : ApkRepositories)(context);
}

/** dnf fetches the list of a new repository by itself. */
export async function refreshAfterEdit(context: Context, { refresh, refresh_db }: RepositoryArgs): Promise<void> {
  const manager = packageManager(context);
  if (manager.kind !== 'dnf' && (refresh_db ?? refresh ?? true)) await refreshLists(context, manager);
}
