// The stored way back from each network change that no master has confirmed yet.
// A record's name is `ORDER.WATCHER`, so a rename hands it to exactly one process.
import { mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Folders } from '../../contract/context.ts';
import { syncFolder, writeAtomically } from '../../system/atomic.ts';
import { errorCode } from '../../system/failure.ts';
import { isAlive, processIdentity } from '../../system/processes.ts';
import { listSystemFolder } from '../../system/read.ts';

const recordSchema = z.object({
  format: z.literal(1),
  /** The job and the state that made the change. */
  author: z.string(),
  subject: z.string(),
  timeoutSeconds: z.number(),
  /** `os.uptime()` at the change, which counts only within this boot. */
  uptime: z.number(),
  boot: z.string(),
  undo: z.array(
    z.union([
      z.object({ argv: z.readonly(z.array(z.string())), mayFail: z.optional(z.boolean()) }),
      z.object({ path: z.string(), text: z.nullable(z.string()), mode: z.optional(z.number()) }),
    ]),
  ),
});
export type PendingChange = z.output<typeof recordSchema>;

const NOBODY = 'nobody';
const RECORD_NAME = /^(\d+)\.(?:nobody|(\d+)_(.+))$/;

function ownName(): string {
  return `${process.pid}_${processIdentity(process.pid)!.birth.replace('/', '_')}`;
}

function isWatched(name: string): boolean {
  const [, , pid, birth] = RECORD_NAME.exec(name)!;
  return birth !== undefined && isAlive({ pid: Number(pid), birth: birth.replace('_', '/') });
}

export class PendingChanges {
  readonly folder: string;

  constructor({ data }: Folders) {
    this.folder = join(data, 'network');
  }

  /** Oldest first. */
  names(): string[] {
    return listSystemFolder(this.folder)
      .filter((name) => RECORD_NAME.test(name))
      .sort((left, right) => parseInt(left) - parseInt(right));
  }

  unattended(): string[] {
    return this.names().filter((name) => !isWatched(name));
  }

  own(): string[] {
    return this.names().filter((name) => name.endsWith(`.${ownName()}`));
  }

  add(change: PendingChange): void {
    const order = Math.max(Date.now(), parseInt(this.names().at(-1) ?? '0') + 1);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    syncFolder(join(this.folder, '..'));
    writeAtomically(join(this.folder, `${order}.${ownName()}`), JSON.stringify(change), { mode: 0o600, durable: true });
  }

  /** Undefined if another process has taken it meanwhile. One that cannot be read is set aside, and is an error. */
  read(name: string): PendingChange | undefined {
    const path = join(this.folder, name);
    try {
      return recordSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      const aside = join(this.folder, `unreadable-${name}`);
      renameSync(path, aside);
      throw new Error(`${aside} is not a record of a network change, so that change cannot be undone`, {
        cause: error,
      });
    }
  }

  /** Takes those that no other process has taken first. */
  adopt(names: readonly string[]): void {
    for (const name of names) this.#handTo(name, ownName());
  }

  release(): void {
    for (const name of this.own()) this.#handTo(name, NOBODY);
  }

  remove(name: string): void {
    rmSync(join(this.folder, name), { force: true });
    syncFolder(this.folder);
  }

  #handTo(name: string, watcher: string): void {
    try {
      renameSync(join(this.folder, name), join(this.folder, `${parseInt(name)}.${watcher}`));
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') throw error;
    }
  }
}

export function hasUnattendedChanges(folders: Folders): boolean {
  return new PendingChanges(folders).unattended().length > 0;
}
