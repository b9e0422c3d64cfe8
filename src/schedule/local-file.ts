// Where a minion's schedule and beacons come from. Apart from the rest, so that a minion with neither loads no more.
import { join } from 'node:path';
import type { Dict } from '../lang/values.ts';

export type EntryKind = 'schedule' | 'beacons';

export interface EntrySources {
  readonly opts: Dict;
  readonly pillar: Dict;
  readonly folders: { readonly data: string };
}

export function localEntriesFile(kind: EntryKind, { folders }: EntrySources): string {
  return join(folders.data, `${kind}.yaml`);
}
