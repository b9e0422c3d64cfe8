// Describes and changes groups.
import type { Context } from '../../contract/context.ts';
import { type Dict, dict } from '../../lang/values.ts';
import type { Group } from '../../system/accounts.ts';
import { flag, valued } from '../../system/tools.ts';
import { runAccountTool } from '../user/database.ts';

interface Named {
  readonly name: string;
  readonly root?: string;
}

interface Numbered extends Named {
  readonly gid: number | null;
  readonly non_unique: boolean;
}

export function describeGroup({ name, password, gid, members }: Group): Dict {
  return dict({ name, passwd: password, gid, members: [...members] });
}

function idOptions({ gid, non_unique }: Numbered): string[] {
  return [...valued('--gid', gid), ...flag('--non-unique', non_unique && gid !== null)];
}

export function addGroup(context: Context, group: Numbered & { readonly system: boolean }): Promise<void> {
  const options = [...idOptions(group), ...flag('--system', group.system)];
  return runAccountTool(context, { ...group, program: 'groupadd', options });
}

export function renumberGroup(context: Context, group: Numbered): Promise<void> {
  return runAccountTool(context, { ...group, program: 'groupmod', options: idOptions(group) });
}

export function deleteGroup(context: Context, group: Named): Promise<void> {
  return runAccountTool(context, { ...group, program: 'groupdel', options: [] });
}

/** `users` is one name, or for `members` all of them with commas between. */
export function changeMembers(
  context: Context,
  group: Named,
  how: 'add' | 'delete' | 'members',
  users: string,
): Promise<void> {
  return runAccountTool(context, { ...group, program: 'gpasswd', options: [`--${how}=${users}`] });
}
