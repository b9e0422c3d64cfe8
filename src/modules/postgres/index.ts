// The functions of `postgres`.
import { orElse } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p, type Params } from '../../contract/params.ts';
import { deepCopy, Dict, type Value } from '../../lang/values.ts';
import { clusterId, clusterName, clusterParams, createCluster, dropCluster, listClusters } from './clusters.ts';
import {
  alterDatabase,
  createDatabase,
  createSchema,
  databaseParams,
  dropDatabase,
  dropSchema,
  giveContents,
  listDatabases,
  listSchemas,
} from './databases.ts';
import {
  availableExtensions,
  dropExtensionSql,
  dropParams,
  extensionParams,
  extensionSql,
  installedExtensions,
} from './extensions.ts';
import { findGuarded, privilegeParams, privilegeSql } from './privileges.ts';
import {
  type Connection,
  connectionOf,
  connectionParams,
  runas,
  runSql,
  selectTexts,
  stateConnectionParams,
} from './psql.ts';
import { describeRole, dropRole, listRoles, roleParams, saveRole } from './roles.ts';
import { createTablespace, dropTablespace, listTablespaces } from './tablespaces.ts';

const off = p.bool.default(false);
const name = p.text;
const link = { ...connectionParams, runas };
const { maintenance_db: _database, ...schemaLink } = stateConnectionParams;
const { grant_option: _option, ...revokeParams } = privilegeParams;

/** If it fails, so does the job, and the answer is `fallback`: templates ask before the server is installed. */
function query<P extends Params>(
  example: string,
  doc: string,
  params: P,
  fallback: Value,
  run: (context: Context, args: Args<P>) => Promise<Value>,
): FunctionDeclaration {
  const declaration = brief(example, doc, params, (context, args) =>
    orElse(context, deepCopy(fallback), () => run(context, args)),
  );
  return { ...declaration, needsProgram: example.includes('.cluster_') ? 'pg_lsclusters' : 'psql' };
}

/** True if it worked. */
function change<P extends Params>(
  example: string,
  doc: string,
  params: P,
  run: (context: Context, args: Args<P>) => Promise<unknown>,
) {
  return query(example, doc, params, false, async (context, args) => (await run(context, args)) !== false);
}

async function hasRole(context: Context, connection: Connection, role: string): Promise<boolean> {
  return (await listRoles(context, connection, false, role)).length > 0;
}

const roleFunctions = (['user', 'group'] as const).flatMap((kind) => {
  const key = `${kind}name` as const;
  const named = { [key]: name } as Record<typeof key, typeof name>;
  const params = { ...named, ...connectionParams, ...roleParams, runas };
  return [
    change(
      `postgres.${kind}_create shop createdb=True`,
      `Makes a role that ${kind === 'user' ? 'can' : 'cannot'} log in. False if it exists or cannot be made.`,
      params,
      async (context, args) =>
        !(await hasRole(context, args, args[key])) &&
        saveRole(context, args, 'CREATE', args[key], { ...args, login: args.login ?? kind === 'user' }),
    ),
    change(`postgres.${kind}_update shop createdb=False`, 'Changes a role.', params, (context, args) =>
      saveRole(context, args, 'ALTER', args[key], args),
    ),
    change(`postgres.${kind}_remove shop`, 'Drops a role.', { ...named, ...link }, (context, args) =>
      dropRole(context, args, args[key]),
    ),
  ];
});

const inSchemas = (context: Context, args: Args<typeof schemaLink> & { dbname: string }) =>
  listSchemas(context, connectionOf(args, args.dbname));

export const functions: FunctionDeclaration[] = [
  query(
    'postgres.version',
    "The server's version, or nothing if it cannot be asked.",
    link,
    '',
    async (context, args) => (await runSql(context, args, 'SHOW server_version;')).trim(),
  ),
  query(
    "postgres.psql_query 'SELECT datname FROM pg_database'",
    'The rows of a query as dicts of texts; none if it fails.',
    { query: p.text, ...link, write: off },
    [],
    (context, args) => selectTexts(context, args, args.query, args.write),
  ),

  ...roleFunctions,
  query(
    'postgres.user_exists shop',
    'Whether the server has a role; False if it cannot be asked.',
    { name, ...link },
    false,
    (context, args) => hasRole(context, args, args.name),
  ),
  query(
    'postgres.user_list',
    'Every role with its attributes.',
    { ...link, return_password: off },
    false,
    async (context, args) => {
      const roles = await listRoles(context, args, args.return_password);
      return new Dict(roles.map((role) => [role.name, describeRole(role, args.return_password)]));
    },
  ),
  query(
    'postgres.role_get shop',
    "A role's attributes, or None.",
    { name, ...link, return_password: off },
    null,
    async (context, args) => {
      const [role] = await listRoles(context, args, args.return_password, args.name);
      return role ? describeRole(role, args.return_password) : null;
    },
  ),

  query('postgres.db_list', 'Every database with its owner, encoding and locale.', link, new Dict(), listDatabases),
  query(
    'postgres.db_exists shop',
    'Whether the server has a database; False if it cannot be asked.',
    { name, ...link },
    false,
    async (context, args) => (await listDatabases(context, args)).has(args.name),
  ),
  change(
    'postgres.db_create shop owner=shop',
    'Makes a database.',
    { name, ...connectionParams, ...databaseParams, runas },
    (context, args) => createDatabase(context, args, args.name, args),
  ),
  change(
    'postgres.db_alter shop owner=ann',
    "Changes a database's owner or tablespace.",
    {
      name,
      ...connectionParams,
      tablespace: databaseParams.tablespace,
      owner: databaseParams.owner,
      owner_recurse: off,
      runas,
    },
    (context, args) => alterDatabase(context, args, args.name, args),
  ),
  change('postgres.db_remove shop', 'Drops a database.', { name, ...link }, (context, args) =>
    dropDatabase(context, args, args.name),
  ),
  change(
    'postgres.owner_to shop ann',
    'Gives the schemas, tables, views, sequences and functions of a database to a role.',
    { dbname: name, ownername: name, ...link },
    (context, args) => giveContents(context, args, args.dbname, args.ownername),
  ),

  query(
    'postgres.tablespace_list',
    'Every tablespace with its owner, options and folder.',
    link,
    new Dict(),
    listTablespaces,
  ),
  query(
    'postgres.tablespace_exists fast',
    'Whether the server has a tablespace; False if it cannot be asked.',
    { name, ...link },
    false,
    async (context, args) => (await listTablespaces(context, args)).has(args.name),
  ),
  change(
    'postgres.tablespace_create fast /mnt/fast',
    'Makes a tablespace.',
    { name, location: p.text, options: p.dict.optional(), owner: databaseParams.owner, ...link },
    (context, args) => createTablespace(context, args, args.name, args.location, args),
  ),
  change('postgres.tablespace_remove fast', 'Drops an empty tablespace.', { name, ...link }, (context, args) =>
    dropTablespace(context, args, args.name),
  ),

  query(
    'postgres.schema_list shop',
    'The schemas of a database.',
    { dbname: name, ...schemaLink },
    new Dict(),
    inSchemas,
  ),
  query(
    'postgres.schema_get shop sales',
    "A schema's owner and privileges, or None.",
    { dbname: name, name, ...schemaLink },
    null,
    async (context, args) => (await inSchemas(context, args)).get(args.name) ?? null,
  ),
  query(
    'postgres.schema_exists shop sales',
    'Whether a database has a schema.',
    { dbname: name, name, ...schemaLink },
    false,
    async (context, args) => (await inSchemas(context, args)).has(args.name),
  ),
  change(
    'postgres.schema_create shop sales',
    'Makes a schema.',
    { dbname: name, name, owner: databaseParams.owner, ...schemaLink },
    (context, args) => createSchema(context, connectionOf(args, args.dbname), args.name, args.owner),
  ),
  change(
    'postgres.schema_remove shop sales',
    'Drops an empty schema.',
    { dbname: name, name, ...schemaLink },
    (context, args) => dropSchema(context, connectionOf(args, args.dbname), args.name),
  ),

  query('postgres.available_extensions', 'The extensions that the server has.', link, new Dict(), availableExtensions),
  query('postgres.installed_extensions', 'The extensions in maintenance_db.', link, new Dict(), installedExtensions),
  query(
    'postgres.is_available_extension hstore',
    'Whether the server has an extension.',
    { name, ...link },
    false,
    async (context, args) => (await availableExtensions(context, args)).has(args.name),
  ),
  query(
    'postgres.is_installed_extension hstore',
    'Whether an extension is in maintenance_db.',
    { name, ...link },
    false,
    async (context, args) => (await installedExtensions(context, args)).has(args.name),
  ),
  change(
    'postgres.create_extension hstore',
    'Installs, moves or updates an extension.',
    { name, ...extensionParams, ...link },
    async (context, args) => runSql(context, args, (await extensionSql(context, args, args.name, args)).sql),
  ),
  change('postgres.drop_extension hstore', 'Drops an extension.', { name, ...dropParams, ...link }, (context, args) =>
    runSql(context, args, dropExtensionSql(args.name, args.cascade)),
  ),

  query(
    'postgres.privileges_list orders table',
    'For each role, its privileges on an object and whether it may pass them on.',
    { name, object_type: privilegeParams.object_type, prepend: privilegeParams.prepend, ...link },
    new Dict(),
    async (context, args) => {
      const grants = (await findGuarded(context, args, { ...args, object_name: args.name })).flatMap(
        (each) => each.grants ?? [],
      );
      const heldBy = (role: string) =>
        new Dict(
          grants.filter(({ grantee }) => grantee === role).map(({ privilege, grantable }) => [privilege, grantable]),
        );
      return new Dict(
        grants.map(({ grantee, grantable }) => [grantee, args.object_type === 'group' ? grantable : heldBy(grantee)]),
      );
    },
  ),
  query(
    'postgres.has_privileges ann orders table SELECT',
    'Whether a role has been granted all of these privileges.',
    { ...privilegeParams, ...link },
    false,
    async (context, args) => (await privilegeSql(context, args, args, 'GRANT')) === '',
  ),
  change(
    'postgres.privileges_grant ann orders table SELECT',
    'Grants privileges.',
    { ...privilegeParams, ...link },
    async (context, args) => runSql(context, args, await privilegeSql(context, args, args, 'GRANT')),
  ),
  change(
    'postgres.privileges_revoke ann orders table SELECT',
    'Revokes privileges.',
    { ...revokeParams, ...link },
    async (context, args) =>
      runSql(context, args, await privilegeSql(context, args, { ...args, grant_option: false }, 'REVOKE')),
  ),

  query(
    'postgres.cluster_list',
    "Debian's clusters; with verbose, their ports and folders.",
    { verbose: off },
    [],
    async (context, args) => {
      const clusters = await listClusters(context);
      return args.verbose ? clusters : [...clusters.keys()];
    },
  ),
  query('postgres.cluster_exists 15 main', 'Whether a cluster exists.', clusterName, false, async (context, args) =>
    (await listClusters(context)).has(clusterId(args)),
  ),
  change('postgres.cluster_create 15 reports', 'Makes a cluster.', clusterParams, createCluster),
  change(
    'postgres.cluster_remove 15 reports',
    'Deletes a cluster with its data.',
    { ...clusterName, stop: off },
    (context, args) => dropCluster(context, args, args.stop),
  ),
];

export const notes = [
  'Under `test=True`, a server that is missing, down or refuses the login counts as a pending change if the ' +
    'run has other states, which may yet set it up. The comment gives the reason.',
  'Everything goes through `psql`, with statements on its standard input. What a call leaves out comes from ' +
    '`postgres.host`, `postgres.port`, `postgres.user`, `postgres.pass`, `postgres.maintenance_db`, ' +
    '`postgres.timeout` and `postgres.bins_dir` in the settings, grains or pillar. On a local socket, psql ' +
    'runs as `postgres` unless another account is named.',
  'Tested with PostgreSQL 15; `owner_recurse` and privileges on functions need 11 or later. Languages and ' +
    '`initdb` cannot be managed, and there is no `tablespace_alter`.',
  "Unlike Salt: without `encrypted`, a new password is hashed by the server's own `password_encryption`, " +
    'since an MD5 hash cannot log in where SCRAM is required. A stored password of either form is accepted.',
];
