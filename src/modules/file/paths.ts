// Questions about single paths.
import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { p, Param } from '../../contract/params.ts';
import { expandHome } from '../../system/accounts.ts';
import { BrineError, errorCode } from '../../system/failure.ts';

const MAX_LINKS = 40;

/** With `~` expanded. */
export const pathParam = new Param('a path', (value) => {
  const text = p.text.read(value);
  return text === undefined || text.includes('\0') ? undefined : expandHome(text);
});

export function requireAbsolute(path: string): string {
  if (!isAbsolute(path)) throw new BrineError('argument.invalid', `'${path}' is not an absolute path`);
  return path;
}

/** Without repeated or trailing slashes. A trailing one would make a symbolic link count as its directory. */
export function plainPath(path: string): string {
  return requireAbsolute(path)
    .replace(/\/(\.?\/)+/g, '/')
    .replace(/(?<=.)\/\.?$/, '');
}

/** Undefined if nothing is there. */
export function statOf(path: string | Buffer, followsLinks = true): Stats | undefined {
  try {
    return (followsLinks ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  } catch (error) {
    if (['ENOTDIR', 'ELOOP', 'ENAMETOOLONG'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export function lstatOf(path: string | Buffer): Stats | undefined {
  return statOf(path, false);
}

export function requireStat(path: string, followsLinks = true): Stats {
  const stats = statOf(path, followsLinks);
  if (!stats) throw new BrineError('file.not_found', `${path} does not exist`);
  return stats;
}

export function isDirectory(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() ?? false;
}

export function isSameFile(left: Stats, right: Stats): boolean {
  return left.ino === right.ino && left.dev === right.dev;
}

/** Where a path leads, even if its last link dangles. */
export function realPath(path: string, linksLeft = MAX_LINKS): string {
  if (statOf(path)) return realpathSync.native(path);
  if (linksLeft === 0) throw new BrineError('file.conflict', `the symbolic links at ${path} form a loop`);
  const parent = realPath(dirname(path), linksLeft);
  if (!lstatOf(path)?.isSymbolicLink()) return join(parent, basename(path));
  return realPath(resolve(parent, readlinkSync(path)), linksLeft - 1);
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

export function kindOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return 'link';
  if (stats.isDirectory()) return 'dir';
  if (stats.isFile()) return 'file';
  if (stats.isFIFO()) return 'pipe';
  return stats.isSocket() ? 'socket' : stats.isBlockDevice() ? 'block' : 'char';
}
