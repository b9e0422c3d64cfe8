// Kysely on libsql, with the differences of that binding kept in this one place.
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Dialect, SqliteDialect, type SqliteStatement } from 'kysely';
import Database from 'libsql';
import { BrineError, errorCode, messageOf } from '../system/failure.ts';
import type { Engine } from './engine.ts';

/** It fills only as pages are read. The indexes that a job uses fit many times over. */
const CACHE_KIB = 16_384;
const MAX_CACHED_STATEMENTS = 200;

export function sqliteEngine(file: string, now: () => number = Date.now): Engine {
  return {
    label: file,
    dialect: sqliteDialect(file),
    isShared: false,
    types: { text: 'text', blob: 'blob', serialKey: 'integer primary key autoincrement' },
    beginSnapshot: 'begin deferred',
    now,
    takeTurn: async () => now(),
    async allowPauses() {},
    async announce() {},
    listen: () => () => {},
    async resumeNumbering() {},
  };
}

function sqliteDialect(file: string): Dialect {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // The file holds keys and pillar. SQLite gives its side files the same mode.
  closeSync(openSync(file, 'a', 0o600));
  const database = new Database(file);
  // A minion deletes its copy of a result once it is committed here, so commits must survive a power cut.
  database.exec(
    'pragma busy_timeout = 5000; pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on',
  );
  database.exec(`pragma cache_size = -${CACHE_KIB}`);

  const statements = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    // Taking the write lock at once lets the busy timeout apply. SQLite has already rolled back after a full disk.
    if (text === 'begin') return control(() => database.exec('begin immediate'));
    if (text === 'commit' || text === 'begin deferred') return control(() => database.exec(text));
    if (text === 'rollback') return control(() => database.inTransaction && database.exec(text));
    let statement = statements.get(text);
    if (!statement) {
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      statements.set(text, (statement = adapt(explained(() => database.prepare(text)))));
    }
    return statement;
  };
  return new SqliteDialect({ database: { prepare, close: () => database.close() } });
}

function control(run: () => unknown): SqliteStatement {
  return {
    reader: false,
    run: () => (explained(run), { changes: 0, lastInsertRowid: 0 }),
    all: () => [],
    iterate: () => [].values(),
  };
}

function adapt(statement: Database.Statement): SqliteStatement {
  const all = (parameters: readonly unknown[]) =>
    explained(() => statement.all(parameters.map(toBinding))).map(fromRow);
  return {
    reader: statement.columns().length > 0,
    all,
    iterate: (parameters) => all(parameters).values(),
    run: (parameters) => explained(() => statement.run(parameters.map(toBinding))),
  };
}

function explained<T>(query: () => T): T {
  try {
    return query();
  } catch (error) {
    if (!errorCode(error)?.startsWith('SQLITE_')) throw error;
    const code = errorCode(error) === 'SQLITE_FULL' ? 'disk.full' : 'store.failed';
    throw new BrineError(code, `the master's database failed: ${messageOf(error)}`);
  }
}

/** Binding a type that libsql does not know aborts the whole process. */
function toBinding(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  if (value === null || typeof value === 'string' || typeof value === 'number') return value;
  throw new TypeError(`a ${typeof value} cannot be stored`);
}

function fromRow(row: unknown): unknown {
  const columns = row as Record<string, unknown>;
  for (const name in columns) if (columns[name] instanceof ArrayBuffer) columns[name] = Buffer.from(columns[name]);
  return columns;
}
