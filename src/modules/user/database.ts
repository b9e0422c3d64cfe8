// Reads accounts, on this host or under another root, and runs the programs that change them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p, Param } from '../../contract/params.ts';
import {
  allGroups,
  allUsers,
  findGroup,
  findUser,
  type Group,
  groupIdsOf,
  parseGroups,
  parseUsers,
  type User,
} from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { diagnose, runTool, type Symptoms, toolError } from '../../system/tools.ts';

export const rootParam = textOrNothing;

/** Null when left out or empty. */
export const idParam = new Param<number | null>('a whole number', (value) =>
  value === '' || value === false ? null : p.int.read(value),
).default(null);

export function usersOf(root: string): User[] {
  return root ? parseUsers(readFileSync(join(root, 'etc/passwd'), 'utf8')) : allUsers();
}

export function groupsOf(root: string): Group[] {
  return root ? parseGroups(readFileSync(join(root, 'etc/group'), 'utf8')) : allGroups();
}

/** `getent` reads digits as an id. */
function named<Entry extends User | Group>(name: string, entry: Entry | undefined): Entry | undefined {
  return /^\d+$/.test(name) && entry?.name !== name ? undefined : entry;
}

export function userNamed(name: string, root = ''): User | undefined {
  return root ? usersOf(root).find((each) => each.name === name) : named(name, findUser(name));
}

export function groupNamed(name: string, root = ''): Group | undefined {
  return root ? groupsOf(root).find((each) => each.name === name) : named(name, findGroup(name));
}

export function requireUser(name: string, root = ''): User {
  const user = userNamed(name, root);
  if (!user) throw new BrineError('account.not_found', `there is no user '${name}'`);
  return user;
}

/** Sorted, with the primary group. */
export function groupNamesOf(user: User, root = ''): string[] {
  const groups = root
    ? groupsOf(root).filter(({ gid, members }) => gid === user.gid || members.includes(user.name))
    : groupIdsOf(user).flatMap((gid) => findGroup(gid) ?? []);
  return groups.map(({ name }) => name).sort();
}

const SYMPTOMS: Symptoms = [
  ['permission.denied', /Permission denied/],
  ['account.busy', /cannot lock|is currently (used by process|logged in)/],
  ['account.conflict', /already exists|is not unique|exists - if you want|cannot remove the primary group/],
  ['account.not_found', /(user|group) '.*' does not exist/],
  ['argument.invalid', /invalid |is not a valid/],
];

export interface AccountCommand {
  readonly program: string;
  readonly options: readonly string[];
  /** The user or group to act on. */
  readonly name?: string;
  readonly root?: string | undefined;
  readonly input?: string;
}

export async function runAccountTool(context: Context, command: AccountCommand): Promise<void> {
  const { program, options, name, root, input } = command;
  const argv = [program, ...(root ? ['--root', root] : []), ...options, ...(name === undefined ? [] : ['--', name])];
  const result = await runTool(context, argv, { input });
  if (result.status !== 0) throw toolError(diagnose(result, SYMPTOMS) ?? 'cmd.exit_status', result);
}
