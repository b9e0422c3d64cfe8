// The accepted minions and their grains, kept in memory for targeting. Each use first reads what has changed.
import { rosterChanges } from './roster.ts';
import type { Db } from './schema.ts';
import { inChunks } from './store.ts';

interface Snapshot {
  readonly seq: number;
  /** Grains are left unread until a target needs them. */
  readonly hasGrains: boolean;
  /** In the order of the ids' bytes. */
  readonly minions: ReadonlyMap<string, Uint8Array | null>;
}

const snapshots = new WeakMap<Db, Snapshot>();

const selectFrom = (db: Db, withGrains: boolean) =>
  db
    .selectFrom('minions')
    .select('id')
    .$if(withGrains, (query) => query.select('grains'));

async function readAll(db: Db, hasGrains: boolean): Promise<Snapshot['minions']> {
  const rows = await selectFrom(db, hasGrains).orderBy('id').execute();
  return new Map(rows.map(({ id, grains = null }) => [id, grains]));
}

async function patched(db: Db, { minions, hasGrains }: Snapshot, changed: readonly string[]) {
  if (changed.length === 0) return minions;
  const grains = new Map<string, Uint8Array | null>();
  for (const chunk of inChunks(changed)) {
    const query = selectFrom(db, hasGrains).where('id', 'in', chunk);
    for (const row of await query.execute()) grains.set(row.id, row.grains ?? null);
  }
  const hasSameIds = changed.every((id) => grains.has(id) === minions.has(id));
  const ids = hasSameIds ? [...minions.keys()] : [...(await readAll(db, false)).keys()];
  return new Map(ids.map((id) => [id, grains.has(id) ? grains.get(id)! : (minions.get(id) ?? null)]));
}

/** Every minion's id, with its grains if they are wanted and known. */
export async function currentRoster(db: Db, wantsGrains: boolean): Promise<Snapshot['minions']> {
  const known = snapshots.get(db);
  const hasGrains = wantsGrains || known?.hasGrains === true;
  // The number comes first, so the rows are at least as new as it.
  const { seq, ids } = await rosterChanges(db, known?.seq);
  const canPatch = known?.hasGrains === hasGrains && ids !== undefined;
  const minions = await (canPatch ? patched(db, known, [...new Set(ids)]) : readAll(db, hasGrains));
  snapshots.set(db, { seq, hasGrains, minions });
  return minions;
}
