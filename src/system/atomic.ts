// Atomic replacement of files: a reader sees the old content or the new, and a failure leaves nothing behind.
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorCode } from './failure.ts';

/** What is left out comes from the file being replaced; for a new file, from this process and its umask. */
export interface FileAttributes {
  readonly mode?: number | undefined;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
}

export interface WriteOptions extends FileAttributes {
  /** Also syncs the folder, so that the new name survives a power cut. The content is always synced. */
  readonly durable?: boolean;
  /** Runs on the finished temporary file just before it takes the name. Throwing abandons the replacement. */
  readonly beforeRename?: ((temporary: string) => void) | undefined;
}

const CHUNK_BYTES = 1 << 20;

/** Replaces the name itself: a symbolic link at `path` is not followed. */
export function writeAtomically(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  writeChunks(path, [content], options);
}

export function copyAtomically(source: string, path: string, options: WriteOptions = {}): void {
  writeChunks(path, readChunks(source), options);
}

export async function streamAtomically(
  path: string,
  chunks: AsyncIterable<Uint8Array>,
  options: WriteOptions = {},
): Promise<void> {
  const pending = new PendingFile(path);
  try {
    for await (const chunk of chunks) pending.write(chunk);
    pending.commit(options);
  } finally {
    pending.discard();
  }
}

function writeChunks(path: string, chunks: Iterable<string | Uint8Array>, options: WriteOptions): void {
  const pending = new PendingFile(path);
  try {
    for (const chunk of chunks) pending.write(chunk);
    pending.commit(options);
  } finally {
    pending.discard();
  }
}

/** A file's content without holding all of it. Each chunk is valid until the next is asked for. */
export function* readChunks(path: string): Generator<Buffer> {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, fstatSync(descriptor).size || CHUNK_BYTES));
    for (let size; (size = readSync(descriptor, buffer)) > 0;) yield buffer.subarray(0, size);
  } finally {
    closeSync(descriptor);
  }
}

/** Linux shows it in /proc; `process.umask()` would change it for a moment, under other threads' feet. */
export function currentUmask(): number {
  try {
    return parseInt(/^Umask:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'latin1'))?.[1] ?? '022', 8);
  } catch {
    return process.umask();
  }
}

/** A hidden, unused name in the same folder, and so on the same file system. */
export function nameBeside(path: string): string {
  return join(dirname(path), `.${basename(path).slice(0, 40)}.${Math.random().toString(36).slice(2)}.tmp`);
}

/** An owner-only file beside its destination. */
class PendingFile {
  readonly #temporary: string;
  readonly #descriptor: number;
  #isCommitted = false;

  constructor(private readonly path: string) {
    this.#temporary = nameBeside(path);
    this.#descriptor = this.#naming(() => openSync(this.#temporary, 'wx', 0o600));
  }

  write(chunk: string | Uint8Array): void {
    this.#naming(() => writeFileSync(this.#descriptor, chunk));
  }

  commit(options: WriteOptions): void {
    this.#naming(() => {
      const old = existingFile(this.path);
      this.#setOwner(options, old);
      // After the owner, since changing that clears the setuid bit.
      fchmodSync(this.#descriptor, options.mode ?? (old ? old.mode & 0o7777 : 0o666 & ~currentUmask()));
      fsyncSync(this.#descriptor);
      options.beforeRename?.(this.#temporary);
      renameSync(this.#temporary, this.path);
      this.#isCommitted = true;
      if (options.durable) syncFolder(dirname(this.path));
    });
  }

  discard(): void {
    closeSync(this.#descriptor);
    if (!this.#isCommitted) rmSync(this.#temporary, { force: true });
  }

  #setOwner(wanted: FileAttributes, old: Stats | undefined): void {
    const now = fstatSync(this.#descriptor);
    const [uid, gid] = [wanted.uid ?? old?.uid ?? now.uid, wanted.gid ?? old?.gid ?? now.gid];
    if (uid !== now.uid || gid !== now.gid) fchownSync(this.#descriptor, uid, gid);
  }

  /** Makes a system error name the file that the user knows. */
  #naming<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      if (error instanceof Error && 'syscall' in error) {
        error.message = `cannot write ${this.path}: ${error.message.replace(/, \w+( '.*)?$/s, '')}`;
      }
      throw error;
    }
  }
}

function existingFile(path: string): Stats | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  } catch (error) {
    if (errorCode(error) === 'ELOOP') return undefined;
    throw error;
  }
}

export function syncFolder(folder: string): void {
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
