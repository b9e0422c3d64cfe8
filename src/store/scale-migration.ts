// Indexes whose upkeep does not grow with the history.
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
