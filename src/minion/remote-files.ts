// The master's file server as one job sees it: each manifest fetched once, and content kept by its hash.
import { createHash, randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { FileClient, FileListing, ServedFile } from '../files/client.ts';
import { normalizeServedPath } from '../files/roots.ts';
import { andThen, type MaybePromise } from '../lang/values.ts';
import type { ParamsOf, Requester } from '../link/peer.ts';
import type { JobRequests, Manifest } from '../link/protocol.ts';
import { BrineError, errorCode } from '../system/failure.ts';
import { hashBytes, hashFile } from '../system/hashes.ts';
import { readRange } from '../system/ranges.ts';
import { ReadAhead } from './read-ahead.ts';

interface Environment {
  readonly listing: FileListing;
  readonly entries: ReadonlyMap<string, Manifest['files'][number]>;
  readonly revision: string | undefined;
  readonly ahead: ReadAhead;
}

type Wanted = ParamsOf<JobRequests, 'files.hash'>;

const DOWNLOAD_ATTEMPTS = 3;
const UNUSED_CONTENT_MS = 7 * 86_400_000;

export class RemoteFiles implements FileClient {
  readonly #environments = new Map<string, MaybePromise<Environment>>();
  readonly #files = new Map<Manifest['files'][number], ServedFile>();
  #names: MaybePromise<string[]> | undefined;

  constructor(
    private readonly request: Requester<JobRequests>,
    private readonly cacheFolder: string,
    private readonly warn: (message: string) => void = () => {},
  ) {}

  environments(): MaybePromise<string[]> {
    return (this.#names ??= this.request('files.environments', null).then((names) => (this.#names = names)));
  }

  list(saltenv: string): MaybePromise<FileListing> {
    return andThen(this.#environment(saltenv), ({ listing }) => listing);
  }

  prefetch(saltenv: string): void {
    void this.#environment(saltenv);
  }

  find(saltenv: string, path: string): MaybePromise<ServedFile | undefined> {
    return andThen(this.#environment(saltenv), ({ entries, revision, ahead }) => {
      const entry = entries.get(path) ?? entries.get(normalizeServedPath(path) ?? '');
      if (entry && !this.#files.has(entry))
        this.#files.set(entry, this.#served({ saltenv, path: entry[0], revision }, entry, ahead));
      return entry && this.#files.get(entry);
    });
  }

  #environment(saltenv: string): MaybePromise<Environment> {
    const known = this.#environments.get(saltenv);
    if (known) return known;
    const fetched = this.request('files.manifest', { saltenv }).then((manifest) => {
      const { files, symlinks, revision, warnings = [], ...folders } = manifest;
      for (const warning of warnings) this.warn(warning);
      const listing = { ...folders, files: files.map(([path]) => path), symlinks: new Map(symlinks) };
      const readMany = (paths: string[]) => this.request('files.readMany', { saltenv, revision, paths });
      const ahead = new ReadAhead(files, readMany, (hash) => existsSync(join(this.cacheFolder, hash)));
      const environment = { listing, revision, ahead, entries: new Map(files.map((entry) => [entry[0], entry])) };
      this.#environments.set(saltenv, environment);
      return environment;
    });
    this.#environments.set(saltenv, fetched);
    fetched.catch(() => this.#environments.delete(saltenv));
    return fetched;
  }

  #served(file: Wanted, entry: Manifest['files'][number], ahead: ReadAhead): ServedFile {
    const [path, size, mode, listedHash] = entry;
    let [hash, local]: [string | null, string | undefined] = [listedHash, undefined];
    const currentHash = () =>
      hash ?? this.request('files.hash', file).then((found) => (hash = found ?? vanished(path)));
    const fetch = async () => {
      const content = await ahead.take(entry);
      // The file may have changed on the master since the manifest; from here on the job sees what it really got.
      hash = await this.#keep(async (draft) => {
        if (!content || !listedHash) return this.#download(draft, file);
        writeFileSync(draft, content, { mode: 0o600 });
        return listedHash;
      });
      return (local = join(this.cacheFolder, hash));
    };
    const localPath = () =>
      local ??
      andThen(currentHash(), (wanted) => (this.#holds(wanted) ? (local = join(this.cacheFolder, wanted)) : fetch()));
    const read = () =>
      (hash !== null && this.#cached(hash, size)) ||
      andThen(local ?? (hash ? fetch() : localPath()), (each) => readFileSync(each));
    return { size, mode, hash: currentHash, localPath, read };
  }

  /** Content is checked when it is used and so need not be synced when it is written. */
  #holds(hash: string): boolean {
    const file = join(this.cacheFolder, hash);
    return existsSync(file) && hashFile(file) === hash;
  }

  /** As `#holds`, for a caller that wants the content in any case. */
  #cached(hash: string, size: number): Buffer | undefined {
    const content = readIfThere(`${this.cacheFolder}/${hash}`, size);
    return content && hashBytes(content) === hash ? content : undefined;
  }

  /** `write` fills the draft, and returns its hash. */
  async #keep(write: (draft: string) => Promise<string>): Promise<string> {
    if (!existsSync(this.cacheFolder)) mkdirSync(this.cacheFolder, { recursive: true, mode: 0o700 });
    const draft = join(this.cacheFolder, randomUUID());
    try {
      const hash = await write(draft);
      renameSync(draft, join(this.cacheFolder, hash));
      return hash;
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  }

  async #download(draft: string, file: Wanted): Promise<string> {
    for (let attempt = 0; attempt < DOWNLOAD_ATTEMPTS; attempt++) {
      const hash = await this.#copyTo(draft, file);
      if (hash !== undefined) return hash;
    }
    throw new BrineError(
      'source.unreachable',
      `salt://${file.path} keeps changing on the master while it is being fetched`,
    );
  }

  /** Returns the hash, or undefined if the file changed on the way. */
  async #copyTo(draft: string, file: Wanted): Promise<string | undefined> {
    const descriptor = openSync(draft, 'w', 0o600);
    try {
      const digest = createHash('sha256');
      let firstVersion: string | undefined;
      for (let offset = 0; ;) {
        const { data, size, version } = (await this.request('files.read', { ...file, offset })) ?? vanished(file.path);
        if (version !== (firstVersion ??= version)) return undefined;
        writeFileSync(descriptor, data);
        digest.update(data);
        offset += data.length;
        if (offset >= size) return digest.digest('hex');
        if (data.length === 0) return undefined;
      }
    } finally {
      closeSync(descriptor);
    }
  }
}

/** A byte more than is expected shows a file that has grown. */
function readIfThere(file: string, size: number): Buffer | undefined {
  try {
    return readRange(file, 0, size + 1);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function vanished(path: string): never {
  throw new BrineError('source.not_found', `salt://${path} was removed from the master during this job`);
}

export function pruneContent(cacheFolder: string): void {
  for (const name of statSync(cacheFolder, { throwIfNoEntry: false }) ? readdirSync(cacheFolder) : []) {
    const stats = statSync(join(cacheFolder, name), { throwIfNoEntry: false });
    const isUnused = stats && Date.now() - Math.max(stats.atimeMs, stats.mtimeMs) > UNUSED_CONTENT_MS;
    if (isUnused) rmSync(join(cacheFolder, name), { force: true });
  }
}
