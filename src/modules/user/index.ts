// Questions about user accounts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import {
  allUsers,
  findGroup,
  findUser,
  groupIdsOf,
  parseGroups,
  parseUsers,
  type User,
} from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';

function usersOf(root: string | undefined): User[] {
  return root ? parseUsers(readFileSync(join(root, 'etc/passwd'), 'utf8')) : allUsers();
}

function groupNames(user: User, root?: string): string[] {
  const groups = root
    ? parseGroups(readFileSync(join(root, 'etc/group'), 'utf8')).filter(
        ({ gid, members }) => gid === user.gid || members.includes(user.name),
      )
    : groupIdsOf(user).flatMap((gid) => findGroup(gid) ?? []);
  return groups.map(({ name }) => name).sort();
}

function describe(user: User, root: string | undefined): Dict {
  const { gid, home, name, password: passwd, shell, uid } = user;
  const [fullname = '', roomnumber = '', workphone = '', homephone = '', ...other] = user.gecos.split(',');
  return dict({
    gid,
    groups: groupNames(user, root),
    home,
    name,
    passwd,
    shell,
    uid,
    fullname,
    roomnumber,
    workphone,
    homephone,
    other: other.join(','),
  });
}

const root = p.text.optional();

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'user.info',
    doc: "A user's ids, home, shell and groups; empty if there is no such user.",
    example: 'user.info root',
    params: { name: p.text, root },
    run(_context, { name, root }) {
      const user = root ? usersOf(root).find((each) => each.name === name) : findUser(name);
      return user ? describe(user, root) : new Dict();
    },
  }),
  defineFunction({
    name: 'user.getent',
    doc: 'What user.info says, for every user.',
    example: 'user.getent',
    params: { refresh: p.notNeeded, root },
    run: (_context, { root }) => usersOf(root).map((user) => describe(user, root)),
  }),
  defineFunction({
    name: 'user.list_users',
    doc: 'The names of all users.',
    example: 'user.list_users',
    params: { root },
    run: (_context, { root }) =>
      usersOf(root)
        .map(({ name }) => name)
        .sort(),
  }),
  defineFunction({
    name: 'user.list_groups',
    doc: 'The groups that a user is in.',
    example: 'user.list_groups root',
    params: { name: p.text },
    run(_context, { name }) {
      const user = findUser(name);
      return user ? groupNames(user) : [];
    },
  }),
  defineFunction({
    name: 'user.primary_group',
    doc: "The name of a user's primary group.",
    example: 'user.primary_group root',
    params: { name: p.text },
    run(_context, { name }) {
      const user = findUser(name);
      if (!user) throw new BrineError('function.failed', `there is no user '${name}'`);
      return findGroup(user.gid)?.name ?? String(user.gid);
    },
  }),
];
