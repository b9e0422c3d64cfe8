// Reads, makes and changes databases and their schemas.
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import type { Args } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { type Connection, quoteName, quoteText, runSql, selectTexts } from './psql.ts';

export const databaseParams = {
  tablespace: textOrNothing,
  encoding: textOrNothing,
  lc_collate: textOrNothing,
  lc_ctype: textOrNothing,
  owner: textOrNothing,
  template: textOrNothing,
};

/** The rows of a query by their first column, which is taken out of them unless `keepsKey`. */
export async function selectByName(
  context: Context,
  connection: Connection,
  query: string,
  keepsKey = false,
): Promise<Dict> {
  const rows = await selectTexts(context, connection, query);
  return new Dict(rows.map((row) => [[...row.values()][0]!, new Dict([...row].slice(keepsKey ? 0 : 1))]));
}

export function listDatabases(context: Context, connection: Connection): Promise<Dict> {
  return selectByName(
    context,
    connection,
    `SELECT datname, pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
       datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace"
     FROM pg_catalog.pg_database JOIN pg_catalog.pg_tablespace t ON t.oid = dattablespace`,
  );
}

export function createDatabase(
  context: Context,
  connection: Connection,
  name: string,
  settings: Args<typeof databaseParams>,
) {
  const { tablespace, encoding, lc_collate, lc_ctype, owner, template } = settings;
  const clauses = [
    owner && `OWNER ${quoteName(owner)}`,
    template && `TEMPLATE ${quoteName(template)}`,
    encoding && `ENCODING ${quoteText(encoding)}`,
    lc_collate && `LC_COLLATE ${quoteText(lc_collate)}`,
    lc_ctype && `LC_CTYPE ${quoteText(lc_ctype)}`,
    tablespace && `TABLESPACE ${quoteName(tablespace)}`,
  ];
  return runSql(context, connection, `CREATE DATABASE ${quoteName(name)} ${clauses.join(' ')};`);
}

/** What belongs to an extension, and a sequence that belongs to a table, cannot be given away alone. */
export function giveContents(
  context: Context,
  connection: Connection,
  database: string,
  owner: string,
): Promise<string> {
  const isOwn = (oid: string) =>
    `nspname !~ '^(pg_|information_schema$)' AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = ${oid} AND deptype = 'e')`;
  const alter = (kind: string, name: string) =>
    `SELECT format('ALTER ${kind} %s OWNER TO %I', ${name}, ${quoteText(owner)})`;
  return runSql(
    context,
    { ...connection, maintenance_db: database },
    `BEGIN;
     ${alter('SCHEMA', 'quote_ident(nspname)')} FROM pg_namespace n WHERE ${isOwn('n.oid')} UNION ALL
     ${alter('TABLE', 'c.oid::regclass')} FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
       WHERE ${isOwn('c.oid')} AND (relkind IN ('r', 'p', 'v', 'm', 'f') OR relkind = 'S'
         AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i'))) UNION ALL
     ${alter('ROUTINE', 'f.oid::regprocedure')} FROM pg_proc f JOIN pg_namespace n ON n.oid = pronamespace
       WHERE ${isOwn('f.oid')} \\gexec
     COMMIT;`,
  );
}

export async function alterDatabase(
  context: Context,
  connection: Connection,
  name: string,
  { tablespace, owner, owner_recurse }: { tablespace: string; owner: string; owner_recurse: boolean },
): Promise<void> {
  // The contents go first: once the database has its owner, a state sees nothing left to do.
  if (owner && owner_recurse) await giveContents(context, connection, name, owner);
  const clauses = [owner && `OWNER TO ${quoteName(owner)}`, tablespace && `SET TABLESPACE ${quoteName(tablespace)}`];
  await runSql(
    context,
    connection,
    clauses
      .filter(Boolean)
      .map((clause) => `ALTER DATABASE ${quoteName(name)} ${clause};`)
      .join('\n'),
  );
}

export function dropDatabase(context: Context, connection: Connection, name: string): Promise<string> {
  return runSql(context, connection, `DROP DATABASE ${quoteName(name)};`);
}

export function listSchemas(context: Context, connection: Connection): Promise<Dict> {
  return selectByName(
    context,
    connection,
    'SELECT nspname, pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_catalog.pg_namespace',
  );
}

export function createSchema(context: Context, connection: Connection, name: string, owner: string): Promise<string> {
  return runSql(
    context,
    connection,
    `CREATE SCHEMA ${quoteName(name)} ${owner && `AUTHORIZATION ${quoteName(owner)}`};`,
  );
}

export function dropSchema(context: Context, connection: Connection, name: string): Promise<string> {
  return runSql(context, connection, `DROP SCHEMA ${quoteName(name)};`);
}
