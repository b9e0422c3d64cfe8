// Temporary files, which may hold secrets. Their names tell their job, so that they can be removed if its process is killed.
import { createHash, randomUUID } from 'node:crypto';
import { chmodSync, chownSync, lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from './failure.ts';
import type { Logger } from './log.ts';
import { JOB_MARKER } from './processes.ts';

const prefixOf = (marker: string) => `brine-${createHash('sha256').update(marker).digest('hex').slice(0, 8)}-`;

/** A path that nothing has yet. It is short, since gpg makes sockets below it. */
export function scratchPath(folder?: string): string {
  const marker = process.env[JOB_MARKER]?.replace(/#\d+$/, '') ?? '';
  return join(folder || tmpdir(), prefixOf(marker) + randomUUID().slice(-12));
}

/** Only this process's user can enter the folder, and it is gone once `work` has ended. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = scratchPath();
  mkdirSync(folder, { mode: 0o700 });
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Lets a user read the files. No folder becomes the user's, who could then lead its removal elsewhere through a link. */
export function shareScratch(folder: string, { uid, gid }: { readonly uid: number; readonly gid: number }): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      shareScratch(path, { uid, gid });
    } else {
      chmodSync(path, 0o600);
      chownSync(path, uid, gid);
    }
  }
  chmodSync(folder, 0o711);
}

/** For a job whose process has died. Anyone can make a folder of such a name, so another user's is left alone. */
export function removeScratchOf(marker: string, log: Logger): void {
  const prefix = prefixOf(marker);
  try {
    for (const name of readdirSync(tmpdir()).filter((each) => each.startsWith(prefix))) {
      const path = join(tmpdir(), name);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      const isOwn = stats?.uid === process.geteuid?.();
      if (isOwn || !stats?.isDirectory()) rmSync(path, { recursive: isOwn, force: true });
    }
  } catch (error) {
    log.warning(`Cannot remove the temporary files of a job: ${messageOf(error)}`);
  }
}
