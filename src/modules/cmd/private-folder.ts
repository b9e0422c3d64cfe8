// Hands secrets to a program in files, since any user can read a command line.
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { userNamed } from './environment.ts';

type Files = Readonly<Record<string, string | Uint8Array>>;

/** Only `user`, or without one this process's, can read the files, and they are gone once `work` has ended. */
export async function withPrivateFiles<T>(
  user: string | undefined,
  filesFor: (folder: string) => Files,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const owner = user ? userNamed(user) : undefined;
  const folder = mkdtempSync(join(tmpdir(), 'brine-secret-'));
  try {
    for (const [name, content] of Object.entries(filesFor(folder))) {
      writeFileSync(join(folder, name), content, { mode: 0o600 });
      if (owner) chownSync(join(folder, name), owner.uid, owner.gid);
    }
    // Last: until then its new owner cannot put a link in it.
    if (owner) chownSync(folder, owner.uid, owner.gid);
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
