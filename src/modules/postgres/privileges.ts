// Reads, grants and revokes privileges.
import type { Context } from '../../contract/context.ts';
import { commaList } from '../../contract/lenient.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { BrineError } from '../../system/failure.ts';
import { type Connection, quoteName, quoteText, selectRows } from './psql.ts';

const objectType = p.oneOf('table', 'sequence', 'schema', 'tablespace', 'language', 'database', 'function', 'group');

export const privilegeParams = {
  name: p.text,
  object_name: p.text,
  object_type: new Param(objectType.expects, (value) => objectType.read(p.text.read(value)?.toLowerCase() ?? null)),
  privileges: commaList.default([]),
  grant_option: p.bool.default(false),
  prepend: p.text.default('public'),
};
type PrivilegeArgs = Args<typeof privilegeParams>;
type Subject = Pick<PrivilegeArgs, 'object_name' | 'object_type' | 'prepend'>;

interface Grant {
  readonly grantee: string;
  readonly privilege: string;
  readonly grantable: boolean;
}

interface Guarded {
  /** Quoted by the server. */
  readonly name: string;
  readonly grants: Grant[] | null;
  /** Every privilege that this server has for such an object. */
  readonly possible: string[];
}

const isEvery = ({ object_name, object_type }: Subject) =>
  object_name === 'ALL' && ['table', 'sequence', 'function'].includes(object_type);

/** A query for each object's name, privileges and owner, and its letter for `acldefault`. */
function objectsQuery(subject: Subject): string {
  const { object_name, object_type, prepend } = subject;
  const name = quoteText(object_name);
  const inSchema = (column: string) =>
    `${column} = (SELECT oid FROM pg_namespace WHERE nspname = ${quoteText(prepend)})`;
  const plain = (catalog: string, prefix: string, letter: string, owner = 'owner') =>
    `SELECT quote_ident(${prefix}name), ${prefix}acl, ${prefix}${owner}, '${letter}' FROM ${catalog} WHERE ${prefix}name = ${name}`;
  const relations = (kinds: string, letter: string) =>
    `SELECT oid::regclass::text, relacl, relowner, '${letter}' FROM pg_class
     WHERE relkind IN (${kinds}) AND ${inSchema('relnamespace')} AND ${isEvery(subject) ? 'true' : `relname = ${name}`}`;
  const isFunction = object_name.includes('(')
    ? `oid = to_regprocedure(${quoteText(`${quoteName(prepend)}.${object_name}`)})`
    : `proname = ${name}`;
  return {
    table: relations("'r', 'p', 'v', 'm', 'f'", 'r'),
    sequence: relations("'S'", 's'),
    schema: plain('pg_namespace', 'nsp', 'n'),
    tablespace: plain('pg_tablespace', 'spc', 't'),
    language: plain('pg_language', 'lan', 'l'),
    database: plain('pg_database', 'dat', 'd', 'dba'),
    function: `SELECT oid::regprocedure::text, proacl, proowner, 'f' FROM pg_proc
      WHERE prokind <> 'p' AND ${inSchema('pronamespace')} AND ${isEvery(subject) ? 'true' : isFunction}`,
    group: '',
  }[object_type];
}

/** Membership of a group counts as its one privilege. */
export function findGuarded(context: Context, connection: Connection, subject: Subject): Promise<Guarded[]> {
  const query =
    subject.object_type === 'group'
      ? `SELECT quote_ident(rolname) AS name, ARRAY['MEMBER'] AS possible,
           (SELECT json_agg(json_build_object('grantee', pg_get_userbyid(member), 'privilege', 'MEMBER', 'grantable', admin_option))
            FROM pg_auth_members WHERE roleid = r.oid) AS grants
         FROM pg_roles r WHERE rolname = ${quoteText(subject.object_name)}`
      : `SELECT name, ARRAY(SELECT DISTINCT privilege_type FROM aclexplode(acldefault(letter::"char", owner))) AS possible,
           (SELECT json_agg(json_build_object('grantee', CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
              'privilege', privilege_type, 'grantable', is_grantable))
            FROM aclexplode(coalesce(acl, acldefault(letter::"char", owner)))) AS grants
         FROM (${objectsQuery(subject)}) AS objects (name, acl, owner, letter)`;
  return selectRows<Guarded>(context, connection, query);
}

function wantedOf({ possible }: Guarded, { privileges, object_type }: PrivilegeArgs): string[] {
  const wanted = privileges.map((privilege) => privilege.toUpperCase().replace(/^TEMP$/, 'TEMPORARY'));
  if (object_type === 'group' || wanted.some((privilege) => /^ALL( PRIVILEGES)?$/.test(privilege))) return possible;
  if (wanted.length > 0 && wanted.every((privilege) => possible.includes(privilege))) return wanted;
  throw new BrineError(
    'argument.invalid',
    `the 'privileges' of a ${object_type} must be ALL, or some of ${possible.join(', ')}`,
  );
}

/** Empty if there is nothing to do. */
export async function privilegeSql(
  context: Context,
  connection: Connection,
  args: PrivilegeArgs,
  verb: 'GRANT' | 'REVOKE',
): Promise<string> {
  const objects = await findGuarded(context, connection, args);
  if (objects.length === 0 && verb === 'GRANT' && !isEvery(args))
    throw new BrineError('database.refused', `there is no ${args.object_type} ${args.object_name}`);
  const isPublic = args.name.toLowerCase() === 'public';
  const [grantee, role] = isPublic ? ['public', 'PUBLIC'] : [args.name, quoteName(args.name)];
  const isGroup = args.object_type === 'group';
  const passesOn = args.grant_option && verb === 'GRANT';
  const statements = objects.flatMap((object) => {
    const has = (privilege: string) =>
      (object.grants ?? []).some(
        (each) => each.grantee === grantee && each.privilege === privilege && (each.grantable || !passesOn),
      );
    const wrong = wantedOf(object, args).filter((privilege) => has(privilege) !== (verb === 'GRANT'));
    const what = isGroup ? object.name : `${wrong.join(', ')} ON ${args.object_type} ${object.name}`;
    const option = passesOn ? ` WITH ${isGroup ? 'ADMIN' : 'GRANT'} OPTION` : '';
    return wrong.length === 0 ? [] : [`${verb} ${what} ${verb === 'GRANT' ? 'TO' : 'FROM'} ${role}${option};`];
  });
  return statements.length === 0 ? '' : ['BEGIN;', ...statements, 'COMMIT;'].join('\n');
}
