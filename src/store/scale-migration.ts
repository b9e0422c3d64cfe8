// Indexes for large fleets and long histories.
import { sql } from 'kysely';
import type { Db } from './schema.ts';

export async function narrowIndexes(db: Db): Promise<void> {
  for (const statement of [
    'alter table assignments add column of_states integer not null default 0',
    "update assignments set of_states = 1 where jid in (select jid from jobs where fun like 'state.%')",
    'create index assignments_of_states on assignments (minion, jid) where of_states = 1',
    'drop index assignments_by_minion',
    "create index assignments_by_minion on assignments (minion, status) where (event_seq is null or status = 'lost')",
    'create index minions_by_master on minions (master, id) where left_at is null and syndic is null',
  ])
    await sql.raw(statement).execute(db);
}

/** A job asks three times about each minion's connection. The table's rows, with grains and pillar, take a page each. */
export async function indexConnections(db: Db): Promise<void> {
  await sql`create index minions_connected on minions (id, epoch, journal, left_at) where left_at is null`.execute(db);
}
