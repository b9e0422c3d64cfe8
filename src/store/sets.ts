// Many rows as one parameter, so that a statement does for a whole fleet what would take one for each minion.
import { PostgresAdapter, type RawBuilder, sql } from 'kysely';
import type { Db } from './schema.ts';

const isPostgres = (db: Db) => db.getExecutor().adapter instanceof PostgresAdapter;

export const blobType = (db: Db) => sql.raw(isPostgres(db) ? 'bytea' : 'blob');

/** A table named `given`, from a JSON list of lists. `textAt` and `numberAt` read its fields. */
export function given(db: Db, json: string) {
  return isPostgres(db) ? sql`json_array_elements(${json}::json) as given` : sql`json_each(${json}) as given`;
}

/**
 * The condition that an assignment is one of those that `condition` picks for some row of `given`. A new job's rows are in
 * no statistics, so PostgreSQL, left to itself, takes them for one and reads all of `given` for each.
 */
export function isPickedFor(db: Db, json: string, condition: RawBuilder<unknown>) {
  return isPostgres(db)
    ? sql`ctid = any(array(select picked.ctid from ${given(db, json)},
        lateral (select ctid from assignments where ${condition} offset 0) as picked))`
    : sql`rowid in (select assignments.rowid from ${given(db, json)} cross join assignments where ${condition})`;
}

export const textAt = (index: number) => sql.raw<string>(`(given.value ->> ${index})`);
export const numberAt = (index: number) => sql.raw<number>(`cast(given.value ->> ${index} as integer)`);
export const largeNumberAt = (index: number) => sql.raw<number>(`cast(given.value ->> ${index} as bigint)`);

/** The index by minion holds only these assignments, and serves only a query that repeats this. */
export const UNSETTLED = sql<boolean>`(event_seq is null or status = 'lost')`;

/** One value from the row of a connected minion, or null. SQLite, left to itself, would read the table and not the index. */
export function ofConnected(db: Db, id: RawBuilder<string>, column: 'epoch' | 'journal') {
  const table = sql.raw(isPostgres(db) ? 'minions' : 'minions indexed by minions_connected');
  return sql`(select minions.${sql.raw(column)} from ${table} where minions.id = ${id} and left_at is null)`;
}
