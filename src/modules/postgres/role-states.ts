// The states of `postgres_user` and `postgres_group`, which differ only in whether a new role can log in.
import type { Context } from '../../contract/context.ts';
import { type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { Dict, dict } from '../../lang/values.ts';
import { isStoredPassword } from './passwords.ts';
import { connectionOf, NOT_YET, quoteText, selectRows, stateConnectionParams } from './psql.ts';
import {
  dropRole,
  listRoles,
  passwordParam,
  type Role,
  roleParams,
  type RoleSettings,
  saveRole,
  SWITCH_NAMES,
} from './roles.ts';

const { rolepassword: _rolepassword, ...settingParams } = roleParams;
const params = {
  name: p.text,
  ...settingParams,
  password: passwordParam,
  default_password: passwordParam,
  refresh_password: p.bool.default(false),
  ...stateConnectionParams,
};

/** Only what differs, since a role that is not a superuser may not even restate some attributes. */
async function differing(context: Context, role: Role, args: Args<typeof params>): Promise<RoleSettings> {
  const { password, valid_until, connlimit } = args;
  const switches = SWITCH_NAMES.filter((key) => (args[key] ?? role[key]) !== role[key]).map(
    (key) => [key, args[key]] as const,
  );
  const keepsPassword =
    password === undefined ||
    (!args.refresh_password &&
      (password === ''
        ? role.password === null
        : isStoredPassword(role.name, password, role.password ?? '', args.encrypted)));
  const [wanted] = valid_until
    ? await selectRows<{ expiry: string }>(
        context,
        connectionOf(args),
        `SELECT ${quoteText(valid_until)}::timestamptz::timestamp(0) AS expiry`,
      )
    : [];
  const groups = (args.groups ?? []).filter((group) => !role.groups.includes(group));
  return {
    ...Object.fromEntries(switches),
    ...((connlimit ?? role.connlimit) !== role.connlimit && { connlimit }),
    ...(!keepsPassword && { rolepassword: password }),
    ...(wanted && wanted.expiry !== (role.expiry ?? 'infinity') && { valid_until }),
    ...(groups.length > 0 && { groups }),
  };
}

export function roleStates(kind: 'user' | 'group'): StateDeclaration[] {
  return [
    awaiting(NOT_YET, {
      name: `postgres_${kind}.present`,
      doc: `Makes a role exist that ${kind === 'user' ? 'can' : 'cannot'} log in. What is left out is left alone, and groups are only added.`,
      example: `shop:\n  postgres_${kind}.present:\n    - createdb: True`,
      params,
      async plan(context, args) {
        const { name, password, encrypted } = args;
        const connection = connectionOf(args);
        const [role] = await listRoles(context, connection, password !== undefined && !args.refresh_password, name);
        if (!role) {
          const settings = {
            ...args,
            login: args.login ?? kind === 'user',
            rolepassword: password ?? args.default_password,
          };
          return planDeed(`create the ${kind} ${name}`, worded(name, 'Present'), () =>
            saveRole(context, connection, 'CREATE', name, settings),
          );
        }
        const settings = await differing(context, role, args);
        const { rolepassword, ...shown } = settings;
        const update = dict({ ...shown, password: rolepassword === undefined ? undefined : true });
        if (update.size === 0) return succeeded(`The ${kind} ${name} is up to date`);
        const changes = new Dict([[name, update]]);
        const work = () => saveRole(context, connection, 'ALTER', name, { ...settings, encrypted });
        return { ...planDeed(`change the ${kind} ${name}`, changes, work), changes };
      },
    }),
    awaiting(NOT_YET, {
      name: `postgres_${kind}.absent`,
      doc: 'Drops a role.',
      example: `shop:\n  postgres_${kind}.absent`,
      params: { name: p.text, ...stateConnectionParams },
      async plan(context, args) {
        const { name } = args;
        if ((await listRoles(context, connectionOf(args), false, name)).length === 0)
          return succeeded(`There is no ${kind} ${name}`);
        return planDeed(`drop the ${kind} ${name}`, worded(name, 'Absent'), () =>
          dropRole(context, connectionOf(args), name),
        );
      },
    }),
  ];
}
