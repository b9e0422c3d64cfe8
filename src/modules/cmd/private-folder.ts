// Hands secrets to a program in files, since any user can read a command line.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shareScratch, withScratchFolder } from '../../system/scratch.ts';
import { userNamed } from './environment.ts';

type Files = Readonly<Record<string, string | Uint8Array>>;

/** Only `user`, or without one this process's, can read the files, and they are gone once `work` has ended. */
export async function withPrivateFiles<T>(
  user: string | undefined,
  filesFor: (folder: string) => Files,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const owner = user ? userNamed(user) : undefined;
  return withScratchFolder((folder) => {
    for (const [name, content] of Object.entries(filesFor(folder)))
      writeFileSync(join(folder, name), content, { mode: 0o600 });
    if (owner) shareScratch(folder, owner);
    return work(folder);
  });
}
