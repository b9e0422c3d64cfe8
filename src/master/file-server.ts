// Serves the file roots and the gitfs remotes to minions, and nothing outside them.
import { closeSync, constants, fstatSync, openSync, read, readSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import type { Config } from '../config/load.ts';
import type { RootFiles } from '../files/roots.ts';
import { type Backend, backendsOf } from '../git/used.ts';
import { FILE_CHUNK_BYTES, SMALL_FILE_BYTES } from '../link/limits.ts';
import type { ParamsOf, ResultOf } from '../link/peer.ts';
import type { JobRequests, Manifest } from '../link/protocol.ts';
import { fileRoots } from '../runtime/roots.ts';
import type { GitKeeper } from './git-keeper.ts';
import { HelperProcess } from './helper-process.ts';
import { Revisions } from './revisions.ts';

type Wanted = ParamsOf<JobRequests, 'files.hash'>;
type Part = ResultOf<JobRequests, 'files.read'>;

export function versionOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

export class FileServer {
  readonly backends: Backend[];
  readonly #roots: RootFiles;
  readonly #helper: HelperProcess;
  readonly #revisions: Revisions;
  /** For each environment, the listing that is under way and the one that will follow it. */
  readonly #walks = new Map<string, { current: Promise<Manifest>; next?: Promise<Manifest> }>();

  constructor(
    config: Config,
    helperScript: URL,
    identity: string,
    private readonly git: GitKeeper | undefined,
  ) {
    this.backends = backendsOf(config.opts);
    this.#roots = fileRoots(config.opts, { confine: true });
    this.#revisions = new Revisions(identity);
    // The helper remembers hashes, which makes it worth keeping for a while.
    this.#helper = new HelperProcess(helperScript, config, { idleMs: 600_000, timeoutMs: 600_000, concurrency: 8 });
  }

  async environments(backends = this.backends): Promise<string[]> {
    if (!backends.includes('gitfs')) return backends.length > 0 ? this.#roots.environments() : [];
    await this.git?.catchUp();
    return this.#helper.request('files.environments', backends);
  }

  /** Callers share a listing, but never one that began before they asked: an edit is seen by the next run. */
  manifest(saltenv: string): Promise<Manifest> {
    const walk = this.#walks.get(saltenv);
    const again = () => this.manifest(saltenv);
    if (walk) return (walk.next ??= walk.current.then(again, again));
    const current = this.manifestOf(saltenv, this.backends).finally(() => this.#walks.delete(saltenv));
    this.#walks.set(saltenv, { current });
    return current;
  }

  async manifestOf(saltenv: string, backends: Backend[]): Promise<Manifest> {
    if (backends.includes('gitfs')) await this.git?.catchUp();
    const { commits, ...manifest } = await this.#helper.request('files.manifest', { saltenv, backends });
    return commits ? { ...manifest, revision: this.#revisions.seal(saltenv, commits) } : manifest;
  }

  hash(file: Wanted): Promise<string | null> {
    return this.#helper.request('files.hash', this.#pinned(file));
  }

  /** A digest of each environment of the file and pillar roots and of each git remote, for comparing masters. */
  treeDigests(): Promise<Record<string, string>> {
    return this.#helper.request('trees.digest', null);
  }

  async read({ offset, ...file }: ParamsOf<JobRequests, 'files.read'>): Promise<Part> {
    for (const backend of this.backends) {
      const part = await (backend === 'roots' ? this.#readRoots(file, offset) : this.#readGit(file, offset));
      if (part) return part;
    }
    return null;
  }

  async readMany({ paths, ...place }: ParamsOf<JobRequests, 'files.readMany'>): Promise<(Uint8Array | null)[]> {
    const contents = [];
    for (const path of paths) {
      const part = await this.read({ ...place, path, offset: 0 }).catch(() => null);
      contents.push(part && part.size <= SMALL_FILE_BYTES && part.size === part.data.length ? part.data : null);
    }
    return contents;
  }

  stop(): void {
    this.#helper.stop();
  }

  #pinned({ saltenv, path, revision }: Wanted) {
    return { saltenv, path, commits: revision === undefined ? undefined : this.#revisions.open(saltenv, revision) };
  }

  async #readRoots({ saltenv, path }: Wanted, offset: number): Promise<Part> {
    const file = this.#roots.find(saltenv, path);
    if (!file) return null;
    const { data, stats } = await readPart(file.localPath(), file.size, offset);
    // If it changed under the read, the minion sees no data short of the size, and starts again.
    const isSteady = versionOf(stats) === versionOf(file.stats);
    return { data: isSteady ? data : Buffer.alloc(0), size: stats.size, version: versionOf(stats) };
  }

  async #readGit(wanted: Wanted, offset: number): Promise<Part> {
    const file = await this.#helper.request('files.unpack', this.#pinned(wanted));
    if (!file) return null;
    const { data } = await readPart(file.path, file.size, offset);
    // It is named after its content, so another master can carry on in the middle of it.
    return { data, size: file.size, version: basename(file.path) };
  }
}

/** A small part is read at once: four trips through the thread pool would cost several times as much. */
async function readPart(path: string, size: number, offset: number): Promise<{ data: Buffer; stats: Stats }> {
  const buffer = Buffer.alloc(Math.max(0, Math.min(FILE_CHUNK_BYTES, size - offset)));
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const range = [descriptor, buffer, 0, buffer.length, offset] as const;
    const length = buffer.length <= SMALL_FILE_BYTES ? readSync(...range) : (await promisify(read)(...range)).bytesRead;
    return { data: buffer.subarray(0, length), stats: fstatSync(descriptor) };
  } finally {
    closeSync(descriptor);
  }
}
