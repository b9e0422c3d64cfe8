import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { NOT_YET, runSql } from '../mysql/client.ts';
import { addGrant, grantParams, hasGrant, heldGrants, revokeSql } from '../mysql/grants.ts';

const example = (fun: string) =>
  `ann-reads:\n  mysql_grants.${fun}:\n    - grant: select\n    - database: shop.*\n    - user: ann`;

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'mysql_grants.present',
    doc: 'Grants privileges. With revoke_first, a change takes away the others at that level.',
    example: example('present'),
    params: { name: p.text, ...grantParams, revoke_first: p.bool.default(false) },
    async plan(context, args) {
      const held = await heldGrants(context, args);
      if (hasGrant(held, args)) return succeeded(`${args.user}@${args.host} has the privileges`);
      return planDeed(
        `grant ${args.grant.join(', ')} on ${args.database} to ${args.user}@${args.host}`,
        worded(args.name, 'Present'),
        () => addGrant(context, args, args.revoke_first ? held : []),
      );
    },
  }),
  awaiting(NOT_YET, {
    name: 'mysql_grants.absent',
    doc: 'Revokes those of the privileges that the account has.',
    example: example('absent'),
    params: { name: p.text, ...grantParams },
    async plan(context, args) {
      const sql = revokeSql(await heldGrants(context, args), args);
      if (!sql) return succeeded(`${args.user}@${args.host} has none of the privileges`);
      return planDeed(
        `revoke ${args.grant.join(', ')} on ${args.database} from ${args.user}@${args.host}`,
        worded(args.name, 'Absent'),
        () => runSql(context, args, sql),
      );
    },
  }),
];

export const notes = [
  'Unlike Salt: `grant_option` is compared, `ALL PRIVILEGES` counts as having each one, and `absent` also acts when the account has only some of the privileges. As in Salt, `ssl_option` is set with a grant and not compared.',
];
