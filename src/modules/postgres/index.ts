// Questions for PostgreSQL, and new users.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { type Connection, connectionParams, parseCsv, quoteText, runas, runSql } from './psql.ts';
import { createUserSql, roleParams } from './roles.ts';

const CATALOGS = { db: 'pg_database WHERE datname', user: 'pg_roles WHERE rolname' };

async function exists(context: Context, connection: Connection, kind: 'db' | 'user', name: string): Promise<boolean> {
  const sql = `SELECT 1 FROM pg_catalog.${CATALOGS[kind]} = ${quoteText(name)};`;
  return (await runSql(context, connection, sql)) === '1\n';
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'postgres.version',
    doc: "The server's version, or nothing if it cannot be asked.",
    example: 'postgres.version',
    needsProgram: 'psql',
    params: { ...connectionParams, runas },
    run: async (context, args) => (await runSql(context, args, 'SHOW server_version;'))?.trim() ?? '',
  }),
  defineFunction({
    name: 'postgres.psql_query',
    doc: 'The rows of a query as dicts of texts; none if it fails.',
    example: `postgres.psql_query 'SELECT datname FROM pg_database'`,
    needsProgram: 'psql',
    params: { query: p.text, ...connectionParams, runas, write: p.bool.default(false) },
    async run(context, args) {
      const copy = `COPY (${args.query.trim().replace(/;+$/, '')}\n) TO STDOUT WITH CSV HEADER;`;
      const sql = args.write ? `START TRANSACTION READ WRITE; ${copy} COMMIT;` : copy;
      const [header = [], ...rows] = parseCsv((await runSql(context, args, sql)) ?? '');
      return rows.map((row) => new Dict(header.map((name, index) => [name, row[index] ?? ''])));
    },
  }),
  ...(['db', 'user'] as const).map((kind) =>
    defineFunction({
      name: `postgres.${kind}_exists`,
      doc: `Whether the server has a ${kind === 'db' ? 'database' : 'role'}; False if it cannot be asked.`,
      example: `postgres.${kind}_exists shop`,
      needsProgram: 'psql',
      params: { name: p.text, ...connectionParams, runas },
      run: (context, args) => exists(context, args, kind, args.name),
    }),
  ),
  defineFunction({
    name: 'postgres.user_create',
    doc: 'Makes a role that can log in. False if it exists or cannot be made.',
    example: 'postgres.user_create shop createdb=True',
    needsProgram: 'psql',
    params: { username: p.text, ...connectionParams, ...roleParams, runas },
    run: async (context, args) =>
      !(await exists(context, args, 'user', args.username)) &&
      (await runSql(context, args, createUserSql(args.username, args))) !== undefined,
  }),
];
