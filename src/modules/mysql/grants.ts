// Reads, grants and revokes privileges.
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { type Connection, connectionParams, quoteAccount, quoteName, quoteText, runSql } from './client.ts';
import { findAccount, hostParam } from './users.ts';

export const grantParams = {
  grant: p.textList,
  database: p.text,
  user: p.text,
  host: hostParam,
  grant_option: p.bool.default(false),
  escape: p.bool.default(true),
  ssl_option: p.value.default(false),
  ...connectionParams,
};
type GrantArgs = Args<typeof grantParams>;

const ALL = 'ALL PRIVILEGES';
const OPTION = 'GRANT OPTION';
/** MariaDB shows some privileges under other names than it takes. */
const SYNONYMS = new Map([
  ['ALL', ALL],
  ['BINLOG MONITOR', 'REPLICATION CLIENT'],
  ['REPLICATION REPLICA', 'REPLICATION SLAVE'],
  ['REPLICA MONITOR', 'SLAVE MONITOR'],
]);
const NAME = String.raw`\*|\x60(?:[^\x60]|\x60\x60)+\x60`;
const unquote = (name: string) => name.trim().replace(/^`(.*)`$/s, (_, inner: string) => inner.replaceAll('``', '`'));

/** One entry for each privilege, and for each column of one that names columns. */
export function parsePrivileges(text: string): string[] {
  return text.split(/,(?![^(]*\))/).flatMap((item) => {
    const [, words, columns] = /^\s*([a-z_][a-z_\s]*?)\s*(?:\((.+)\))?\s*$/is.exec(item) ?? [];
    if (!words) throw new BrineError('argument.invalid', `'${item.trim()}' is not a privilege`);
    const name = words.toUpperCase().replace(/\s+/g, ' ');
    const privilege = SYNONYMS.get(name) ?? name;
    return columns
      ? columns.split(',').map((column) => `${privilege} (${quoteName(unquote(column).toLowerCase())})`)
      : [privilege];
  });
}

/** In a grant on a whole database, `_` is a wildcard unless it is escaped. */
function quoteLevel({ database, escape }: GrantArgs): string {
  const [, schema, table = ''] = /^(.+)\.([^.]+)$/s.exec(database) ?? [];
  if (!schema)
    throw new BrineError(
      'argument.invalid',
      `'database' must be of the form DATABASE.TABLE, such as shop.*, not '${database}'`,
    );
  const quote = (name: string) => (name === '*' ? name : quoteName(escape ? name : unquote(name)));
  return `${quote(escape && table === '*' ? schema.replace(/\\?_/g, '\\_') : schema)}.${quote(table)}`;
}

export async function showGrants(
  context: Context,
  connection: Connection,
  user: string,
  host: string,
): Promise<string[] | undefined> {
  if (!(await findAccount(context, connection, user, host))) return undefined;
  const rows = await runSql(context, connection, `SHOW GRANTS FOR ${quoteAccount(user, host)};`);
  return rows.map(([line = '']) => line.replace(/ IDENTIFIED (BY|VIA) .*?(?= REQUIRE | WITH |$)/, ''));
}

export interface Held {
  /** As the server writes it. */
  readonly level: string;
  readonly privileges: readonly string[];
}

/** What the account has at this level, with or without an escaped `_`. */
export async function heldGrants(context: Context, args: GrantArgs): Promise<Held[]> {
  const plain = (level: string) => level.replaceAll('\\', '');
  const wanted = plain(quoteLevel(args));
  const pattern = new RegExp(String.raw`^GRANT (.+?) ON ((?:${NAME})\.(?:${NAME})) TO `, 's');
  return ((await showGrants(context, args, args.user, args.host)) ?? []).flatMap((line) => {
    const [, privileges = '', level] = pattern.exec(line) ?? [];
    if (!level || plain(level) !== wanted) return [];
    return [
      { level, privileges: [...parsePrivileges(privileges), ...(/ WITH .*GRANT OPTION/.test(line) ? [OPTION] : [])] },
    ];
  });
}

function wantedPrivileges({ grant, grant_option }: GrantArgs): string[] {
  return [...parsePrivileges(grant.join(',')), ...(grant_option ? [OPTION] : [])];
}

function covers(held: readonly string[], privilege: string): boolean {
  // MySQL 8 spells out ALL on *.*, and these are its marks.
  const hasAll =
    held.includes(ALL) ||
    ['SUPER', 'CREATE ROLE', 'CREATE TABLESPACE', 'SHUTDOWN', 'SELECT'].every((each) => held.includes(each));
  return held.includes(privilege) || (hasAll && privilege !== OPTION);
}

export function hasGrant(held: readonly Held[], args: GrantArgs): boolean {
  const all = held.flatMap(({ privileges }) => privileges);
  return wantedPrivileges(args).every(
    (privilege) => covers(all, privilege) || (privilege === 'USAGE' && held.length > 0),
  );
}

function requirementOf(option: Value): string {
  const parts = asList(option).flatMap((item): [Value, Value][] => (item instanceof Dict ? [...item] : [[item, true]]));
  return parts
    .filter(([, value]) => isTruthy(value))
    .map(([key, value]) => {
      const word = key === true ? 'SSL' : str(key).toUpperCase();
      if (word === 'SSL' || word === 'X509') return word;
      if (['CIPHER', 'ISSUER', 'SUBJECT'].includes(word)) return `${word} ${quoteText(str(value))}`;
      throw new BrineError('argument.invalid', `'ssl_option' takes SSL, X509, CIPHER, ISSUER and SUBJECT, not ${word}`);
    })
    .join(' AND ');
}

/** ALL cannot stand in a list with another privilege. */
function statements(
  verb: 'GRANT' | 'REVOKE',
  privileges: readonly string[],
  level: string,
  { user, host }: GrantArgs,
): string[] {
  const lists = [
    privileges.includes(ALL) ? [ALL] : privileges.filter((each) => each !== OPTION),
    privileges.filter((each) => each === OPTION),
  ];
  return lists
    .filter((list) => list.length > 0)
    .map(
      (list) =>
        `${verb} ${[...new Set(list)].join(', ')} ON ${level} ${verb === 'GRANT' ? 'TO' : 'FROM'} ${quoteAccount(user, host)};`,
    );
}

/** `toRevoke` goes first, in the same session. */
export async function addGrant(context: Context, args: GrantArgs, toRevoke: readonly Held[] = []): Promise<void> {
  // MariaDB would make the account, without a password.
  if (!(await findAccount(context, args, args.user, args.host)))
    throw new BrineError('database.refused', `there is no account ${quoteAccount(args.user, args.host)}`);
  const requirement = isTruthy(args.ssl_option) && requirementOf(args.ssl_option);
  const sql = [
    ...(requirement ? [`ALTER USER ${quoteAccount(args.user, args.host)} REQUIRE ${requirement};`] : []),
    ...toRevoke.flatMap(({ level, privileges }) => statements('REVOKE', privileges, level, args)),
    ...statements('GRANT', wantedPrivileges(args), quoteLevel(args), args),
  ];
  await runSql(context, args, sql.join('\n'));
}

/** Empty if the account has none of the privileges. */
export function revokeSql(held: readonly Held[], args: GrantArgs): string {
  return held
    .flatMap(({ level, privileges }) => {
      const hasAny = privileges.some((each) => each !== 'USAGE' && each !== OPTION);
      const present = wantedPrivileges(args).filter(
        (each) => each !== 'USAGE' && (each === ALL ? hasAny : covers(privileges, each)),
      );
      return statements('REVOKE', present, level, args);
    })
    .join('\n');
}
