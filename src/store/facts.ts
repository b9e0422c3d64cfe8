// Single values that belong to the installation.
import { prepared } from './prepared.ts';
import type { Db } from './schema.ts';
import type { Transaction } from './store.ts';

type Fact =
  | 'schema'
  | 'master_identity'
  | 'survey_wanted_at'
  | 'git_update_wanted'
  | 'present'
  | 'present_at'
  | 'extensions'
  | 'extensions_digest'
  | `syndic_${'journal' | 'credentials' | 'ancestors' | 'uplink'}`;

const selectFact = prepared((db, { name }: { name: Fact }) =>
  db.selectFrom('facts').select('value').where('name', '=', name),
);

export async function readFact(db: Db, name: Fact): Promise<string | undefined> {
  return (await selectFact(db, { name }))[0]?.value;
}

export async function setFact({ db }: Transaction, name: Fact, value: string): Promise<void> {
  await db
    .insertInto('facts')
    .values({ name, value })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
    .execute();
}

/** Returns the value that stands, which is the given one only if there was none. */
export async function establishFact({ db }: Transaction, name: Fact, value: string): Promise<string> {
  await db
    .insertInto('facts')
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await readFact(db, name)) ?? value;
}
