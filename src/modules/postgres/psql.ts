// Sends SQL to PostgreSQL through psql.
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { findUser, identityOf } from '../../system/accounts.ts';
import { failure } from '../../system/failure.ts';
import { runProgram } from '../../system/programs.ts';

export const connectionParams = {
  user: p.text.optional(),
  host: p.text.optional(),
  port: p.text.optional(),
  maintenance_db: p.text.optional(),
  password: p.text.optional(),
};
export const runas = p.text.optional();
export type Connection = Args<typeof connectionParams> & { readonly runas: string | undefined };

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;
/** The `E` form reads the same whatever `standard_conforming_strings` is. */
export const quoteText = (text: string) => `E'${text.replace(/['\\]/g, '$&$&')}'`;

/**
 * What the statements print. If they fail, so does the job, and the answer is undefined: templates ask about a
 * database before the states that install it have run.
 */
export async function runSql(context: Context, given: Connection, sql: string): Promise<string | undefined> {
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
  const refuse = (reason: string) => {
    context.log.error(`psql failed: ${reason}`);
    context.job.fail(1, failure('function.failed'));
    return undefined;
  };
  // A local socket goes by the caller's account, and only `postgres` is sure to have a role.
  const accountName = given.runas ?? (host === '' || host.startsWith('/') ? 'postgres' : undefined);
  const account = accountName === undefined ? undefined : findUser(accountName);
  if (accountName !== undefined && !account) return refuse(`there is no user '${accountName}' to run it as`);
  const timeoutSeconds = Number(await option('timeout'));
  const { status, stdout, stderr } = await runProgram(
    ['psql', '--no-psqlrc', '--no-password', '--quiet', '--no-align', '--tuples-only', '--set=ON_ERROR_STOP=1'],
    {
      input: sql,
      cwd: '/',
      env: { PATH: context.environment.PATH, ...Object.fromEntries(variables) },
      identity: account && account.uid !== process.geteuid?.() ? identityOf(account) : undefined,
      timeoutMs: timeoutSeconds > 0 ? timeoutSeconds * 1000 : undefined,
    },
  );
  // Later lines quote the statement.
  return status === 0 ? stdout.toString() : refuse(stderr.toString().split('\n', 1)[0] || `status ${status}`);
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
