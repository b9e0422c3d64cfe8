// What minions have put in the mine. An entry goes when its minion's key does.
import type { Db, Schema } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';

export type MineEntry = Omit<Schema['mine'], 'minion'>;

export interface MineChange {
  /** Removed first: these names, or all. */
  readonly remove: readonly string[] | 'all';
  readonly set: readonly MineEntry[];
}

export async function changeMine({ db }: Transaction, minion: string, { remove, set }: MineChange): Promise<void> {
  const own = db.deleteFrom('mine').where('minion', '=', minion);
  if (remove === 'all') await own.execute();
  else
    for (const names of inChunks([...remove, ...set.map(({ name }) => name)]))
      await own.where('name', 'in', names).execute();
  for (const entry of set)
    await db
      .insertInto('mine')
      .values({ minion, ...entry })
      .execute();
}

export async function mineBytes(db: Db, minion: string): Promise<number> {
  const lengths = db.selectFrom('mine').select((row) => row.fn<number>('length', ['value']).as('bytes'));
  return (await lengths.where('minion', '=', minion).execute()).reduce((sum, { bytes }) => sum + bytes, 0);
}

/** Without names, all of these minions' entries. */
export async function mineEntries(db: Db, minions: readonly string[], names?: readonly string[]) {
  const pages = [];
  for (const chunk of inChunks(minions)) {
    const entries = db.selectFrom('mine').selectAll().where('minion', 'in', chunk).orderBy('minion').orderBy('name');
    if (!names) pages.push(await entries.execute());
    for (const some of inChunks(names ?? [])) pages.push(await entries.where('name', 'in', some).execute());
  }
  return pages.flat();
}
