// Serves the file roots to minions, and nothing outside them.
import { constants, type Stats } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Config } from '../config/load.ts';
import type { RootFiles } from '../files/roots.ts';
import { FILE_CHUNK_BYTES } from '../link/limits.ts';
import type { ParamsOf, ResultOf } from '../link/peer.ts';
import type { JobRequests, Manifest } from '../link/protocol.ts';
import { fileRoots } from '../runtime/roots.ts';
import { HelperProcess } from './helper-process.ts';

export function versionOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

export class FileServer {
  readonly #roots: RootFiles;
  readonly #helper: HelperProcess;
  /** For each environment, the listing that is under way and the one that will follow it. */
  readonly #walks = new Map<string, { current: Promise<Manifest>; next?: Promise<Manifest> }>();

  constructor(config: Config, helperScript: URL) {
    this.#roots = fileRoots(config.opts, { confine: true });
    // The helper remembers hashes, which makes it worth keeping for a while.
    this.#helper = new HelperProcess(helperScript, config, { idleMs: 600_000, timeoutMs: 600_000, concurrency: 8 });
  }

  environments(): string[] {
    return this.#roots.environments();
  }

  /** Callers share a listing, but never one that began before they asked: an edit is seen by the next run. */
  manifest(saltenv: string): Promise<Manifest> {
    const walk = this.#walks.get(saltenv);
    const again = () => this.manifest(saltenv);
    if (walk) return (walk.next ??= walk.current.then(again, again));
    const current = this.#helper.request('files.manifest', { saltenv }).finally(() => this.#walks.delete(saltenv));
    this.#walks.set(saltenv, { current });
    return current;
  }

  hash(file: ParamsOf<JobRequests, 'files.hash'>): Promise<string | null> {
    return this.#helper.request('files.hash', file);
  }

  /** A digest of each environment of the file and pillar roots, for comparing masters. */
  treeDigests(): Promise<Record<string, string>> {
    return this.#helper.request('trees.digest', null);
  }

  async read({
    saltenv,
    path,
    offset,
  }: ParamsOf<JobRequests, 'files.read'>): Promise<ResultOf<JobRequests, 'files.read'>> {
    const file = this.#roots.find(saltenv, path);
    if (!file) return null;
    const handle = await open(file.localPath(), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const buffer = Buffer.alloc(Math.max(0, Math.min(FILE_CHUNK_BYTES, file.size - offset)));
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, offset);
      const stats = await handle.stat();
      // If it changed under the read, the minion sees no data short of the size, and starts again.
      const isSteady = versionOf(stats) === versionOf(file.stats);
      return { data: buffer.subarray(0, isSteady ? bytesRead : 0), size: stats.size, version: versionOf(stats) };
    } finally {
      await handle.close();
    }
  }

  stop(): void {
    this.#helper.stop();
  }
}
