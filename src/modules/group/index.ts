// The functions of `group`.
import { worked } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { groupNamed, groupsOf, idParam, rootParam as root } from '../user/database.ts';
import { addGroup, changeMembers, deleteGroup, describeGroup, renumberGroup } from './groups.ts';

export { states } from './states.ts';

const name = p.text;
const off = p.bool.default(false);

export const functions: FunctionDeclaration[] = [
  brief('group.info adm', "A group's id and members; empty if there is no such group.", { name, root }, (_, args) => {
    const group = groupNamed(args.name, args.root);
    return group ? describeGroup(group) : new Dict();
  }),
  brief('group.getent', 'What group.info says, for every group.', { refresh: p.notNeeded, root }, (_, args) =>
    groupsOf(args.root).map(describeGroup),
  ),
  brief(
    'group.add deploy 4100',
    'Adds a group.',
    { name, gid: idParam, system: off, root, non_unique: off },
    (context, args) => worked(context, () => addGroup(context, args)),
  ),
  brief('group.delete deploy', 'Deletes a group.', { name, root }, (context, args) =>
    worked(context, () => deleteGroup(context, args)),
  ),
  brief(
    'group.chgid deploy 4200',
    "Changes a group's id.",
    { name, gid: p.int, root, non_unique: off },
    (context, args) => worked(context, () => renumberGroup(context, args)),
  ),
  brief('group.adduser deploy ann', 'Adds a user to a group.', { name, username: p.text, root }, (context, args) =>
    worked(context, () => changeMembers(context, args, 'add', args.username)),
  ),
  brief(
    'group.deluser deploy ann',
    'Takes a user out of a group.',
    { name, username: p.text, root },
    (context, args) =>
      groupNamed(args.name, args.root)?.members.includes(args.username)
        ? worked(context, () => changeMembers(context, args, 'delete', args.username))
        : true,
  ),
  brief(
    'group.members deploy ann,bob',
    'Replaces the members of a group.',
    { name, members_list: commaList, root },
    (context, args) => worked(context, () => changeMembers(context, args, 'members', args.members_list.join(','))),
  ),
];

export const notes = [
  'Unlike Salt: `members` together with `addusers` or `delusers` fails, where Salt gives a result of None.',
];
