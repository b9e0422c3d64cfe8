// The states of `group`.
import type { Context } from '../../contract/context.ts';
import { defineState, failed, failedBy, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict } from '../../lang/values.ts';
import type { Group } from '../../system/accounts.ts';
import { groupNamed, idParam } from '../user/database.ts';
import { addGroup, changeMembers, deleteGroup, describeGroup, renumberGroup } from './groups.ts';

const off = p.bool.default(false);
const users = commaList.optional();
const presentParams = {
  name: p.text,
  gid: idParam,
  system: off,
  addusers: users,
  delusers: users,
  members: users,
  non_unique: off,
};
type PresentArgs = Args<typeof presentParams>;

function differences(group: Group, { gid, members, addusers = [], delusers = [] }: PresentArgs) {
  const isMember = (user: string) => group.members.includes(user);
  const areRight = !members || (members.every(isMember) && group.members.every((user) => members.includes(user)));
  const orNothing = (names: string[]) => (names.length > 0 ? names : undefined);
  return {
    gid: gid === null || gid === group.gid ? undefined : gid,
    members: areRight ? undefined : members,
    addusers: orNothing(addusers.filter((user) => !isMember(user))),
    delusers: orNothing(delusers.filter(isMember)),
  };
}

/** One refusal does not keep the other changes from being made. Gives the first. */
async function update(context: Context, args: PresentArgs): Promise<unknown> {
  const { gid, members, addusers = [], delusers = [] } = differences(groupNamed(args.name)!, args);
  const errors: unknown[] = [];
  const keep = (error: unknown) => errors.push(error);
  if (gid !== undefined) await renumberGroup(context, args).catch(keep);
  if (members) await changeMembers(context, args, 'members', members.join(',')).catch(keep);
  for (const user of addusers) await changeMembers(context, args, 'add', user).catch(keep);
  for (const user of delusers) await changeMembers(context, args, 'delete', user).catch(keep);
  return errors[0];
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'group.present',
    doc: 'Makes a group exist. members is the whole list; addusers and delusers leave the others alone.',
    example: 'deploy:\n  group.present:\n    - system: True\n    - addusers: [ann]',
    params: presentParams,
    plan(context, args) {
      const { name, members, addusers, delusers } = args;
      if (members && (addusers || delusers))
        return failed('argument.invalid', "'members' cannot be used with 'addusers' or 'delusers'");
      const both = addusers?.find((user) => delusers?.includes(user));
      if (both) return failed('argument.invalid', `${both} is in both 'addusers' and 'delusers'`);
      const group = groupNamed(name);
      const steps = [...dict(group && differences(group, args))].map(([key, value]) => `${key}: ${str(value)}`);
      if (group && steps.length === 0) return succeeded(`The group ${name} is up to date`);
      const what = group ? `changed:\n${steps.join('\n')}` : 'added';
      return {
        comment: `The group ${name} would be ${what}`,
        changes: new Dict(),
        async apply() {
          if (!group) await addGroup(context, args);
          const error = await update(context, args);
          const now = groupNamed(name)!;
          if (error) return failedBy(error, dict({ Failed: dict(differences(now, args)) }));
          const changes = group ? dict({ Final: 'All changes applied successfully' }) : describeGroup(now);
          return succeeded(`The group ${name} was ${what}`, changes);
        },
      };
    },
  }),
  defineState({
    name: 'group.absent',
    doc: 'Deletes a group.',
    example: 'games:\n  group.absent',
    params: { name: p.text },
    plan(context, { name }) {
      if (!groupNamed(name)) return succeeded(`There is no group ${name}`);
      return {
        comment: `The group ${name} would be deleted`,
        changes: new Dict(),
        async apply() {
          await deleteGroup(context, { name });
          return succeeded(`Deleted the group ${name}`, new Dict([[name, '']]));
        },
      };
    },
  }),
];
