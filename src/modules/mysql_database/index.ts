import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { Dict, dict } from '../../lang/values.ts';
import { connectionParams, NOT_YET } from '../mysql/client.ts';
import { databaseParams, dropDatabase, findDatabase, saveDatabase } from '../mysql/databases.ts';

const SETTINGS = ['character_set', 'collate'] as const;
/** Servers take `utf8` and show `utf8mb3`. */
const plain = (name: string) => name.toLowerCase().replace('utf8mb3', 'utf8');

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'mysql_database.present',
    doc: 'Makes a database exist, with this default character set and collation.',
    example: 'shop:\n  mysql_database.present:\n    - character_set: utf8mb4',
    params: databaseParams,
    async plan(context, args) {
      const { name } = args;
      const before = await findDatabase(context, args, name);
      if (!before)
        return planDeed(`create the database ${name}`, worded(name, 'Present'), () =>
          saveDatabase(context, 'CREATE', args),
        );
      if (SETTINGS.every((key) => !args[key] || plain(args[key]) === plain(before[key])))
        return succeeded(`The database ${name} is up to date`);
      const changes = new Dict();
      return planDeed(`change the database ${name}`, changes, async () => {
        await saveDatabase(context, 'ALTER', args);
        const now = (await findDatabase(context, args, name))!;
        for (const key of SETTINGS)
          if (now[key] !== before[key]) changes.set(key, dict({ before: before[key], now: now[key] }));
      });
    },
  }),
  awaiting(NOT_YET, {
    name: 'mysql_database.absent',
    doc: 'Drops a database.',
    example: 'test:\n  mysql_database.absent',
    params: { name: p.text, ...connectionParams },
    async plan(context, args) {
      const { name } = args;
      if (!(await findDatabase(context, args, name))) return succeeded(`There is no database ${name}`);
      return planDeed(`drop the database ${name}`, worded(name, 'Absent'), () => dropDatabase(context, args, name));
    },
  }),
];
