// Walks, changes and removes trees in which other users may be writing. Node has no `openat`, so each folder is held
// open and entered through /proc/self/fd: swapping a folder for a symbolic link cannot lead root out of the tree.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  rmdirSync,
  type Stats,
  unlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { decodeLossless, encodeLossless } from '../../lang/encodings.ts';
import { BrineError } from '../../system/failure.ts';
import { isSameFile, lstatOf, statOf } from './paths.ts';

export interface Entry {
  /** Bytes that are not UTF-8 are kept as `decodeLossless` keeps them. */
  readonly path: string;
  /** Of the entry itself, even if it is a link. */
  readonly stats: Stats;
  /** 0 for what is directly in the root. */
  readonly depth: number;
  readonly parent: { readonly path: string; readonly stats: Stats };
}

export interface WalkOptions {
  readonly maxDepth?: number | undefined;
  readonly followsLinks?: boolean;
}

/** Opens a path without opening the file, so that it works on links, FIFOs and devices. */
const O_PATH = 0o10000000;
const hasProc = existsSync('/proc/self/fd');

/** `use` gets a name that keeps leading to the very file that was opened. */
function holding<T>(path: string, flags: number, use: (handle: string, stats: Stats) => T): T {
  const descriptor = openSync(encodeLossless(path), O_PATH | flags);
  try {
    return use(hasProc ? `/proc/self/fd/${descriptor}` : path, fstatSync(descriptor));
  } finally {
    closeSync(descriptor);
  }
}

function namesIn(handle: string): string[] {
  return readdirSync(encodeLossless(handle), 'buffer').map(decodeLossless).sort();
}

/** Everything below a folder, each folder before its content. */
export function walkTree(root: string, { maxDepth = Infinity, followsLinks = false }: WalkOptions = {}): Entry[] {
  const entries: Entry[] = [];
  const visit = (handle: string, parent: Entry['parent'], above: readonly Stats[]): void => {
    for (const name of namesIn(handle)) {
      const inner = `${handle}/${name}`;
      const stats = lstatOf(encodeLossless(inner));
      if (!stats) continue;
      const path = join(parent.path, name);
      entries.push({ path, stats, depth: above.length, parent });
      const target = followsLinks ? statOf(encodeLossless(inner)) : stats;
      const ancestors = [...above, parent.stats];
      if (!target?.isDirectory() || above.length >= maxDepth || ancestors.some((each) => isSameFile(each, target)))
        continue;
      const flags = constants.O_DIRECTORY | (followsLinks ? 0 : constants.O_NOFOLLOW);
      holding(inner, flags, (next, opened) => visit(next, { path, stats: opened }, ancestors));
    }
  };
  holding(root, constants.O_DIRECTORY, (handle, stats) => visit(handle, { path: root, stats }, []));
  return entries;
}

/** Acts on a file only if it is still the one that was examined. `stats` says whether a link was followed. */
export function onSameFile(path: string, stats: Stats, act: (handle: string) => void): void {
  holding(path, stats.isSymbolicLink() ? constants.O_NOFOLLOW : 0, (handle, now) => {
    if (!isSameFile(now, stats))
      throw new BrineError('file.conflict', `${path} was replaced while it was being changed`);
    try {
      act(handle);
    } catch (error) {
      if (error instanceof Error) error.message = error.message.replace(handle, () => path);
      throw error;
    }
  });
}

export function removeEntry({ path, parent }: Entry): void {
  onSameFile(parent.path, parent.stats, (handle) => removePath(handle + path.slice(path.lastIndexOf('/'))));
}

/** Removes whatever is there, never following a link. False if nothing was. */
export function removePath(path: string): boolean {
  const bytes = encodeLossless(path);
  const stats = lstatOf(bytes);
  if (!stats) return false;
  if (!stats.isDirectory()) {
    unlinkSync(bytes);
    return true;
  }
  holding(path, constants.O_DIRECTORY | constants.O_NOFOLLOW, (handle) => {
    if (isSameFile(stats, statOf('/')!))
      throw new BrineError('argument.invalid', 'refusing to remove the root directory');
    try {
      for (const name of namesIn(handle)) removePath(`${handle}/${name}`);
    } catch (error) {
      if (error instanceof Error) error.message = error.message.replace(`${handle}/`, () => `${path}/`);
      throw error;
    }
  });
  rmdirSync(bytes);
  return true;
}
