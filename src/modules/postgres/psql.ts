// Sends SQL to PostgreSQL through psql.
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { findUser, identityOf } from '../../system/accounts.ts';
import { BrineError, type FailureCode } from '../../system/failure.ts';
import { runProgram, which } from '../../system/programs.ts';

export const connectionParams = {
  user: p.text.optional(),
  host: p.text.optional(),
  port: p.text.optional(),
  maintenance_db: p.text.optional(),
  password: p.text.optional(),
};
export const runas = p.text.optional();
export type Connection = Args<typeof connectionParams> & { readonly runas: string | undefined };

/** States name the same things differently: their `user` is the account that runs psql. */
export const stateConnectionParams = {
  user: p.text.optional(),
  maintenance_db: p.text.optional(),
  db_user: p.text.optional(),
  db_password: p.text.optional(),
  db_host: p.text.optional(),
  db_port: p.text.optional(),
};

export function connectionOf(
  args: Partial<Args<typeof stateConnectionParams>>,
  database = args.maintenance_db,
): Connection {
  const { user, db_user, db_password, db_host, db_port } = args;
  return {
    runas: user || undefined,
    user: db_user,
    password: db_password,
    host: db_host,
    port: db_port,
    maintenance_db: database,
  };
}

/** What a dry run may meet before the server, or the database to connect to, is there. */
export const NOT_YET: readonly FailureCode[] = ['cmd.not_started', 'database.unreachable', 'database.refused'];

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;
/** The `E` form reads the same whatever `standard_conforming_strings` is. */
export const quoteText = (text: string) => `E'${text.replace(/['\\]/g, '$&$&')}'`;

/** psql's own status for a connection that failed. Its own words are in English here; the server's may not be. */
const NO_CONNECTION = 2;
const NO_SERVER =
  /Is the server running|could not translate host name|timeout expired|the database system is|server closed the connection/;

function causeOf(status: number, said: string): FailureCode {
  if (status === NO_CONNECTION) return NO_SERVER.test(said) ? 'database.unreachable' : 'database.refused';
  // These are SQLSTATE codes.
  return /: {2}42501: /.test(said) ? 'permission.denied' : /: {2}53100: /.test(said) ? 'disk.full' : 'database.refused';
}

/** What the statements print. */
export async function runSql(context: Context, given: Connection, sql: string): Promise<string> {
  const option = async (name: string) =>
    str((await callFunction(context, 'config.option', [`postgres.${name}`])) ?? '');
  const host = given.host || (await option('host'));
  const variables = Object.entries({
    PGHOST: host,
    PGPORT: given.port || (await option('port')),
    PGUSER: given.user || (await option('user')),
    PGPASSWORD: given.password ?? (await option('pass')),
    PGDATABASE: given.maintenance_db || (await option('maintenance_db')) || 'postgres',
    PGCLIENTENCODING: 'UTF8',
  }).filter(([, value]) => value !== '');
  // A local socket goes by the caller's account, and only `postgres` is sure to have a role.
  const accountName = given.runas ?? (host === '' || host.startsWith('/') ? 'postgres' : undefined);
  const account = accountName === undefined ? undefined : findUser(accountName);
  if (accountName !== undefined && !account)
    throw new BrineError('cmd.not_started', `there is no user '${accountName}' to run psql as`);
  const timeoutSeconds = Number(await option('timeout'));
  const options = ['--no-psqlrc', '--no-password', '--quiet', '--no-align', '--tuples-only'];
  const { status, stdout, stderr, timedOut } = await runProgram(
    [await postgresProgram(context, 'psql'), ...options, '--set=ON_ERROR_STOP=1', '--set=VERBOSITY=verbose'],
    {
      input: sql,
      cwd: '/',
      env: { PATH: context.environment.PATH, ...Object.fromEntries(variables) },
      identity: account && account.uid !== process.geteuid?.() ? identityOf(account) : undefined,
      timeoutMs: timeoutSeconds > 0 ? timeoutSeconds * 1000 : undefined,
    },
  );
  if (timedOut) throw new BrineError('cmd.timeout', `psql gave no answer in ${timeoutSeconds} seconds`);
  if (status === 0) return stdout.toString();
  // The other lines quote the statement, or are notices.
  const lines = stderr.toString().split('\n');
  const reason = lines.filter((line) => /^(psql: |DETAIL:)|(^|: )\S+: {2}(?!0[01])[\dA-Z]{5}: /.test(line)).join('\n');
  throw new BrineError(causeOf(status, stderr.toString()), `psql failed: ${reason || lines[0] || `status ${status}`}`);
}

export async function postgresProgram(context: Context, name: string): Promise<string> {
  const folder = str((await callFunction(context, 'config.option', ['postgres.bins_dir'])) ?? '');
  const path = which(name, context.environment.PATH) ?? (folder ? which(join(folder, name)) : undefined);
  if (path) return path;
  throw new BrineError('cmd.not_started', `${name} is neither on the PATH nor in postgres.bins_dir`);
}

/** The rows of one of our own queries, whose columns the caller knows. */
export async function selectRows<Row>(context: Context, connection: Connection, query: string): Promise<Row[]> {
  return JSON.parse(
    await runSql(context, connection, `SELECT coalesce(json_agg(t), '[]') FROM (${query}) t;`),
  ) as Row[];
}

/** The rows of a query as dicts of texts. */
export async function selectTexts(
  context: Context,
  connection: Connection,
  query: string,
  writes = false,
): Promise<Dict[]> {
  const copy = `COPY (${query.trim().replace(/;+$/, '')}\n) TO STDOUT WITH CSV HEADER;`;
  const sql = writes ? `START TRANSACTION READ WRITE; ${copy} COMMIT;` : copy;
  const [header = [], ...rows] = parseCsv(await runSql(context, connection, sql));
  return rows.map((row) => new Dict(header.map((name, index) => [name, row[index] ?? ''])));
}

/** Reads the output of `COPY ... WITH CSV`, in which every row ends with a newline. */
export function parseCsv(text: string): string[][] {
  const rows: string[][] = [];
  let row: string[] = [];
  for (const [, quoted, bare = '', end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\n]*))([,\n])/gy)) {
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ',') continue;
    rows.push(row);
    row = [];
  }
  return rows;
}
