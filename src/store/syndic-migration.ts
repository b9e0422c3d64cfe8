// The schema steps for syndics.
import { type ColumnDefinitionBuilder, sql } from 'kysely';
import type { Engine } from './engine.ts';
import type { Db } from './schema.ts';

const required = (column: ColumnDefinitionBuilder) => column.notNull();

export async function addSyndics(db: Db, { types }: Engine): Promise<void> {
  const { schema } = db;
  const text = sql.raw(types.text);
  await schema
    .createTable('syndics')
    .addColumn('id', text, (column) => column.primaryKey().notNull())
    .addColumn('epoch', 'bigint', required)
    .addColumn('left_at', 'bigint')
    .addColumn('left_reason', text)
    .addColumn('last_seen', 'bigint', required)
    .addColumn('master', text, required)
    .addColumn('run', text, required)
    .addColumn('attempt', 'bigint', required)
    .addColumn('address', text, required)
    .addColumn('version', text, required)
    .addColumn('journal', text, required)
    .execute();
  await schema
    .createTable('syndic_conflicts')
    .addColumn('syndic', text, (column) => column.notNull().references('syndics.id').onDelete('cascade'))
    .addColumn('minion', text, required)
    .addColumn('reason', text, required)
    .addPrimaryKeyConstraint('syndic_conflicts_key', ['syndic', 'minion'])
    .execute();
  for (const column of ['syndic', 'fingerprint', 'data_stamp'])
    await schema.alterTable('minions').addColumn(column, text).execute();
  await schema.alterTable('assignments').addColumn('syndic', text).execute();
  await schema.alterTable('assignments').addColumn('relayed_at', 'bigint').execute();
  await schema
    .alterTable('jobs')
    .addColumn('is_relayed', 'integer', (column) => column.notNull().defaultTo(0))
    .execute();
  await sql`create index minions_by_syndic on minions (syndic, left_at, id) where syndic is not null`.execute(db);
  await sql`create index assignments_by_syndic on assignments (syndic, status) where syndic is not null`.execute(db);
}

export async function addRosterChanges(db: Db, { types }: Engine): Promise<void> {
  await db.schema
    .createTable('roster_changes')
    .addColumn('seq', 'bigint', (column) => column.primaryKey().notNull())
    .addColumn('minions', sql.raw(types.text))
    .execute();
}
