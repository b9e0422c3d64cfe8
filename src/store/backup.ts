// The whole store as one file that either database can load. docs/backup.md describes the format.
import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { type Kysely, sql } from 'kysely';
import * as z from 'zod/mini';
import { BrineError, messageOf } from '../system/failure.ts';
import { loseUnfinished } from './assignments.ts';
import { migrate, SCHEMA_VERSION } from './migrations.ts';
import type { Db, Schema } from './schema.ts';
import type { Store, Transaction } from './store.ts';
import { UPLINK_CURSOR } from './syndics.ts';
import { API_TOKEN } from './tokens.ts';

const FORMAT = 1;

/** Each table with its key. A table comes after those that it refers to. */
const TABLES: Readonly<Record<keyof Schema, readonly string[]>> = {
  facts: ['name'],
  masters: ['id'],
  minion_keys: ['id', 'state'],
  join_tokens: ['hash'],
  minions: ['id'],
  roster_changes: ['seq'],
  syndics: ['id'],
  syndic_conflicts: ['syndic', 'minion'],
  jobs: ['jid'],
  assignments: ['jid', 'minion'],
  events: ['seq'],
  checkpoints: ['jid', 'seq'],
  cursors: ['name'],
  mine: ['minion', 'name'],
  schedules: ['name'],
  tokens: ['hash'],
};

type Row = Record<string, string | number | Uint8Array | null>;
type AnyDb = Kysely<Record<string, Row>>;
export type Counts = Record<string, number>;

const cell = z.union([z.string(), z.number(), z.null(), z.object({ base64: z.string() })]);
const headerSchema = z.object({ brine_backup: z.int(), schema: z.int() });
const lineSchema = z.union([
  z.object({ table: z.string(), row: z.record(z.string(), cell) }),
  z.object({ end: z.record(z.string(), z.int()) }),
]);

/** Rows can hold 64 MiB each, so few are in memory at once. */
const PAGE_ROWS = 100;
const INSERT_BYTES = 1 << 20;

async function* rowsOf(db: AnyDb, table: string, key: readonly string[]): AsyncGenerator<Row> {
  const columns = sql.join(key.map((name) => sql.ref(name)));
  for (let last: Row | undefined; ;) {
    const after = last && sql<boolean>`(${columns}) > (${sql.join(key.map((name) => last?.[name]))})`;
    const ordered = key.reduce((query, name) => query.orderBy(name), db.selectFrom(table).selectAll());
    const page = await (after ? ordered.where(after) : ordered).limit(PAGE_ROWS).execute();
    yield* page;
    if (page.length < PAGE_ROWS) return;
    last = page.at(-1);
  }
}

async function* backupLines(db: AnyDb, now: number, counts: Counts): AsyncGenerator<string> {
  yield `${JSON.stringify({ brine_backup: FORMAT, schema: SCHEMA_VERSION, made_at: new Date(now).toISOString() })}\n`;
  const toCell = (value: Row[string]) =>
    value instanceof Uint8Array ? { base64: Buffer.from(value).toString('base64') } : value;
  for (const [table, key] of Object.entries(TABLES)) {
    counts[table] = 0;
    for await (const row of rowsOf(db, table, key)) {
      counts[table]++;
      const cells = Object.entries(row).map(([name, value]) => [name, toCell(value)]);
      yield `${JSON.stringify({ table, row: Object.fromEntries(cells) })}\n`;
    }
  }
  yield `${JSON.stringify({ end: counts })}\n`;
}

/** Hands `save` the store as it was at one moment. Masters carry on meanwhile. */
export function backUp(store: Store, save: (content: AsyncIterable<Uint8Array>) => Promise<unknown>): Promise<Counts> {
  return store.db.connection().execute(async (db) => {
    const counts: Counts = {};
    await sql.raw(store.engine.beginSnapshot).execute(db);
    try {
      const lines = Readable.from(backupLines(db as unknown as AnyDb, store.now(), counts));
      await save(pipeline(lines, createGzip(), () => {}));
    } finally {
      await sql.raw('rollback').execute(db);
    }
    return counts;
  });
}

async function* readLines(file: string): AsyncGenerator<unknown> {
  let pieces: string[] = [];
  try {
    for await (const chunk of pipeline(createReadStream(file), createGunzip(), () => {}).setEncoding('utf8')) {
      const [first = '', ...rest] = String(chunk).split('\n');
      pieces.push(first);
      for (const next of rest) {
        yield JSON.parse(pieces.join(''));
        pieces = [next];
      }
    }
  } catch (error) {
    throw damaged(file, messageOf(error));
  }
}

function damaged(file: string, why: string): BrineError {
  return new BrineError('argument.invalid', `${file} is not a whole Brine backup (${why}). Nothing was changed.`);
}

async function load(db: AnyDb, file: string, lines: AsyncIterable<unknown>): Promise<Counts> {
  const counts: Counts = {};
  let pending = { table: '', rows: [] as Row[], bytes: 0 };
  let declared: Counts | undefined;
  const flush = async (table: string) => {
    if (pending.rows.length > 0) await db.insertInto(pending.table).values(pending.rows).execute();
    pending = { table, rows: [], bytes: 0 };
  };
  for await (const text of lines) {
    const line = lineSchema.safeParse(text).data;
    if (!line || declared) throw damaged(file, 'it has a line that is not a row');
    if ('end' in line) {
      declared = line.end;
      continue;
    }
    const { table, row } = line;
    if (table !== pending.table || pending.rows.length >= PAGE_ROWS || pending.bytes > INSERT_BYTES) await flush(table);
    counts[table] = (counts[table] ?? 0) + 1;
    const cells = Object.entries(row).map(([name, value]): [string, Row[string]] => {
      if (value === null || typeof value !== 'object') return [name, value];
      pending.bytes += value.base64.length;
      return [name, Buffer.from(value.base64, 'base64')];
    });
    pending.rows.push(Object.fromEntries(cells));
  }
  await flush('');
  const agrees = (table: string) => (counts[table] ?? 0) === declared?.[table];
  if (!declared || !Object.keys({ ...counts, ...declared }).every(agrees)) throw damaged(file, 'rows are missing');
  return declared;
}

/** Nothing that was connected when the backup was made is connected now, and new events must number after the old. */
async function startAfresh({ db, now }: Transaction, store: Store): Promise<void> {
  // The reactor may have read on since the backup, so it begins again at the end of the log.
  for (const table of ['masters', 'checkpoints', 'schedules'] as const) await db.deleteFrom(table).execute();
  // A syndic's cursor stays, since its upper master ignores what it has heard before.
  await db.deleteFrom('cursors').where('name', '!=', UPLINK_CURSOR).execute();
  // With a new journal, the upper master sends no job again that may have run since the backup.
  await db.deleteFrom('facts').where('name', '=', 'syndic_journal').execute();
  // A session may have been ended since.
  await db.deleteFrom('tokens').where('backend', '!=', API_TOKEN).execute();
  await db.updateTable('minions').set({ run: null, attempt: null, master: null }).execute();
  const restored = { left_at: now, left_reason: 'the store was restored from a backup' };
  await db.updateTable('minions').set(restored).where('left_at', 'is', null).execute();
  await db.updateTable('syndics').set(restored).where('left_at', 'is', null).execute();
  const { rows } = await sql<{ last: number | null }>`
    select max(seq) as last from (select max(seq) as seq from events union select max(event_seq) from assignments
      union select max(seq) from cursors) as used
  `.execute(db);
  const emptyDict = Uint8Array.of(0x80);
  const event = { seq: (rows[0]?.last ?? 0) + 1, tag: 'brine/store/restored', at: now, data: emptyDict };
  await db.insertInto('events').values(event).execute();
  await store.engine.resumeNumbering(db);
}

export async function holdsData(db: Db): Promise<boolean> {
  const key = await db.selectFrom('minion_keys').select('id').limit(1).executeTakeFirst();
  return Boolean(key ?? (await db.selectFrom('jobs').select('jid').limit(1).executeTakeFirst()));
}

/** Replaces everything in the store, within the transaction given. A backup of an older schema is migrated. */
export async function restore(transaction: Transaction, store: Store, file: string) {
  const { db } = transaction;
  await store.engine.allowPauses(db);
  const lines = readLines(file);
  const header = headerSchema.safeParse((await lines.next()).value).data;
  if (!header) throw damaged(file, 'its first line is not a header');
  if (header.brine_backup > FORMAT || header.schema > SCHEMA_VERSION) {
    throw new BrineError('unsupported', `${file} was made by a newer release of Brine. Nothing was changed.`);
  }
  for (const table of Object.keys(TABLES).reverse()) await db.schema.dropTable(table).ifExists().execute();
  await migrate(db, store.engine, header.schema);
  await db.deleteFrom('facts').execute();
  const counts = await load(db as unknown as AnyDb, file, lines);
  await migrate(db, store.engine);
  await startAfresh(transaction, store);
  return { counts, lost: await loseUnfinished(transaction) };
}
