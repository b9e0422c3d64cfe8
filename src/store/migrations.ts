// The schema's history. It only goes forward: never change a step that has been released, add one.
import { type ColumnDefinitionBuilder, sql } from 'kysely';
import { BrineError } from '../system/failure.ts';
import { addAccess } from './access-migration.ts';
import type { Engine } from './engine.ts';
import { addJoinTokens } from './join-tokens-migration.ts';
import { indexConnections, narrowIndexes } from './scale-migration.ts';
import type { Db } from './schema.ts';
import { addRosterChanges, addSyndics } from './syndic-migration.ts';

const required = (column: ColumnDefinitionBuilder) => column.notNull();
const primary = (column: ColumnDefinitionBuilder) => column.primaryKey().notNull();

async function createTables(db: Db, { types }: Engine): Promise<void> {
  const { schema } = db;
  const [text, blob] = [sql.raw(types.text), sql.raw(types.blob)];
  await schema
    .createTable('minion_keys')
    .addColumn('id', text, required)
    .addColumn('state', text, required)
    .addColumn('pem', text, required)
    .addColumn('fingerprint', text, required)
    .addColumn('address', text, required)
    .addColumn('changed_at', 'bigint', required)
    .addPrimaryKeyConstraint('minion_keys_key', ['id', 'state'])
    .execute();
  await schema
    .createTable('masters')
    .addColumn('id', text, primary)
    .addColumn('name', text, required)
    .addColumn('version', text, required)
    .addColumn('started_at', 'bigint', required)
    .addColumn('alive_at', 'bigint', required)
    .addColumn('trees', text)
    .addColumn('surveyed_at', 'bigint')
    .execute();
  await schema
    .createTable('minions')
    .addColumn('id', text, primary)
    .addColumn('epoch', 'bigint', required)
    .addColumn('left_at', 'bigint')
    .addColumn('left_reason', text)
    .addColumn('last_seen', 'bigint')
    .addColumn('master', text)
    .addColumn('run', text)
    .addColumn('attempt', 'bigint')
    .addColumn('clone_address', text)
    .addColumn('clone_seen_at', 'bigint')
    .addColumn('address', text)
    .addColumn('version', text)
    .addColumn('journal', text)
    .addColumn('instance', text)
    .addColumn('grains', blob)
    .addColumn('pillar', blob)
    .execute();
  await schema
    .createTable('jobs')
    .addColumn('jid', text, primary)
    .addColumn('idempotency_key', text, (column) => column.unique())
    .addColumn('created_at', 'bigint', required)
    .addColumn('ttl', 'bigint', required)
    .addColumn('batch_size', 'integer')
    .addColumn('batch_wait', 'bigint', required)
    .addColumn('failhard', 'integer', required)
    .addColumn('spec', blob, required)
    .execute();
  await schema
    .createTable('assignments')
    .addColumn('jid', text, (column) => column.notNull().references('jobs.jid').onDelete('cascade'))
    .addColumn('minion', text, required)
    .addColumn('status', text, required)
    .addColumn('position', 'integer', required)
    .addColumn('not_before', 'bigint')
    .addColumn('start_by', 'bigint')
    .addColumn('journal', text)
    .addColumn('sent_at', 'bigint')
    .addColumn('started_at', 'bigint')
    .addColumn('finished_at', 'bigint')
    .addColumn('pid', 'integer')
    .addColumn('progress', text)
    .addColumn('retcode', 'integer')
    .addColumn('failure', text)
    .addColumn('outputter', text)
    .addColumn('event_seq', 'bigint')
    .addColumn('value_bytes', 'integer')
    .addColumn('value', blob)
    .addPrimaryKeyConstraint('assignments_key', ['jid', 'minion'])
    .execute();
  await schema
    .createTable('events')
    .addColumn('seq', sql.raw(types.serialKey))
    .addColumn('tag', text, required)
    .addColumn('at', 'bigint', required)
    .addColumn('origin', text, (column) => column.unique())
    .addColumn('jid', text)
    .addColumn('minion', text)
    .addColumn('data', blob)
    .execute();
  const assignments = (name: string, columns: string[]) =>
    schema.createIndex(`assignments_by_${name}`).on('assignments').columns(columns).execute();
  await assignments('minion', ['minion', 'status']);
  await assignments('deadline', ['status', 'start_by']);
  await assignments('answer', ['jid', 'event_seq']);
  await sql`create index events_by_minion on events (minion, seq) where jid is null and minion is not null`.execute(db);
}

async function addAutomation(db: Db, { types }: Engine): Promise<void> {
  const { schema } = db;
  const [text, blob] = [sql.raw(types.text), sql.raw(types.blob)];
  const counter = (column: ColumnDefinitionBuilder) => column.notNull().defaultTo(0);
  const ownedBy = (key: string) => (column: ColumnDefinitionBuilder) =>
    column.notNull().references(key).onDelete('cascade');
  await schema.alterTable('jobs').addColumn('max_failures', 'integer').execute();
  await schema.alterTable('jobs').addColumn('parent', text).execute();
  await schema.alterTable('jobs').addColumn('depth', 'integer', counter).execute();
  await schema.alterTable('assignments').addColumn('cancel_at', 'bigint').execute();
  await schema.alterTable('assignments').addColumn('attempts', 'integer', counter).execute();
  await schema
    .createTable('checkpoints')
    .addColumn('jid', text, ownedBy('jobs.jid'))
    .addColumn('seq', 'integer', required)
    .addColumn('notes', blob, required)
    .addPrimaryKeyConstraint('checkpoints_key', ['jid', 'seq'])
    .execute();
  await schema
    .createTable('cursors')
    .addColumn('name', text, primary)
    .addColumn('seq', 'bigint', required)
    .addColumn('holder', text, required)
    .execute();
  await schema
    .createTable('mine')
    .addColumn('minion', text, ownedBy('minions.id'))
    .addColumn('name', text, required)
    .addColumn('audience', blob)
    .addColumn('value', blob, required)
    .addPrimaryKeyConstraint('mine_key', ['minion', 'name'])
    .execute();
  await schema.createTable('schedules').addColumn('name', text, primary).addColumn('due_at', 'bigint').execute();
  await sql`create index jobs_by_parent on jobs (parent) where parent is not null`.execute(db);
  await sql`create index assignments_to_cancel on assignments (status) where cancel_at is not null`.execute(db);
}

const STEPS = [
  createTables,
  addAutomation,
  addSyndics,
  addJoinTokens,
  addAccess,
  addRosterChanges,
  narrowIndexes,
  indexConnections,
];

export const SCHEMA_VERSION = STEPS.length;

/** The stored version as a number. Throws if it is one that this release does not know. */
export function checkSchema(stored: string | undefined): number {
  const version = Number(stored ?? 0);
  if (version <= SCHEMA_VERSION) return version;
  const known = `this one knows ${SCHEMA_VERSION}`;
  throw new BrineError('unsupported', `the database has schema ${version}, from a newer release; ${known}`);
}

/** Run it inside a transaction that has taken its turn. */
export async function migrate(db: Db, engine: Engine, target = SCHEMA_VERSION): Promise<void> {
  await sql`create table if not exists facts (name text primary key not null, value text not null)`.execute(db);
  const stored = await db.selectFrom('facts').select('value').where('name', '=', 'schema').executeTakeFirst();
  const version = checkSchema(stored?.value);
  if (version >= target) return;
  for (const step of STEPS.slice(version, target)) await step(db, engine);
  await db.deleteFrom('facts').where('name', '=', 'schema').execute();
  await db
    .insertInto('facts')
    .values({ name: 'schema', value: String(target) })
    .execute();
}
