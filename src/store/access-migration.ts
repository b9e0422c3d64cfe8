// A step of the schema: tokens, and the columns by which jobs are listed.
import { sql } from 'kysely';
import { decodeSpec } from '../link/job.ts';
import type { Engine } from './engine.ts';
import { listedAs, recentJobs } from './jobs.ts';
import type { Db } from './schema.ts';

export async function addAccess(db: Db, { types }: Engine): Promise<void> {
  const { schema } = db;
  const text = sql.raw(types.text);
  await schema
    .createTable('tokens')
    .addColumn('hash', text, (column) => column.primaryKey().notNull())
    .addColumn('backend', text, (column) => column.notNull())
    .addColumn('name', text, (column) => column.notNull())
    .addColumn('detail', sql.raw(types.blob), (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('expires_at', 'bigint')
    .execute();
  for (const column of ['fun', 'user_name', 'login']) await schema.alterTable('jobs').addColumn(column, text).execute();
  await sql`create index jobs_by_login on jobs (login, jid) where login is not null`.execute(db);
  for await (const { jid, spec } of recentJobs(db))
    await db
      .updateTable('jobs')
      .set(listedAs(decodeSpec(spec)))
      .where('jid', '=', jid)
      .execute();
}
