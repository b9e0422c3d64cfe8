// A file of keys, often in a directory that its user controls and that root must therefore not trust.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { User } from '../../system/accounts.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { queryProgram } from '../../system/programs.ts';
import { resolveLinkText } from '../../system/read.ts';
import { makeDirectories } from '../file/metadata.ts';
import { isDirectory, isInside, lstatOf, realPath, statOf } from '../file/paths.ts';

const MAX_LINKS = 40;

/** A user's link may lead only to what that user owns, or it would aim root's write at any file. */
function checkLinks(path: string, linksLeft = MAX_LINKS): void {
  if (path === '/' || linksLeft === 0) return;
  checkLinks(dirname(path), linksLeft);
  const link = lstatOf(path);
  if (!link?.isSymbolicLink()) return;
  if (link.uid !== 0 && link.uid !== statOf(path)?.uid)
    throw new BrineError('permission.denied', `${path} is a user's link to something that is not theirs`);
  const target = resolveLinkText(path) ?? '';
  checkLinks(target.startsWith('/') ? target : join(realPath(dirname(path)), target), linksLeft - 1);
}

export class KeyFile {
  constructor(
    readonly path: string,
    private readonly owner: User | undefined,
  ) {}

  get exists(): boolean {
    return statOf(this.path)?.isFile() === true;
  }

  lines(): string[] {
    checkLinks(this.path);
    const text = this.exists ? readFileSync(this.path, 'utf8') : '';
    return text === '' ? [] : text.replace(/\n$/, '').split('\n');
  }

  /** A file that exists keeps its owner and mode. */
  write(lines: readonly string[]): void {
    const { path, owner } = this;
    checkLinks(path);
    if (owner && isInside(path, owner.home) && !isDirectory(owner.home))
      throw new BrineError('file.not_found', `the home directory of ${owner.name}, ${owner.home}, does not exist`);
    const [folder, isNew] = [dirname(path), !this.exists];
    const isNewFolder = !statOf(folder);
    const ids = owner && process.geteuid?.() === 0 ? { uid: owner.uid, gid: owner.gid } : undefined;
    if (isNewFolder) {
      makeDirectories(dirname(folder));
      makeDirectories(folder, owner && { user: ids?.uid, group: ids?.gid, mode: 0o700 });
    }
    const text = lines.map((line) => `${line}\n`).join('');
    writeAtomically(realPath(path), text, isNew ? { ...ids, mode: owner ? 0o600 : 0o644 } : {});
    // Under SELinux, sshd reads only files with the right label.
    queryProgram(['restorecon', ...(isNewFolder ? [folder] : []), path]);
  }
}
