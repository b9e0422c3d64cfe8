import { failed, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { alterDatabase, createDatabase, databaseParams, dropDatabase, listDatabases } from '../postgres/databases.ts';
import { connectionOf, NOT_YET, stateConnectionParams } from '../postgres/psql.ts';

/** `UTF-8` and `utf8` are one encoding, also at the end of a locale. */
const plain = (text: string) => text.toLowerCase().replaceAll('-', '');

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'postgres_database.present',
    doc: 'Makes a database exist. Its owner and tablespace can be changed later; its encoding and locale cannot.',
    example: 'shop:\n  postgres_database.present:\n    - owner: shop',
    params: { name: p.text, ...databaseParams, owner_recurse: p.bool.default(false), ...stateConnectionParams },
    async plan(context, args) {
      const { name, owner_recurse } = args;
      const connection = connectionOf(args);
      const found = (await listDatabases(context, connection)).get(name);
      if (!(found instanceof Dict))
        return planDeed(`create the database ${name}`, worded(name, 'Present'), () =>
          createDatabase(context, connection, name, args),
        );
      for (const [column, wanted] of Object.entries({
        Encoding: args.encoding,
        Collate: args.lc_collate,
        Ctype: args.lc_ctype,
      })) {
        const actual = str(found.get(column)!);
        if (wanted && plain(wanted) !== plain(actual))
          return failed(
            'database.refused',
            `The ${column} of ${name} is ${actual}, and cannot be changed to ${wanted}`,
          );
      }
      const owner = found.get('Owner') === args.owner ? '' : args.owner;
      const tablespace = found.get('Tablespace') === args.tablespace ? '' : args.tablespace;
      if (!owner && !tablespace) return succeeded(`The database ${name} is up to date`);
      return planDeed(`change the database ${name}`, worded(name, 'Parameters changed'), () =>
        alterDatabase(context, connection, name, { owner, tablespace, owner_recurse }),
      );
    },
  }),
  awaiting(NOT_YET, {
    name: 'postgres_database.absent',
    doc: 'Drops a database.',
    example: 'shop:\n  postgres_database.absent',
    params: { name: p.text, ...stateConnectionParams },
    async plan(context, args) {
      const { name } = args;
      if (!(await listDatabases(context, connectionOf(args))).has(name))
        return succeeded(`There is no database ${name}`);
      return planDeed(`drop the database ${name}`, worded(name, 'Absent'), () =>
        dropDatabase(context, connectionOf(args), name),
      );
    },
  }),
];
