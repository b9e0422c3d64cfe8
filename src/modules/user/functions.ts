// The functions of `user`.
import { worked } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { findGroup, type User } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { flag } from '../../system/tools.ts';
import {
  addUser,
  changedGecos,
  deleteUser,
  describeUser,
  GECOS_FIELDS,
  modifyUser,
  newUserParams,
} from './accounts.ts';
import { groupNamesOf, requireUser, rootParam as root, userNamed, usersOf } from './database.ts';

const name = p.text;
const off = p.bool.default(false);

/** An unknown user is an error, and a refused change is False. */
function change(context: Context, args: { name: string; root: string }, optionsFor: (user: User) => string[]) {
  const options = optionsFor(requireUser(args.name, args.root));
  return worked(context, () => modifyUser(context, args.name, options, args.root));
}

export const functions: FunctionDeclaration[] = [
  brief(
    'user.info root',
    "A user's ids, home, shell and groups; empty if there is no such user.",
    { name, root },
    (_, args) => {
      const user = userNamed(args.name, args.root);
      return user ? describeUser(user, args.root) : new Dict();
    },
  ),
  brief('user.getent', 'What user.info says, for every user.', { refresh: p.notNeeded, root }, (_, args) =>
    usersOf(args.root).map((user) => describeUser(user, args.root)),
  ),
  brief('user.list_users', 'The names of all users.', { root }, (_, args) =>
    usersOf(args.root)
      .map((user) => user.name)
      .sort(),
  ),
  brief('user.list_groups root', 'The groups that a user is in.', { name }, (_, args) => {
    const user = userNamed(args.name);
    return user ? groupNamesOf(user) : [];
  }),
  brief('user.primary_group root', "The name of a user's primary group.", { name }, (_, args) => {
    const { gid } = requireUser(args.name);
    return findGroup(gid)?.name ?? String(gid);
  }),
  brief('user.add ann shell=/bin/bash', 'Adds a user.', { ...newUserParams, root }, (context, args) =>
    worked(context, () => addUser(context, args, args.root)),
  ),
  brief(
    'user.delete ann remove=True',
    'Deletes a user; with remove, the home directory too.',
    { name, remove: off, force: off, root },
    (context, args) => worked(context, () => deleteUser(context, args)),
  ),
  brief('user.chuid ann 4100', "Changes a user's id.", { name, uid: p.int, root }, (context, args) =>
    change(context, args, () => [`--uid=${args.uid}`]),
  ),
  brief('user.chgid ann 4100', "Changes a user's primary group.", { name, gid: p.text, root }, (context, args) =>
    change(context, args, () => [`--gid=${args.gid}`]),
  ),
  brief('user.chshell ann /bin/zsh', "Changes a user's shell.", { name, shell: p.text, root }, (context, args) =>
    change(context, args, () => [`--shell=${args.shell}`]),
  ),
  brief(
    'user.chhome ann /srv/ann persist=True',
    "Changes a user's home directory; with persist, moves its content.",
    { name, home: p.text, persist: off, root },
    (context, args) => change(context, args, () => [`--home=${args.home}`, ...flag('--move-home', args.persist)]),
  ),
  brief(
    'user.chgroups ann adm,sudo append=True',
    "Replaces a user's supplementary groups, or adds to them.",
    { name, groups: commaList, append: off, root },
    (context, args) =>
      worked(context, () =>
        modifyUser(
          context,
          args.name,
          [`--groups=${args.groups.join(',')}`, ...flag('--append', args.append)],
          args.root,
        ),
      ),
  ),
  ...GECOS_FIELDS.map((field) =>
    brief(
      `user.ch${field} ann text`,
      `Changes the ${field} part of a user's comment field.`,
      { name, [field]: p.text, root } as { name: typeof name; root: typeof root } & Record<typeof field, typeof name>,
      (context, args) => change(context, args, ({ gecos }) => [`--comment=${changedGecos(gecos, args)}`]),
    ),
  ),
  brief('user.rename ann anna', "Changes a user's name.", { name, new_name: p.text, root }, (context, args) => {
    if (userNamed(args.new_name, args.root))
      throw new BrineError('account.conflict', `there is a user '${args.new_name}' already`);
    return change(context, args, () => [`--login=${args.new_name}`]);
  }),
];
