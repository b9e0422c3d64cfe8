// `file.directory`.
import { renameSync, type Stats } from 'node:fs';
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { showStrayBytes } from '../../../lang/encodings.ts';
import { asList, Dict, dict, isTruthy, type MaybePromise } from '../../../lang/values.ts';
import { BrineError, errorCode } from '../../../system/failure.ts';
import {
  checkOwner,
  ensureParent,
  makeDirectory,
  type Metadata,
  metadataComparer,
  modeParam,
  ownerOf,
  ownerParams,
  setMetadata,
  windowsParams,
} from '../metadata.ts';
import { isDirectory, lstatOf, pathParam, plainPath, requireStat, statOf } from '../paths.ts';
import { removeEntry, removePath, walkTree } from '../tree.ts';
import { findStale, topmost } from './selection.ts';

const RECURSE_CHOICES = ['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent'] as const;

const params = {
  name: pathParam,
  ...ownerParams,
  recurse: new Param(`a list of ${RECURSE_CHOICES.join(', ')}`, (value) => {
    const choices = asList(isTruthy(value) ? value : null).map((item) =>
      RECURSE_CHOICES.find((choice) => choice === item),
    );
    return choices.every((choice) => choice !== undefined) ? choices : undefined;
  }).default([]),
  max_depth: p.int.optional(),
  mode: modeParam,
  dir_mode: modeParam,
  file_mode: modeParam,
  makedirs: p.bool.default(false),
  clean: p.bool.default(false),
  exclude_pat: p.textList.default([]),
  follow_symlinks: p.bool.default(false),
  force: p.bool.default(false),
  backupname: pathParam.optional(),
  allow_symlink: p.bool.default(true),
  children_only: p.bool.default(false),
  ...windowsParams,
};

type DirectoryArgs = Args<typeof params>;

/** A path whose owner or mode is wrong. */
interface Correction {
  readonly path: string;
  readonly stats: Stats;
  readonly wanted: Metadata;
  readonly changes: Dict;
}

export const directory = defineState({
  name: 'file.directory',
  doc: 'Makes a directory exist with an owner and a mode, optionally for all that is in it, and can clean it.',
  example: "/srv/app:\n  file.directory:\n    - user: app\n    - mode: '0750'\n    - makedirs: True",
  params,
  plan: planDirectory,
});

export function planDirectory(context: StateContext, args: DirectoryArgs): MaybePromise<Outcome | Plan> {
  const name = plainPath(args.name);
  const wanted = { ...ownerOf(args), mode: args.dir_mode ?? args.mode };
  checkArguments(args);
  checkOwner(context, wanted);
  const present = lstatOf(name);
  const acceptsLink = args.allow_symlink && !args.force && isDirectory(name);
  if (present?.isDirectory() || (present && acceptsLink)) return planExisting(context, name, args, wanted);
  return planCreation(name, args, wanted, present);
}

function checkArguments({ recurse, clean, max_depth }: DirectoryArgs): void {
  const refuse = (reason: string) => new BrineError('argument.invalid', reason);
  if (clean && max_depth !== undefined) throw refuse('clean and max_depth cannot be used together');
  if (recurse.includes('ignore_files') && recurse.includes('ignore_dirs'))
    throw refuse('recurse cannot ignore both files and directories');
}

function planCreation(name: string, args: DirectoryArgs, wanted: Metadata, obstacle: Stats | undefined): Plan {
  const { backupname, force } = args;
  const kind = obstacle?.isSymbolicLink() && !statOf(name)?.isFile() ? 'Symlink' : 'File';
  if (obstacle && backupname === undefined && !force) {
    throw new BrineError('file.conflict', `${name} is a ${kind.toLowerCase()}; force or backupname would replace it`);
  }
  if (obstacle && backupname !== undefined && lstatOf(backupname) && !force) {
    throw new BrineError('file.conflict', `the backup ${backupname} already exists; force would replace it`);
  }
  const changes = (tense: string) =>
    dict({ forced: obstacle && backupname === undefined ? `${kind} ${tense} forcibly replaced` : undefined }).set(
      name,
      dict({ directory: 'new' }),
    );
  return {
    comment: `The directory ${name} would be created`,
    changes: changes('would be'),
    apply() {
      if (obstacle) removePath(backupname ?? name);
      if (obstacle && backupname !== undefined) renameSync(name, backupname);
      ensureParent(name, args.makedirs, wanted);
      makeDirectory(name, wanted);
      return succeeded(`Directory ${name} created`, changes('was'));
    },
  };
}

async function planExisting(
  context: StateContext,
  name: string,
  args: DirectoryArgs,
  wanted: Metadata,
): Promise<Outcome | Plan> {
  const stats = requireStat(name, args.follow_symlinks);
  const own = args.children_only ? [] : [{ path: name, stats, wanted, changes: metadataComparer(wanted)(stats) }];
  const corrections = [...own, ...correctionsBelow(name, args, wanted)].filter(({ changes }) => changes.size > 0);
  const stale = args.clean ? await findStale(context, name, [], args.exclude_pat) : [];
  if (corrections.length === 0 && stale.length === 0) return succeeded(`The directory ${name} is in the correct state`);
  const byPath = new Dict(corrections.map(({ path, changes }) => [showStrayBytes(path), changes]));
  for (const { path } of stale) byPath.set(showStrayBytes(path), dict({ removed: 'Removed due to clean' }));
  const isSilent = args.recurse.includes('silent');
  return {
    comment: `The directory ${name} would be changed`,
    changes: byPath,
    apply() {
      const changes = isSilent ? dict({ recursion: 'Changes silenced' }) : new Dict(byPath);
      for (const correction of corrections) {
        correct(correction);
        // Salt repeats each kind of change at the top level.
        if (!isSilent || correction.path !== name)
          for (const [key, value] of correction.changes) changes.set(key, value);
      }
      const removed = topmost(stale);
      removed.forEach(removeEntry);
      if (removed.length > 0)
        changes.set(
          'removed',
          removed.map(({ path }) => showStrayBytes(path)),
        );
      return succeeded(`Directory ${name} updated`, changes);
    },
  };
}

/** Files come and go in a live tree. */
function correct({ path, stats, wanted }: Correction): void {
  try {
    setMetadata(path, stats, wanted);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}

function correctionsBelow(name: string, args: DirectoryArgs, root: Metadata): Correction[] {
  const { recurse } = args;
  if (recurse.length === 0) return [];
  const [user, group, mode] = (['user', 'group', 'mode'] as const).map((aspect) => recurse.includes(aspect));
  const forDirectories = {
    user: user ? root.user : undefined,
    group: group ? root.group : undefined,
    mode: mode ? root.mode : undefined,
  };
  const forFiles = { ...forDirectories, mode: mode ? (args.file_mode ?? root.mode) : undefined };
  const [compareDirectory, compareFile] = [metadataComparer(forDirectories), metadataComparer(forFiles)];
  const entries = walkTree(name, { maxDepth: args.max_depth });
  return entries.flatMap(({ path, stats: own }) => {
    const target = own.isSymbolicLink() ? statOf(path) : own;
    const stats = args.follow_symlinks ? target : own;
    const isFolder = target?.isDirectory();
    if (!stats || recurse.includes(isFolder ? 'ignore_dirs' : 'ignore_files')) return [];
    return [
      {
        path,
        stats,
        wanted: isFolder ? forDirectories : forFiles,
        changes: (isFolder ? compareDirectory : compareFile)(stats),
      },
    ];
  });
}
