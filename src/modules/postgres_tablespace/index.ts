import { resolve } from 'node:path';
import { failed, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict } from '../../lang/values.ts';
import { connectionOf, NOT_YET, stateConnectionParams } from '../postgres/psql.ts';
import { alterTablespace, createTablespace, dropTablespace, listTablespaces } from '../postgres/tablespaces.ts';

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'postgres_tablespace.present',
    doc: "Makes a tablespace exist in an empty folder of the server's account. Its owner and options can be changed later; its folder cannot.",
    example:
      'fast:\n  postgres_tablespace.present:\n    - directory: /mnt/fast\n    - options: {random_page_cost: 1.1}',
    params: {
      name: p.text,
      directory: p.text,
      options: p.dict.optional(),
      owner: textOrNothing,
      ...stateConnectionParams,
    },
    async plan(context, args) {
      const { name, directory } = args;
      const connection = connectionOf(args);
      const found = (await listTablespaces(context, connection)).get(name);
      if (!(found instanceof Dict))
        return planDeed(`create the tablespace ${name}`, worded(name, 'Present'), () =>
          createTablespace(context, connection, name, directory, args),
        );
      const location = str(found.get('Location')!);
      if (location !== resolve('/', directory))
        return failed('database.refused', `The tablespace ${name} is in ${location}, and cannot move to ${directory}`);
      const owner = found.get('Owner') === args.owner ? '' : args.owner;
      const held = str(found.get('Opts')!).split(/[{,}]/);
      const options = new Dict(
        [...(args.options ?? [])].filter(([option, value]) => !held.includes(`${str(option)}=${str(value)}`)),
      );
      if (!owner && options.size === 0) return succeeded(`The tablespace ${name} is up to date`);
      const changed = dict({ owner: owner || undefined, options: options.size > 0 ? options : undefined });
      return planDeed(`change the tablespace ${name}`, new Dict([[name, changed]]), () =>
        alterTablespace(context, connection, name, { owner, options }),
      );
    },
  }),
  awaiting(NOT_YET, {
    name: 'postgres_tablespace.absent',
    doc: 'Drops an empty tablespace.',
    example: 'fast:\n  postgres_tablespace.absent',
    params: { name: p.text, ...stateConnectionParams },
    async plan(context, args) {
      const { name } = args;
      if (!(await listTablespaces(context, connectionOf(args))).has(name))
        return succeeded(`There is no tablespace ${name}`);
      return planDeed(`drop the tablespace ${name}`, worded(name, 'Absent'), () =>
        dropTablespace(context, connectionOf(args), name),
      );
    },
  }),
];
