// Reads, makes and changes accounts.
import { createHash } from 'node:crypto';
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { BrineError, failureCodeOf } from '../../system/failure.ts';
import {
  type Connection,
  connectionParams,
  quoteAccount,
  quoteName,
  quoteText,
  runSql,
  serverVersion,
} from './client.ts';

const NATIVE = 'mysql_native_password';
const off = p.bool.default(false);

export const hostParam = p.text.default('localhost');
export const loginParams = {
  host: hostParam,
  password: textOrNothing,
  password_hash: textOrNothing,
  allow_passwordless: off,
  unix_socket: off,
  password_column: p.notNeeded,
  auth_plugin: p.text.default(NATIVE),
  ...connectionParams,
};
export type Login = Args<typeof loginParams>;

export interface Account {
  readonly plugin: string;
  readonly hash: string;
}

export async function findAccount(
  context: Context,
  connection: Connection,
  user: string,
  host: string,
): Promise<Account | undefined> {
  const where = `User = ${quoteText(user)} AND LOWER(Host) = LOWER(${quoteText(host)})`;
  const [row] = await runSql(
    context,
    connection,
    `SELECT plugin, COALESCE(authentication_string, '') FROM mysql.user WHERE ${where};`,
  );
  return row && { plugin: row[0] || NATIVE, hash: row[1] ?? '' };
}

function nativeHash(password: string): string {
  const once = createHash('sha1').update(password).digest();
  return `*${createHash('sha1').update(once).digest('hex').toUpperCase()}`;
}

export async function canLogIn(
  context: Context,
  connection: Connection,
  user: string,
  password: string,
): Promise<boolean> {
  try {
    await runSql(context, { ...connection, connection_user: user, connection_pass: password, connection_db: '' }, '');
    return true;
  } catch (error) {
    if (failureCodeOf(error) === 'database.refused') return false;
    throw error;
  }
}

/** Other plugins salt their hashes, so only logging in can tell. */
export async function hasLogin(
  context: Context,
  user: string,
  { plugin, hash }: Account,
  login: Login,
): Promise<boolean> {
  if (login.password)
    return plugin === NATIVE
      ? hash === nativeHash(login.password)
      : !plugin.endsWith('_socket') && canLogIn(context, login, user, login.password);
  if (login.password_hash) return hash === login.password_hash;
  return login.unix_socket ? plugin.endsWith('_socket') : hash === '';
}

export function checkLogin({ password, password_hash, allow_passwordless, unix_socket }: Login): void {
  if (password || password_hash || allow_passwordless || unix_socket) return;
  throw new BrineError('argument.invalid', "give 'password', 'password_hash', 'unix_socket' or 'allow_passwordless'");
}

/** With the usual plugin only the hash is sent, so that the password cannot reach the server's log. */
async function identification(context: Context, login: Login): Promise<string> {
  const { password, password_hash, auth_plugin } = login;
  const withPlugin = `WITH ${quoteName(auth_plugin)}`;
  if (password && auth_plugin === NATIVE) return `${withPlugin} AS ${quoteText(nativeHash(password))}`;
  if (!password && password_hash) return `${withPlugin} AS ${quoteText(password_hash)}`;
  const isMariaDb = (await serverVersion(context, login)).includes('MariaDB');
  if (password)
    return `${withPlugin} ${isMariaDb ? `AS PASSWORD(${quoteText(password)})` : `BY ${quoteText(password)}`}`;
  return login.unix_socket ? `WITH ${isMariaDb ? 'unix_socket' : 'auth_socket'}` : "BY ''";
}

export async function saveAccount(
  context: Context,
  verb: 'CREATE' | 'ALTER',
  user: string,
  login: Login,
): Promise<void> {
  checkLogin(login);
  await runSql(
    context,
    login,
    `${verb} USER ${quoteAccount(user, login.host)} IDENTIFIED ${await identification(context, login)};`,
  );
}

export async function dropAccount(context: Context, connection: Connection, user: string, host: string): Promise<void> {
  await runSql(context, connection, `DROP USER ${quoteAccount(user, host)};`);
}
