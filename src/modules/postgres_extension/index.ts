import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import {
  dropExtensionSql,
  dropParams,
  extensionParams,
  extensionSql,
  installedExtensions,
} from '../postgres/extensions.ts';
import { connectionOf, NOT_YET, runSql, stateConnectionParams } from '../postgres/psql.ts';

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'postgres_extension.present',
    doc: 'Installs an extension in maintenance_db, and moves or updates one that is there.',
    example: 'hstore:\n  postgres_extension.present:\n    - maintenance_db: shop',
    params: { name: p.text, ...extensionParams, ...stateConnectionParams },
    async plan(context, args) {
      const [{ name }, connection] = [args, connectionOf(args)];
      const { sql, isNew } = await extensionSql(context, connection, name, args);
      if (!sql) return succeeded(`The extension ${name} is up to date`);
      const changes = worded(name, isNew ? 'Installed' : 'Upgraded');
      return planDeed(`${isNew ? 'install' : 'change'} the extension ${name}`, changes, () =>
        runSql(context, connection, sql),
      );
    },
  }),
  awaiting(NOT_YET, {
    name: 'postgres_extension.absent',
    doc: 'Drops an extension; with cascade, also what depends on it.',
    example: 'hstore:\n  postgres_extension.absent:\n    - maintenance_db: shop',
    params: { name: p.text, ...dropParams, ...stateConnectionParams },
    async plan(context, args) {
      const [{ name, cascade }, connection] = [args, connectionOf(args)];
      if (!(await installedExtensions(context, connection)).has(name))
        return succeeded(`There is no extension ${name}`);
      return planDeed(`drop the extension ${name}`, worded(name, 'Absent'), () =>
        runSql(context, connection, dropExtensionSql(name, cascade)),
      );
    },
  }),
];
