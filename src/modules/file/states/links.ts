// `file.symlink` and `file.hardlink`.
import { linkSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, normalize } from 'node:path';
import {
  defineState,
  failed,
  type Outcome,
  type Plan,
  type StateContext,
  succeeded,
} from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { dict } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import {
  checkOwner,
  ensureParent,
  groupName,
  metadataChanges,
  modeParam,
  ownerOf,
  ownerParams,
  setMetadata,
  userName,
  windowsParams,
  withDefaultOwner,
} from '../metadata.ts';
import {
  isDirectory,
  isSameFile,
  lstatOf,
  pathParam,
  plainPath,
  requireAbsolute,
  requireStat,
  statOf,
} from '../paths.ts';
import { movePath, buildAndPlace, placeSymlink } from '../transfer.ts';
import { removePath } from '../tree.ts';

const symlinkParams = {
  name: pathParam,
  target: p.text,
  force: p.bool.default(false),
  backupname: pathParam.optional(),
  makedirs: p.bool.default(false),
  ...ownerParams,
  mode: modeParam,
  atomic: p.bool.default(false),
  disallow_copy_and_unlink: p.bool.default(false),
  inherit_user_and_group: p.bool.default(false),
  ...windowsParams,
};

type SymlinkArgs = Args<typeof symlinkParams>;

export const symlink = defineState({
  name: 'file.symlink',
  doc: 'Makes a symbolic link point at a target.',
  example: '/etc/nginx/sites-enabled/app:\n  file.symlink:\n    - target: /etc/nginx/sites-available/app',
  params: symlinkParams,
  plan: planSymlink,
});

export function planSymlink(context: StateContext, args: SymlinkArgs): Outcome | Plan {
  const { target } = args;
  const name = plainPath(args.name);
  const present = lstatOf(name);
  const link = present?.isSymbolicLink() ? present : undefined;
  const inherited =
    args.inherit_user_and_group && link ? { user: userName(link.uid), group: groupName(link.gid) } : undefined;
  const owner = withDefaultOwner({
    user: ownerOf(args).user ?? inherited?.user,
    group: args.group ?? inherited?.group,
  });
  checkOwner(context, owner);
  const tidy = (path: string) => normalize(path).replace(/(?<=.)\/$/, '');
  if (link && tidy(readlinkSync(name)) === tidy(target)) {
    if (metadataChanges(link, owner).size === 0) return succeeded(`Symlink ${name} points at ${target}`);
    return {
      comment: `The owner of the symlink ${name} would be changed`,
      changes: dict({ ownership: `${userName(link.uid)}:${groupName(link.gid)}` }),
      apply() {
        setMetadata(name, link, owner);
        return succeeded(`Set the owner of the symlink ${name}`, dict({ ownership: `${owner.user}:${owner.group}` }));
      },
    };
  }
  const makeWay = present && !link ? planWayForLink(name, present, args) : undefined;
  return {
    comment: `Symlink ${name} would point at ${target}`,
    changes: link ? dict({ change: name }) : dict({ new: present ? undefined : name }),
    apply() {
      ensureParent(name, args.makedirs, { ...owner, mode: args.mode });
      makeWay?.();
      placeSymlink(target, name, owner);
      return succeeded(`Symlink ${name} now points at ${target}`, dict({ new: name }));
    },
  };
}

/** Throws if what is there may not be moved or replaced. A file needs no removing: the link is renamed over it. */
function planWayForLink(
  name: string,
  present: Stats,
  { backupname, force, atomic, disallow_copy_and_unlink }: SymlinkArgs,
): () => void {
  if (backupname === undefined) {
    if (!force && (!atomic || present.isDirectory())) {
      throw new BrineError(
        'file.conflict',
        `${name} exists and is not a symlink; force or backupname would replace it`,
      );
    }
    return () => present.isDirectory() && removePath(name);
  }
  if (!isAbsolute(backupname) && backupname !== basename(backupname)) {
    throw new BrineError('argument.invalid', `backupname must be an absolute path or a file name, not '${backupname}'`);
  }
  const backup = isAbsolute(backupname) ? backupname : join(dirname(name), backupname);
  if (lstatOf(backup) && !force)
    throw new BrineError('file.conflict', `the backup ${backup} already exists; force would replace it`);
  return () => movePath(name, backup, !disallow_copy_and_unlink);
}

export const hardlink = defineState({
  name: 'file.hardlink',
  doc: 'Makes a name a hard link to a file.',
  example: '/usr/local/bin/vi:\n  file.hardlink:\n    - target: /usr/local/bin/vim',
  params: {
    name: pathParam,
    target: pathParam,
    force: p.bool.default(false),
    makedirs: p.bool.default(false),
    ...ownerParams,
    dir_mode: modeParam,
  },
  plan(context, args) {
    const [name, target] = [plainPath(args.name), requireAbsolute(args.target)];
    const owner = withDefaultOwner(ownerOf(args));
    checkOwner(context, owner);
    const original = requireStat(target);
    if (original.isDirectory() || isDirectory(name))
      return failed('file.conflict', 'A directory cannot be one end of a hard link');
    const present = statOf(name);
    if (present && isSameFile(present, original)) return succeeded(`${name} is a hard link to ${target}`);
    const isPlainFile = present?.nlink === 1;
    if (isPlainFile && !args.force)
      return failed('file.conflict', `${name} exists and is not a hard link; force would replace it`);
    return {
      comment: `${name} would become a hard link to ${target}`,
      changes: isPlainFile ? dict() : present ? dict({ change: name }) : dict({ new: name }),
      apply() {
        ensureParent(name, args.makedirs, { ...owner, mode: args.dir_mode });
        buildAndPlace(name, (temporary) => linkSync(target, temporary));
        const forced = isPlainFile ? 'File for hard link was forcibly replaced' : undefined;
        return succeeded(`${name} is now a hard link to ${target}`, dict({ forced, new: name }));
      },
    };
  },
});
