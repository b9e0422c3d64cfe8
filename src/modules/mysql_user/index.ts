import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { connectionParams, NOT_YET } from '../mysql/client.ts';
import { checkLogin, dropAccount, findAccount, hasLogin, hostParam, loginParams, saveAccount } from '../mysql/users.ts';

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'mysql_user.present',
    doc: 'Makes an account exist with this password, or one that logs in by its Unix user.',
    example:
      "shop:\n  mysql_user.present:\n    - host: localhost\n    - password: {{ pillar['shop_password'] | yaml_encode }}",
    params: { name: p.text, ...loginParams },
    async plan(context, args) {
      const { name, host } = args;
      checkLogin(args);
      const found = await findAccount(context, args, name, host);
      if (!found)
        return planDeed(`create ${name}@${host}`, worded(name, 'Present'), () =>
          saveAccount(context, 'CREATE', name, args),
        );
      if (await hasLogin(context, name, found, args)) return succeeded(`${name}@${host} is up to date`);
      return planDeed(`change the password of ${name}@${host}`, worded(name, 'Updated'), () =>
        saveAccount(context, 'ALTER', name, args),
      );
    },
  }),
  awaiting(NOT_YET, {
    name: 'mysql_user.absent',
    doc: 'Drops an account.',
    example: 'shop:\n  mysql_user.absent',
    params: { name: p.text, host: hostParam, ...connectionParams },
    async plan(context, args) {
      const { name, host } = args;
      if (!(await findAccount(context, args, name, host))) return succeeded(`There is no account ${name}@${host}`);
      return planDeed(`drop ${name}@${host}`, worded(name, 'Absent'), () => dropAccount(context, args, name, host));
    },
  }),
];
