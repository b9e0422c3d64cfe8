// A step of the schema: tokens, and the columns by which jobs are listed.
import { sql } from 'kysely';
import { decodeSpec } from '../link/job.ts';
import type { Engine } from './engine.ts';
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
  const unfilled = db.selectFrom('jobs').select(['jid', 'spec']).orderBy('jid').limit(200);
  for (
    let page = await unfilled.execute();
    page.length > 0;
    page = await unfilled.where('jid', '>', page.at(-1)!.jid).execute()
  ) {
    for (const { jid, spec } of page) {
      const { fun, user } = decodeSpec(spec);
      const [called, by] = [String(fun), user].map((each) => each.slice(0, 1000).replaceAll('\0', ''));
      await db.updateTable('jobs').set({ fun: called, user_name: by }).where('jid', '=', jid).execute();
    }
  }
}
