// Cuts the files of `brine-cp` into loads, each small enough for one job.
import { createHash, randomUUID } from 'node:crypto';
import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Dict, dict } from '../lang/values.ts';
import { readChunks } from '../system/atomic.ts';
import { BrineError } from '../system/failure.ts';

export interface Copy {
  readonly source: string;
  readonly dest: string;
  readonly isDirectory: boolean;
  readonly mode: number;
}

export interface Load {
  /** What `cp.recv_parts` takes. */
  readonly parts: Dict[];
  readonly content: Buffer;
}

const LOAD_BYTES = 4 << 20;
const LOAD_PARTS = 200;

/** Looks at every source before anything is sent. Only with `isChunked` may one be a directory. */
export function planCopies(sources: readonly string[], dest: string, isChunked: boolean): Copy[] {
  const refuse = (path: string, why: string) =>
    new BrineError('argument.invalid', `${path} ${why}. Nothing was copied.`);
  const visit = (source: string, to: string, ancestors: readonly string[]): Copy[] => {
    const stats = statSync(source, { throwIfNoEntry: false });
    if (!stats) throw refuse(source, 'does not exist');
    accessSync(source, constants.R_OK);
    const copy = { source, dest: to, isDirectory: stats.isDirectory(), mode: stats.mode & 0o7777 };
    if (stats.isFile()) return [copy];
    if (!copy.isDirectory) throw refuse(source, 'is neither a file nor a directory');
    if (!isChunked) throw refuse(source, 'is a directory, which needs --chunked');
    const [real, names] = [realpathSync(source), readdirSync(source).sort()];
    if (ancestors.includes(real)) throw refuse(source, 'is a link to a directory that holds it');
    if (names.length === 0) return [copy];
    return names.flatMap((name) => visit(join(source, name), join(to, name), [...ancestors, real]));
  };
  const copies = sources.flatMap((source) => {
    const goesInside = sources.length > 1 || statSync(source, { throwIfNoEntry: false })?.isDirectory();
    return visit(source, goesInside ? join(dest, basename(resolve(source))) : dest, []);
  });
  const taken = new Set<string>();
  for (const { dest: to } of copies) {
    if (taken.has(to)) throw refuse(to, 'would be written twice');
    taken.add(to);
  }
  return copies;
}

/** As in Salt, only `isChunked` makes directories and carries the mode over. */
export function* loadsOf(copies: readonly Copy[], isChunked: boolean): Generator<Load> {
  let [parts, pieces, bytes] = [[] as Dict[], [] as Buffer[], 0];
  const takeLoad = (): Load => {
    const load = { parts, content: Buffer.concat(pieces) };
    [parts, pieces, bytes] = [[], [], 0];
    return load;
  };
  for (const { source, dest, isDirectory, mode } of copies) {
    const about = { id: randomUUID(), dest, name: basename(source), is_directory: isDirectory, makedirs: isChunked };
    const hash = createHash('sha256');
    let [offset, length] = [0, 0];
    for (const chunk of isDirectory ? [] : readChunks(source)) {
      if (bytes + chunk.length > LOAD_BYTES) {
        if (length > 0) parts.push(dict({ ...about, offset, length }));
        [offset, length] = [offset + length, 0];
        yield takeLoad();
      }
      hash.update(chunk);
      pieces.push(Buffer.from(chunk));
      [bytes, length] = [bytes + chunk.length, length + chunk.length];
    }
    parts.push(dict({ ...about, offset, length, sha256: hash.digest('hex'), mode: isChunked ? mode : undefined }));
    if (parts.length >= LOAD_PARTS) yield takeLoad();
  }
  if (parts.length > 0) yield takeLoad();
}
