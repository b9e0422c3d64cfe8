// Looks at a store without making or migrating it.
import { Kysely } from 'kysely';
import type { Engine } from './engine.ts';
import { readFact } from './facts.ts';
import { liveMasters } from './masters.ts';
import { checkSchema } from './migrations.ts';
import type { Schema } from './schema.ts';

/** One line about it. Throws if it cannot be read and written. */
export async function inspectStore(engine: Engine): Promise<string> {
  const db = new Kysely<Schema>({ dialect: engine.dialect });
  try {
    const now = await db.transaction().execute((transaction) => engine.takeTurn(transaction));
    if (!(await db.introspection.getTables()).some(({ name }) => name === 'facts')) return `${engine.label}, empty`;
    const version = checkSchema(await readFact(db, 'schema'));
    const masters = engine.isShared ? `, ${(await liveMasters(db, now)).length} masters running` : '';
    return `${engine.label}, schema ${version}${masters}`;
  } finally {
    await db.destroy();
  }
}
