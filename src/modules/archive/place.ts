// Extracts into a private folder first, so that a bad archive changes nothing and no link leads a write astray.
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { decodeLossless, encodeLossless } from '../../lang/encodings.ts';
import { BrineError, errorCode } from '../../system/failure.ts';
import { makeDirectories, type Metadata, setMetadata } from '../file/metadata.ts';
import { lstatOf, realPath, requireStat, statOf } from '../file/paths.ts';
import { movePath } from '../file/transfer.ts';
import { onSameFile, removePath } from '../file/tree.ts';
import type { Archive } from './members.ts';

export interface Placing {
  /** Of a target that has to be created. */
  readonly owner?: Metadata;
  /** Runs once the archive has proved whole, before anything is moved into place. */
  readonly prepare?: (staging: string) => void;
  readonly keeps?: ((present: Stats, extracted: Stats) => boolean) | undefined;
}

export async function extractInto(
  target: string,
  archive: Archive,
  { owner, prepare, keeps }: Placing = {},
): Promise<string[]> {
  const isNew = !statOf(target);
  makeDirectories(target, owner);
  const root = realPath(target);
  const staging = mkdtempSync(join(root, '.extracting-'));
  try {
    // A level down, since an archive may set the mode of its own root.
    const content = join(staging, 'content');
    mkdirSync(content);
    const names = await archive.extract(content);
    prepare?.(staging);
    merge(content, root, root, keeps);
    return names;
  } finally {
    removePath(staging);
    if (isNew && readdirSync(root).length === 0) rmdirSync(root);
  }
}

/** `handle` leads to the very directory that `shown` named when it was checked. */
function merge(source: string, handle: string, shown: string, keeps: Placing['keeps']): void {
  for (const name of readdirSync(encodeLossless(source), 'buffer').map(decodeLossless)) {
    const [from, to, path] = [join(source, name), join(handle, name), join(shown, name)];
    const [extracted, present] = [lstatOf(encodeLossless(from))!, lstatOf(encodeLossless(to))];
    if (present && present.isDirectory() !== extracted.isDirectory())
      throw new BrineError(
        'file.conflict',
        `${path} is in the way: only one of it and the archive's member is a directory`,
      );
    if (present?.isDirectory()) {
      chmodSync(encodeLossless(from), 0o700);
      onSameFile(to, present, (inner) => merge(from, inner, path, keeps));
      setMetadata(to, requireStat(to, false), { mode: extracted.mode & 0o7777 });
    } else if (!present || !keeps?.(present, extracted)) move(from, to);
  }
}

function move(from: string, to: string): void {
  try {
    renameSync(encodeLossless(from), encodeLossless(to));
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    movePath(from, to);
  }
}
