// Keeps the files that minions send with `cp.push`. A file takes its name only when it is whole.
import { constants } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import type { PushedPart } from '../contract/context.ts';
import { describeBytes } from '../link/limits.ts';
import { syncFolder } from '../system/atomic.ts';
import { BrineError, errorCode } from '../system/failure.ts';

const ABANDONED_MS = 3_600_000;
const OWN_FOLDER = { recursive: true, mode: 0o700 };

/** Only files and folders are ever made there, so no link can lead out. */
function placeBelow(folder: string, path: string): string {
  const isPlain = (name: string) => !/^\.{0,2}$|\p{Cc}/u.test(name) && Buffer.byteLength(name) <= 255;
  if (path.split('/').every(isPlain)) return join(folder, path);
  throw new BrineError('argument.invalid', `the master cannot keep a file under the name ${JSON.stringify(path)}`);
}

async function removeAbandoned(drafts: string): Promise<void> {
  for (const path of (await readdir(drafts)).map((name) => join(drafts, name))) {
    const stats = await stat(path).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) await rm(path, { force: true });
  }
}

/** A part may come twice, after a connection has broken. False if the parts before it are not here. */
async function writePart(draft: string, { offset, data, isLast }: PushedPart): Promise<boolean> {
  const file = await open(draft, constants.O_WRONLY | constants.O_CREAT, 0o600);
  try {
    if ((await file.stat()).size < offset) return false;
    for (let done = 0; done < data.length;)
      done += (await file.write(data, done, data.length - done, offset + done)).bytesWritten;
    if (isLast) await file.sync();
    return true;
  } finally {
    await file.close();
  }
}

async function publish(draft: string, place: string, path: string): Promise<void> {
  try {
    await mkdir(dirname(place), OWN_FOLDER);
    await rename(draft, place);
  } catch (error) {
    if (!['EEXIST', 'ENOTDIR', 'EISDIR'].includes(errorCode(error) ?? '')) throw error;
    throw new BrineError('file.conflict', `on the master, an earlier file or folder is in the way of ${path}`);
  }
  // The minion may now delete its own copy.
  syncFolder(dirname(place));
}

/** `id` is the one that the connection's key has proved. */
export async function keepPushedPart({ opts, folders }: Config, id: string, part: PushedPart): Promise<boolean> {
  if (!setting(opts, 'file_recv'))
    throw new BrineError('permission.denied', "the master takes no files, since its setting 'file_recv' is off");
  const own = join(folders.cache, 'minions', id);
  const [place, draft] = [placeBelow(join(own, 'files'), part.path), placeBelow(join(own, 'incoming'), part.transfer)];
  let isUnfinished = false;
  try {
    const limit = setting(opts, 'file_recv_max_size') * 2 ** 20;
    if (Math.max(part.size, part.offset + part.data.length) > limit) {
      const why = `${part.path} is larger than the master's file_recv_max_size, ${describeBytes(limit)}`;
      throw new BrineError('limit.exceeded', why);
    }
    await mkdir(dirname(draft), OWN_FOLDER);
    if (part.offset === 0) await removeAbandoned(dirname(draft));
    if (!(await writePart(draft, part))) return false;
    if (part.isLast) await publish(draft, place, part.path);
    isUnfinished = !part.isLast;
    return true;
  } finally {
    if (!isUnfinished) await rm(draft, { force: true });
  }
}
