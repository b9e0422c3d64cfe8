// Questions about groups.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { allGroups, findGroup, type Group, parseGroups } from '../../system/accounts.ts';

function groupsOf(root: string | undefined): Group[] {
  return root ? parseGroups(readFileSync(join(root, 'etc/group'), 'utf8')) : allGroups();
}

function describe({ name, password, gid, members }: Group): Dict {
  return dict({ name, passwd: password, gid, members: [...members] });
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'group.info',
    doc: "A group's id and members; empty if there is no such group.",
    example: 'group.info adm',
    params: { name: p.text, root: p.text.optional() },
    run(_context, { name, root }) {
      const group = root ? groupsOf(root).find((each) => each.name === name) : findGroup(name);
      return group ? describe(group) : new Dict();
    },
  }),
  defineFunction({
    name: 'group.getent',
    doc: 'What group.info says, for every group.',
    example: 'group.getent',
    params: { refresh: p.notNeeded, root: p.text.optional() },
    run: (_context, { root }) => groupsOf(root).map(describe),
  }),
];
