// Reads, installs and drops the extensions of a database.
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { compareRpm } from '../pkg/versions.ts';
import { selectByName } from './databases.ts';
import { type Connection, quoteName, quoteText } from './psql.ts';

export const extensionParams = {
  if_not_exists: p.notNeeded,
  schema: textOrNothing,
  ext_version: textOrNothing,
  from_version: p.unsupported,
};
export const dropParams = { if_exists: p.notNeeded, restrict: p.notNeeded, cascade: p.bool.default(false) };

export function availableExtensions(context: Context, connection: Connection): Promise<Dict> {
  return selectByName(context, connection, 'SELECT * FROM pg_catalog.pg_available_extensions', true);
}

export function installedExtensions(context: Context, connection: Connection): Promise<Dict> {
  return selectByName(
    context,
    connection,
    `SELECT extname, extowner, extnamespace, extrelocatable, extversion, nspname AS schema_name
     FROM pg_catalog.pg_extension JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace`,
    true,
  );
}

/** The statements that bring an extension to this version and schema, and whether it is new. It is never downgraded. */
export async function extensionSql(
  context: Context,
  connection: Connection,
  name: string,
  { schema, ext_version }: Pick<Args<typeof extensionParams>, 'schema' | 'ext_version'>,
): Promise<{ sql: string; isNew: boolean }> {
  const found = (await installedExtensions(context, connection)).get(name);
  if (!(found instanceof Dict)) {
    const clauses = [schema && `SCHEMA ${quoteName(schema)}`, ext_version && `VERSION ${quoteText(ext_version)}`];
    return { sql: `CREATE EXTENSION ${quoteName(name)} ${clauses.join(' ')};`, isNew: true };
  }
  const clauses = [
    schema &&
      found.get('extrelocatable') === 't' &&
      found.get('schema_name') !== schema &&
      `SET SCHEMA ${quoteName(schema)}`,
    ext_version && compareRpm(str(found.get('extversion')!), ext_version) < 0 && `UPDATE TO ${quoteText(ext_version)}`,
  ];
  return {
    sql: clauses
      .filter(Boolean)
      .map((clause) => `ALTER EXTENSION ${quoteName(name)} ${clause};`)
      .join('\n'),
    isNew: false,
  };
}

export function dropExtensionSql(name: string, cascades: boolean): string {
  return `DROP EXTENSION IF EXISTS ${quoteName(name)} ${cascades ? 'CASCADE' : 'RESTRICT'};`;
}
