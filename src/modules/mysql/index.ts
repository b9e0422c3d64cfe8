// The functions of `mysql`.
import { orElse } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p, type Params } from '../../contract/params.ts';
import { deepCopy, Dict, dict, type Value } from '../../lang/values.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { type Connection, connectionParams as link, quoteName, runSql, serverVersion } from './client.ts';
import { databaseParams, dropDatabase, findDatabase, saveDatabase } from './databases.ts';
import { addGrant, grantParams, hasGrant, heldGrants, revokeSql, showGrants } from './grants.ts';
import { runUsersSql } from './queries.ts';
import { canLogIn, dropAccount, findAccount, hasLogin, hostParam, loginParams, saveAccount } from './users.ts';

const name = p.text;
const account = { user: name, host: hostParam, ...link };
const { host, password, password_hash, ...otherLoginParams } = loginParams;

/** If it fails, so does the job, and the answer is `fallback`: templates ask before the server is installed. */
function query<P extends Params>(
  example: string,
  doc: string,
  params: P,
  fallback: Value,
  run: (context: Context, args: Args<P>) => Promise<Value>,
): FunctionDeclaration {
  return brief(example, doc, params, (context, args) => orElse(context, deepCopy(fallback), () => run(context, args)));
}

function change<P extends Params>(
  example: string,
  doc: string,
  params: P,
  run: (context: Context, args: Args<P>) => Promise<unknown>,
) {
  return query(example, doc, params, false, (context, args) => run(context, args).then(() => true));
}

async function firstColumn(context: Context, connection: Connection, sql: string): Promise<string[]> {
  return (await runSql(context, connection, sql)).map(([value = '']) => value);
}

export const functions: FunctionDeclaration[] = [
  query('mysql.version', "The server's version, or nothing if it cannot be asked.", link, '', serverVersion),
  query('mysql.status', "The server's counters.", link, new Dict(), async (context, args) => {
    const rows = await runSql(context, args, 'SHOW STATUS;');
    return new Dict(rows.map(([key = '', value = '']) => [key, value]));
  }),
  query(
    "mysql.query shop 'SELECT id FROM orders'",
    'Runs SQL, and gives its rows as texts or the number of rows that it changed.',
    { database: name, query: p.text, ...link },
    false,
    (context, args) => runUsersSql(context, args, args.query),
  ),
  query(
    'mysql.file_query shop salt://shop/schema.sql',
    'Runs the SQL in a file.',
    { database: name, file_name: name, ...link },
    false,
    async (context, args) => {
      const file = await requireSource(context, parseSource(args.file_name, context.saltenv));
      return runUsersSql(context, args, (await file.read()).toString());
    },
  ),

  query('mysql.db_list', 'The names of the databases.', link, [], (context, args) =>
    firstColumn(context, args, 'SHOW DATABASES;'),
  ),
  query('mysql.db_tables shop', 'The tables of a database.', { name, ...link }, false, (context, args) =>
    firstColumn(context, args, `SHOW TABLES IN ${quoteName(args.name)};`),
  ),
  query('mysql.db_exists shop', 'Whether a database exists.', { name, ...link }, false, async (context, args) =>
    Boolean(await findDatabase(context, args, args.name)),
  ),
  query(
    'mysql.db_get shop',
    "A database's character set and collation.",
    { name, ...link },
    new Dict(),
    async (context, args) => dict(await findDatabase(context, args, args.name)),
  ),
  change('mysql.db_create shop utf8mb4', 'Makes a database.', databaseParams, (context, args) =>
    saveDatabase(context, 'CREATE', args),
  ),
  change(
    'mysql.alter_db shop utf8mb4',
    "Changes a database's character set or collation.",
    databaseParams,
    (context, args) => saveDatabase(context, 'ALTER', args),
  ),
  change('mysql.db_remove shop', 'Drops a database.', { name, ...link }, (context, args) =>
    dropDatabase(context, args, args.name),
  ),

  query('mysql.user_list', 'The user and host of every account.', link, [], async (context, args) =>
    (await runSql(context, args, 'SELECT User, Host FROM mysql.user;')).map(([User, Host]) => dict({ User, Host })),
  ),
  query(
    'mysql.user_exists shop',
    'Whether an account exists, and has the password if one is given.',
    { user: name, host, password, password_hash, passwordless: p.bool.default(false), ...otherLoginParams },
    false,
    async (context, args) => {
      const found = await findAccount(context, args, args.user, args.host);
      const isAsked = args.password || args.password_hash || args.passwordless;
      return found !== undefined && (!isAsked || hasLogin(context, args.user, found, args));
    },
  ),
  change(
    'mysql.user_create shop password=secret',
    'Makes an account.',
    { user: name, ...loginParams },
    (context, args) => saveAccount(context, 'CREATE', args.user, args),
  ),
  change(
    'mysql.user_chpass shop password=secret',
    "Changes an account's password.",
    { user: name, ...loginParams },
    (context, args) => saveAccount(context, 'ALTER', args.user, args),
  ),
  change('mysql.user_remove shop', 'Drops an account.', account, (context, args) =>
    dropAccount(context, args, args.user, args.host),
  ),
  query(
    'mysql.verify_login shop secret',
    'Whether a user can log in with a password.',
    { user: name, password, ...link },
    false,
    (context, args) => canLogIn(context, args, args.user, args.password),
  ),

  query(
    'mysql.user_grants shop',
    "An account's grants, or False if there is no such account.",
    account,
    false,
    async (context, args) => (await showGrants(context, args, args.user, args.host)) ?? false,
  ),
  query(
    "mysql.grant_exists SELECT 'shop.*' ann",
    'Whether an account has all of these privileges.',
    grantParams,
    false,
    async (context, args) => hasGrant(await heldGrants(context, args), args),
  ),
  change("mysql.grant_add SELECT 'shop.*' ann", 'Grants privileges.', grantParams, (context, args) =>
    addGrant(context, args),
  ),
  change("mysql.grant_revoke SELECT 'shop.*' ann", 'Revokes privileges.', grantParams, async (context, args) =>
    runSql(context, args, revokeSql(await heldGrants(context, args), args)),
  ),
];

export const notes = [
  'Under `test=True`, a server that is missing, down or refuses the login counts as a pending change if the run ' +
    'has other states, which may yet set it up. The comment gives the reason.',
  'Everything goes through the `mariadb` or `mysql` client, so no Python driver is needed. What a call leaves ' +
    'out comes from `mysql.host`, `mysql.port`, `mysql.user`, `mysql.pass`, `mysql.db`, `mysql.unix_socket` and ' +
    '`mysql.default_file` in the settings, grains or pillar. No other option file is read, and the connection ' +
    'always uses utf8mb4.',
  'Tested with MariaDB 10.11. MySQL is untested; from 8.4 it needs `auth_plugin: caching_sha2_password`.',
  '`mysql.query` gives NULL as the text `NULL`, and no column names for a result without rows. Of several ' +
    'statements, only one may give rows. Replication, plugins and table maintenance are not supported.',
];
