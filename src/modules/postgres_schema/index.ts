import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { createSchema, databaseParams, dropSchema, listSchemas } from '../postgres/databases.ts';
import { connectionOf, NOT_YET, stateConnectionParams } from '../postgres/psql.ts';

const params = { name: p.text, dbname: p.text, ...stateConnectionParams };

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'postgres_schema.present',
    doc: 'Makes a schema exist. The owner counts only for a new one.',
    example: 'sales:\n  postgres_schema.present:\n    - dbname: shop',
    params: { ...params, owner: databaseParams.owner },
    async plan(context, args) {
      const [{ name, owner }, connection] = [args, connectionOf(args, args.dbname)];
      if ((await listSchemas(context, connection)).has(name)) return succeeded(`The schema ${name} exists`);
      return planDeed(`create the schema ${name}`, worded(name, 'Present'), () =>
        createSchema(context, connection, name, owner),
      );
    },
  }),
  awaiting(NOT_YET, {
    name: 'postgres_schema.absent',
    doc: 'Drops an empty schema.',
    example: 'sales:\n  postgres_schema.absent:\n    - dbname: shop',
    params,
    async plan(context, args) {
      const [{ name }, connection] = [args, connectionOf(args, args.dbname)];
      if (!(await listSchemas(context, connection)).has(name)) return succeeded(`There is no schema ${name}`);
      return planDeed(`drop the schema ${name}`, worded(name, 'Absent'), () => dropSchema(context, connection, name));
    },
  }),
];
