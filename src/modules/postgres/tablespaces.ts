// Reads, makes and changes tablespaces.
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import type { Dict } from '../../lang/values.ts';
import { selectByName } from './databases.ts';
import { type Connection, quoteName, quoteText, runSql } from './psql.ts';

export function listTablespaces(context: Context, connection: Connection): Promise<Dict> {
  return selectByName(
    context,
    connection,
    `SELECT spcname, pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
       pg_tablespace_location(oid) AS "Location"
     FROM pg_catalog.pg_tablespace`,
  );
}

const optionList = (options: Dict) =>
  `(${Array.from(options, ([name, value]) => `${quoteName(str(name))} = ${quoteText(str(value))}`).join(', ')})`;

interface Settings {
  readonly owner: string;
  readonly options: Dict | undefined;
}

export function createTablespace(
  context: Context,
  connection: Connection,
  name: string,
  location: string,
  { owner, options }: Settings,
) {
  const clauses = [
    owner && `OWNER ${quoteName(owner)}`,
    `LOCATION ${quoteText(location)}`,
    options?.size ? `WITH ${optionList(options)}` : '',
  ];
  return runSql(context, connection, `CREATE TABLESPACE ${quoteName(name)} ${clauses.join(' ')};`);
}

/** All or nothing. */
export function alterTablespace(context: Context, connection: Connection, name: string, { owner, options }: Settings) {
  const clauses = [owner && `OWNER TO ${quoteName(owner)}`, options?.size ? `SET ${optionList(options)}` : ''];
  const statements = clauses.filter(Boolean).map((clause) => `ALTER TABLESPACE ${quoteName(name)} ${clause};`);
  return runSql(context, connection, `BEGIN; ${statements.join(' ')} COMMIT;`);
}

export function dropTablespace(context: Context, connection: Connection, name: string) {
  return runSql(context, connection, `DROP TABLESPACE ${quoteName(name)};`);
}
