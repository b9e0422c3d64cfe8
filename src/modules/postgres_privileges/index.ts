import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { privilegeParams, privilegeSql } from '../postgres/privileges.ts';
import { connectionOf, NOT_YET, runSql, stateConnectionParams } from '../postgres/psql.ts';

function privilegeState(fun: string, verb: 'GRANT' | 'REVOKE', doc: string): StateDeclaration {
  return awaiting(NOT_YET, {
    name: `postgres_privileges.${fun}`,
    doc,
    example: `ann:\n  postgres_privileges.${fun}:\n    - object_name: orders\n    - object_type: table\n    - privileges: [SELECT]\n    - maintenance_db: shop`,
    params: { ...privilegeParams, ...stateConnectionParams },
    async plan(context, args) {
      const sql = await privilegeSql(context, connectionOf(args), args, verb);
      if (!sql) return succeeded(`The privileges of ${args.name} are as they should be`);
      const changes = worded(args.name, verb === 'GRANT' ? 'Present' : 'Absent');
      const deed = `${verb.toLowerCase()} privileges of ${args.name} on the ${args.object_type} ${args.object_name}`;
      return planDeed(deed, changes, () => runSql(context, connectionOf(args), sql));
    },
  });
}

export const states = [
  privilegeState('present', 'GRANT', 'Grants a role privileges on an object, or makes it a member of a group.'),
  privilegeState('absent', 'REVOKE', 'Revokes privileges, or membership of a group.'),
];

export const notes = [
  '`object_name: ALL` stands for every table, sequence or function in the schema `prepend`. The role `public` is everyone.',
  'Unlike Salt: `ALL` objects are compared one by one, so a second run changes nothing; and `absent` revokes those of the privileges that the role has, also when it lacks the others.',
];
