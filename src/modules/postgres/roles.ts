// Reads, makes and changes roles.
import type { Context } from '../../contract/context.ts';
import { commaList, optionalSwitch } from '../../contract/lenient.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { hashPassword, methodParam } from './passwords.ts';
import { type Connection, quoteName, quoteText, runSql, selectRows } from './psql.ts';

/** Each argument's keyword in SQL. */
export const SWITCHES = {
  createdb: 'CREATEDB',
  createroles: 'CREATEROLE',
  inherit: 'INHERIT',
  login: 'LOGIN',
  superuser: 'SUPERUSER',
  replication: 'REPLICATION',
} as const;
export const SWITCH_NAMES = Object.keys(SWITCHES) as (keyof typeof SWITCHES)[];

/** Empty, from False, for no password. */
export const passwordParam = new Param('text, or False for none', (value) =>
  value === false ? '' : value === '' || value === true ? undefined : p.text.read(value),
).optional();

export const roleParams = {
  createdb: optionalSwitch,
  createroles: optionalSwitch,
  inherit: optionalSwitch,
  login: optionalSwitch,
  connlimit: p.int.optional(),
  encrypted: methodParam,
  superuser: optionalSwitch,
  replication: optionalSwitch,
  rolepassword: passwordParam,
  valid_until: p.text.optional(),
  groups: commaList.optional(),
};
export type RoleSettings = Partial<Args<typeof roleParams>>;

export type Role = Readonly<Record<keyof typeof SWITCHES, boolean>> & {
  readonly name: string;
  readonly connlimit: number;
  readonly expiry: string | null;
  readonly settings: string;
  readonly groups: string[];
  readonly password: string | null;
};

/** Only a superuser may read passwords. */
export function listRoles(
  context: Context,
  connection: Connection,
  withPasswords: boolean,
  name?: string,
): Promise<Role[]> {
  return selectRows<Role>(
    context,
    connection,
    `SELECT rolname AS name, rolcreatedb AS createdb, rolcreaterole AS createroles, rolinherit AS inherit,
       rolcanlogin AS login, rolsuper AS superuser, rolreplication AS replication, rolconnlimit AS connlimit,
       rolvaliduntil::timestamp(0) AS expiry, coalesce(rolconfig::text, '') AS settings,
       ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_catalog.pg_auth_members WHERE member = r.oid ORDER BY 1) AS groups,
       ${withPasswords ? '(SELECT rolpassword FROM pg_catalog.pg_authid WHERE oid = r.oid)' : 'NULL'} AS password
     FROM pg_catalog.pg_roles r ${name === undefined ? '' : `WHERE rolname = ${quoteText(name)}`}`,
  );
}

export function describeRole(role: Role, withPassword: boolean): Dict {
  return dict({
    superuser: role.superuser,
    'inherits privileges': role.inherit,
    'can create roles': role.createroles,
    'can create databases': role.createdb,
    'can update system catalogs': null,
    'can login': role.login,
    replication: role.replication,
    connections: role.connlimit,
    'expiry time': role.expiry,
    'defaults variables': role.settings,
    password: withPassword ? (role.password ?? '') : undefined,
    groups: role.groups,
  });
}

async function passwordClause(
  context: Context,
  connection: Connection,
  name: string,
  settings: RoleSettings,
): Promise<string> {
  if (settings.rolepassword === undefined) return '';
  if (settings.rolepassword === '') return 'PASSWORD NULL';
  const usual = async () =>
    (await runSql(context, connection, 'SHOW password_encryption;')).startsWith('scram') ? 'scram-sha-256' : 'md5';
  return `PASSWORD ${quoteText(hashPassword(name, settings.rolepassword, settings.encrypted ?? (await usual())))}`;
}

/** In one transaction. What is left out is left alone. */
export async function saveRole(
  context: Context,
  connection: Connection,
  verb: 'CREATE' | 'ALTER',
  name: string,
  settings: RoleSettings,
): Promise<void> {
  const clauses = [
    ...SWITCH_NAMES.map((key) => settings[key] !== undefined && `${settings[key] ? '' : 'NO'}${SWITCHES[key]}`),
    settings.connlimit !== undefined && `CONNECTION LIMIT ${settings.connlimit}`,
    await passwordClause(context, connection, name, settings),
    settings.valid_until && `VALID UNTIL ${quoteText(settings.valid_until)}`,
  ];
  const grants = (settings.groups ?? []).map((group) => `GRANT ${quoteName(group)} TO ${quoteName(name)};`);
  const statement = `${verb} ROLE ${quoteName(name)} ${clauses.filter(Boolean).join(' ')};`;
  await runSql(context, connection, ['BEGIN;', statement, ...grants, 'COMMIT;'].join('\n'));
}

export function dropRole(context: Context, connection: Connection, name: string): Promise<string> {
  return runSql(context, connection, `DROP ROLE ${quoteName(name)};`);
}
