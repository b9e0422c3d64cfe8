// The content of files: comparing it, showing the difference, and writing it.
import { isUtf8 } from 'node:buffer';
import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  type Stats,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { splitLines, unifiedDiff } from '../../lang/difflib.ts';
import { decodeLossless, showStrayBytes } from '../../lang/encodings.ts';
import { copyAtomically, type FileAttributes, writeAtomically } from '../../system/atomic.ts';
import { errorCode } from '../../system/failure.ts';
import { queryProgram } from '../../system/programs.ts';
import { readRange } from '../../system/ranges.ts';
import { setMetadata } from './metadata.ts';
import { requireStat } from './paths.ts';

/** In memory, or the path of a file that may be too large for that. */
export type Content = Buffer | { readonly path: string };

export const MAX_DIFF_BYTES = 4 << 20;
const SAMPLE_BYTES = 512;

/** Judged by its start: no NUL, and either UTF-8 or mostly ASCII. */
export function isText(content: Content): boolean {
  const sample = Buffer.isBuffer(content)
    ? content.subarray(0, SAMPLE_BYTES)
    : readRange(content.path, 0, SAMPLE_BYTES);
  if (sample.includes(0)) return false;
  // The sample may end inside a character.
  if (
    [0, 1, 2, 3].some(
      (cut) => (cut === 0 || sample.length === SAMPLE_BYTES) && isUtf8(sample.subarray(0, sample.length - cut)),
    )
  )
    return true;
  return sample.toString('latin1').replace(/[ -~\n\r\t\f\b]/g, '').length <= 0.3 * sample.length;
}

export function bytesOf(content: Content): Buffer {
  return Buffer.isBuffer(content) ? content : readFileSync(content.path);
}

export function diffTexts(before: string, after: string, names?: [string, string]): string {
  if (Math.max(before.length, after.length) > MAX_DIFF_BYTES) return before === after ? '' : 'Replace large file';
  return showStrayBytes(unifiedDiff(splitLines(before), splitLines(after), names).join(''));
}

/** For content that is known to differ. */
export function diffContents(before: Content, after: Content, names?: [string, string]): string {
  const [wasText, willBeText] = [isText(before), isText(after)];
  if (!wasText) return willBeText ? 'Replace binary file with text file' : 'Replace binary file';
  if (!willBeText) return 'Replace text file with binary file';
  const isLarge = (content: Content) =>
    (Buffer.isBuffer(content) ? content.length : requireStat(content.path).size) > MAX_DIFF_BYTES;
  if (isLarge(before) || isLarge(after)) return 'Replace large file';
  return diffTexts(decodeLossless(bytesOf(before)), decodeLossless(bytesOf(after)), names);
}

/**
 * Replaces a file atomically, keeping its ACL, extended attributes and SELinux label. `old` is the regular file that is
 * there. A file that cannot be renamed over (a bind mount, or one of the kernel's) is written in place.
 */
export function writeContent(
  path: string,
  content: Content,
  old: Stats | undefined,
  attributes: FileAttributes = {},
): void {
  if (old && /^\/(proc|sys)\//.test(path)) return writeFileSync(path, bytesOf(content));
  const hasSelinux = existsSync('/sys/fs/selinux/enforce');
  const keepsMode = (attributes.mode ?? (old?.mode ?? 0) & 0o7777) === ((old?.mode ?? 0) & 0o7777);
  // Node has no calls for these. An ACL is part of the mode, so it goes when the mode changes.
  const kept = ['xattr', ...(keepsMode ? ['mode'] : []), ...(hasSelinux ? ['context'] : [])].join(',');
  const beforeRename =
    old &&
    ((temporary: string) =>
      void queryProgram(['cp', '--attributes-only', `--preserve=${kept}`, '--', path, temporary]));
  try {
    if (Buffer.isBuffer(content)) writeAtomically(path, content, { ...attributes, beforeRename });
    else copyAtomically(content.path, path, { ...attributes, beforeRename });
  } catch (error) {
    if (!old || errorCode(error) !== 'EBUSY') throw error;
    setMetadata(path, old, { user: attributes.uid, group: attributes.gid, mode: attributes.mode });
    writeInPlace(path, bytesOf(content));
  }
  if (hasSelinux && !old) queryProgram(['restorecon', '--', path]);
}

/** Claims any further space before touching what is there, so that a full disk leaves the old content whole. */
export function writeInPlace(path: string, bytes: Buffer): void {
  const descriptor = openSync(path, 'r+');
  const writeRange = (start: number, end: number) => {
    for (let at = start; at < end;) at += writeSync(descriptor, bytes, at, end - at, at);
  };
  try {
    const { size } = fstatSync(descriptor);
    try {
      writeRange(size, bytes.length);
    } catch (error) {
      ftruncateSync(descriptor, size);
      throw error;
    }
    writeRange(0, Math.min(size, bytes.length));
    ftruncateSync(descriptor, bytes.length);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A copy with the same owner and mode. */
export function copyAside(path: string, destination: string): void {
  const { uid, gid, mode } = requireStat(path);
  copyAtomically(path, destination, { mode: mode & 0o7777, ...(process.geteuid?.() === 0 && { uid, gid }) });
}
