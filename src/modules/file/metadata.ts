// Owners and modes: reading the arguments, comparing them with a file, and setting them.
import { chmodSync, chownSync, constants, lchownSync, mkdirSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import type { StateContext } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { type Dict, dict, type Value } from '../../lang/values.ts';
import { findGroup, findUser } from '../../system/accounts.ts';
import { currentUmask } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { isDirectory, lstatOf, requireStat } from './paths.ts';
import { onSameFile } from './tree.ts';

/** A name or an id. */
export type Account = string | number;

/** What is undefined is left as it is. */
export interface Metadata {
  readonly user?: Account | undefined;
  readonly group?: Account | undefined;
  readonly mode?: number | undefined;
}

export const accountParam = new Param<Account | undefined>('a name or an id', (value) => {
  return typeof value === 'string' || (typeof value === 'number' && Number.isInteger(value)) ? value : undefined;
}).optional();

/** The digits are octal however YAML spelled them: 644, 0644 or '0644'. */
export function readMode(value: Value): number | undefined {
  const digits = /^["']?(?:0o)?0*([0-7]{1,4})["']?$/.exec(str(value))?.[1];
  return digits === undefined ? undefined : parseInt(digits, 8);
}

export const modeParam = new Param('an octal mode such as 0644', readMode).optional();

export const modeOrKeepParam = new Param("an octal mode such as 0644, or 'keep'", (value) => {
  return str(value).toLowerCase() === 'keep' ? ('keep' as const) : readMode(value);
}).optional();

/** `owner` is a common slip for `user`, which Salt honours. */
export const ownerParams = { user: accountParam, group: accountParam, owner: accountParam };

export function ownerOf({ user, owner, group }: Args<typeof ownerParams>): Metadata {
  return { user: user === '' ? owner : (user ?? owner), group };
}

export const windowsParams = Object.fromEntries(
  ['win_owner', 'win_perms', 'win_deny_perms', 'win_inheritance', 'win_perms_reset'].map((name) => [name, p.notNeeded]),
) as Record<`win_${'owner' | 'perms' | 'deny_perms' | 'inheritance' | 'perms_reset'}`, typeof p.notNeeded>;

export function formatMode(mode: number): string {
  return (mode & 0o7777).toString(8).padStart(4, '0');
}

export function uidOf(user: Account): number | undefined {
  return typeof user === 'number' ? user : (findUser(user)?.uid ?? (/^\d+$/.test(user) ? Number(user) : undefined));
}

export function gidOf(group: Account): number | undefined {
  return typeof group === 'number'
    ? group
    : (findGroup(group)?.gid ?? (/^\d+$/.test(group) ? Number(group) : undefined));
}

/** The id itself when it has no name. */
export function userName(uid: number): Account {
  return findUser(uid)?.name ?? uid;
}

export function groupName(gid: number): Account {
  return findGroup(gid)?.name ?? gid;
}

function isGiven(account: Account | undefined): account is Account {
  return account !== undefined && account !== '';
}

export function resolveOwner({ user, group }: Metadata): { uid: number | undefined; gid: number | undefined } {
  const [uid, gid] = [isGiven(user) ? uidOf(user) : undefined, isGiven(group) ? gidOf(group) : undefined];
  if (isGiven(user) && uid === undefined) throw new BrineError('argument.invalid', `the user '${user}' does not exist`);
  if (isGiven(group) && gid === undefined)
    throw new BrineError('argument.invalid', `the group '${group}' does not exist`);
  return { uid, gid };
}

/** A dry run accepts accounts that an earlier state would have created. */
export function checkOwner(context: StateContext, wanted: Metadata): void {
  if (!context.state.isTest) resolveOwner(wanted);
}

/** Links and copies belong to the user that Brine runs as, and to the user's own group, unless told otherwise. */
export function withDefaultOwner(wanted: Metadata): Metadata {
  const user = isGiven(wanted.user) ? wanted.user : userName(process.geteuid?.() ?? 0);
  return {
    ...wanted,
    user,
    group: isGiven(wanted.group) ? wanted.group : groupName(findUser(user)?.gid ?? process.getegid?.() ?? 0),
  };
}

type Ownership = Pick<Stats, 'uid' | 'gid' | 'mode'>;

/** Compares many files with one wish, looking the accounts up once. The result is in the form of `changes`. */
export function metadataComparer({ user, group, mode }: Metadata): (stats: Ownership) => Dict {
  const [uid, gid] = [isGiven(user) ? uidOf(user) : undefined, isGiven(group) ? gidOf(group) : undefined];
  return (stats) => {
    const isLink = (stats.mode & constants.S_IFMT) === constants.S_IFLNK;
    return dict({
      user: isGiven(user) && uid !== stats.uid ? user : undefined,
      group: isGiven(group) && gid !== stats.gid ? group : undefined,
      mode: mode !== undefined && !isLink && mode !== (stats.mode & 0o7777) ? formatMode(mode) : undefined,
    });
  };
}

export function metadataChanges(stats: Ownership, wanted: Metadata): Dict {
  return metadataComparer(wanted)(stats);
}

/** `stats` are those of the link to change a link, and those of its target to follow it. */
export function setMetadata(path: string, stats: Stats, wanted: Metadata): void {
  const { uid = stats.uid, gid = stats.gid } = resolveOwner(wanted);
  const changesOwner = uid !== stats.uid || gid !== stats.gid;
  const [oldMode, mode] = [stats.mode & 0o7777, wanted.mode ?? stats.mode & 0o7777];
  if (!changesOwner && (mode === oldMode || stats.isSymbolicLink())) return;
  onSameFile(path, stats, (handle) => {
    // The handle of a link leads to the link, but without /proc it is the path itself.
    if (stats.isSymbolicLink()) return (handle === path ? lchownSync : chownSync)(handle, uid, gid);
    if (changesOwner) chownSync(handle, uid, gid);
    // After the owner, since changing that clears the setuid bit.
    if (mode !== oldMode || mode & 0o6000) chmodSync(handle, mode);
  });
}

/** The mode for the parents of a file: whoever has any access to the file may search them. */
export function parentModeFor(fileMode: number | undefined): number | undefined {
  if (fileMode === undefined) return undefined;
  return [0o700, 0o070, 0o007].reduce((mode, who) => (fileMode & who ? mode | (who & 0o111) : mode), fileMode & 0o777);
}

export function makeDirectory(path: string, wanted: Metadata): void {
  resolveOwner(wanted);
  mkdirSync(path, wanted.mode === undefined ? 0o777 : 0o700);
  setMetadata(path, requireStat(path, false), wanted);
}

/** Every directory that this creates gets the owner and mode; those that exist are left alone. */
export function makeDirectories(path: string, wanted: Metadata = {}): void {
  if (isDirectory(path)) return;
  if (lstatOf(path)) throw new BrineError('file.conflict', `${path} exists and is not a directory`);
  makeDirectories(dirname(path), wanted);
  if (!isDirectory(path)) makeDirectory(path, wanted);
}

export function ensureParent(path: string, makedirs: boolean, wanted?: Metadata): void {
  if (makedirs) makeDirectories(dirname(path), wanted);
  else if (!isDirectory(dirname(path)))
    throw new BrineError('file.not_found', `the directory ${dirname(path)} does not exist; makedirs would create it`);
}

export function defaultFileMode(): number {
  return 0o666 & ~currentUmask();
}
