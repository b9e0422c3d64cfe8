// Copies, moves and links that never leave their destination missing or half made.
import { lutimesSync, mkdirSync, readlinkSync, renameSync, type Stats, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { copyAtomically, nameBeside } from '../../system/atomic.ts';
import { BrineError, errorCode } from '../../system/failure.ts';
import { type Metadata, resolveOwner, setMetadata } from './metadata.ts';
import { isInside, isSameFile, lstatOf, realPath, requireStat } from './paths.ts';
import { onSameFile, removePath, walkTree } from './tree.ts';

/** Builds something beside `path` and renames it into place, over whatever is there. */
export function buildAndPlace(path: string, build: (temporary: string) => void): void {
  const temporary = nameBeside(path);
  try {
    build(temporary);
    renameOver(temporary, path);
  } catch (error) {
    // The user knows the destination, not the temporary name.
    if (error instanceof Error) error.message = error.message.replaceAll(temporary, path);
    throw error;
  } finally {
    removePath(temporary);
  }
}

/** A rename can replace only a file, and only with a file. Anything else is removed once the source is beside it. */
function renameOver(source: string, destination: string): void {
  const [moved, present] = [requireStat(source, false), lstatOf(destination)];
  if (present && isSameFile(moved, present)) return;
  if (!present || !(present.isDirectory() || moved.isDirectory())) return renameSync(source, destination);
  // Only a rename can tell whether both are on one file system: on an overlay, device numbers differ within it.
  const arrived = nameBeside(destination);
  renameSync(source, arrived);
  try {
    removePath(destination);
    renameSync(arrived, destination);
  } catch (error) {
    renameSync(arrived, source);
    throw error;
  }
}

export function placeSymlink(target: string, path: string, owner: Metadata = {}): void {
  buildAndPlace(path, (temporary) => {
    symlinkSync(target, temporary);
    setMetadata(temporary, requireStat(temporary, false), owner);
  });
}

function refuseNesting(source: string, destination: string): void {
  const [from, to] = [source, destination].map((path) => join(realPath(dirname(path)), basename(path))) as [
    string,
    string,
  ];
  if (from !== to && (isInside(from, to) || isInside(to, from))) {
    throw new BrineError('file.conflict', `one of ${source} and ${destination} is inside the other`);
  }
}

/** Replaces the destination. Between file systems it copies first, if that is allowed. */
export function movePath(source: string, destination: string, mayCopy = true): void {
  refuseNesting(source, destination);
  try {
    renameOver(source, destination);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV' || !mayCopy) throw error;
    const stats = requireStat(source, false);
    const sameOwner = ({ uid, gid }: Stats) => (process.geteuid?.() === 0 ? { user: uid, group: gid } : {});
    if (stats.isDirectory()) copyTree(source, destination, sameOwner);
    else buildAndPlace(destination, (temporary) => copyEntry(source, stats, temporary, sameOwner(stats)));
    removePath(source);
  }
}

/** Replaces the destination. Modes, times and symbolic links are kept; `ownerFor` decides who owns each copy. */
export function copyTree(
  source: string,
  destination: string,
  ownerFor: (stats: Stats, isRoot: boolean) => Metadata,
): void {
  refuseNesting(source, destination);
  const entries = [{ path: source, stats: requireStat(source) }, ...walkTree(source)];
  buildAndPlace(destination, (temporary) => {
    const copyOf = (path: string) => join(temporary, relative(source, path));
    // Directories stay private until all is copied.
    for (const { path, stats } of entries) {
      if (stats.isDirectory()) mkdirSync(copyOf(path), 0o700);
      else copyEntry(path, stats, copyOf(path), ownerFor(stats, false));
    }
    for (const { path, stats } of entries.filter((entry) => entry.stats.isDirectory()).reverse()) {
      const wanted = ownerFor(stats, path === source);
      lutimesSync(copyOf(path), stats.atime, stats.mtime);
      setMetadata(copyOf(path), requireStat(copyOf(path), false), {
        ...wanted,
        mode: wanted.mode ?? stats.mode & 0o7777,
      });
    }
  });
}

function copyEntry(path: string, stats: Stats, copy: string, owner: Metadata): void {
  if (stats.isSymbolicLink()) placeSymlink(readlinkSync(path), copy, owner);
  else if (!stats.isFile()) throw new BrineError('unsupported', `${path} is a special file, which cannot be copied`);
  else
    onSameFile(path, stats, (handle) =>
      copyAtomically(handle, copy, { ...resolveOwner(owner), mode: stats.mode & 0o7777 }),
    );
  lutimesSync(copy, stats.atime, stats.mtime);
}
