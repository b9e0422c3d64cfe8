import { sql } from 'kysely';
import type { Engine } from './engine.ts';
import type { Db } from './schema.ts';

export async function addJoinTokens(db: Db, { types }: Engine): Promise<void> {
  const text = sql.raw(types.text);
  await db.schema
    .createTable('join_tokens')
    .addColumn('hash', text, (column) => column.primaryKey().notNull())
    .addColumn('ids', text, (column) => column.notNull())
    .addColumn('issued_by', text, (column) => column.notNull())
    .addColumn('expires_at', 'bigint', (column) => column.notNull())
    .addColumn('revoked_at', 'bigint')
    .addColumn('used_at', 'bigint')
    .addColumn('used_by', text)
    .execute();
}
