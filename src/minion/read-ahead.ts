// A run that lacks two files of a folder probably lacks the rest too, so small ones are asked for many at a time.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { FILES_AT_ONCE, SMALL_FILE_BYTES } from '../link/limits.ts';
import type { Manifest } from '../link/protocol.ts';

type Entry = Manifest['files'][number];

/** What is never wanted stays in memory only, and no more than this. */
const MAX_KEPT_BYTES = 4 << 20;

export class ReadAhead {
  /** For each folder with a miss, its small files that have not been asked for. */
  readonly #unasked = new Map<string, Entry[]>();
  readonly #kept = new Map<string, Uint8Array>();
  #keptBytes = 0;
  #byFolder: Map<string, Entry[]> | undefined;

  constructor(
    private readonly entries: readonly Entry[],
    private readonly readMany: (paths: string[]) => Promise<(Uint8Array | null)[]>,
    private readonly isCached: (hash: string) => boolean,
  ) {}

  /** The content that the manifest names, or undefined if the file has to be fetched by itself. */
  async take(entry: Entry): Promise<Uint8Array | undefined> {
    const [path, size, , hash] = entry;
    if (hash === null || size > SMALL_FILE_BYTES) return undefined;
    const folder = posix.dirname(path);
    const unasked = this.#unasked.get(folder);
    if (!unasked) this.#unasked.set(folder, this.#smallFilesIn(folder));
    else if (!this.#kept.has(hash) && unasked.includes(entry)) await this.#fetch(unasked, unasked.indexOf(entry));
    const content = this.#kept.get(hash);
    this.#forget(hash);
    return content;
  }

  #smallFilesIn(folder: string): Entry[] {
    if (!this.#byFolder) {
      const byFolder = (this.#byFolder = new Map<string, Entry[]>());
      for (const entry of this.entries.filter(([, size]) => size <= SMALL_FILE_BYTES)) {
        const name = posix.dirname(entry[0]);
        if (!byFolder.get(name)?.push(entry)) byFolder.set(name, [entry]);
      }
    }
    return this.#byFolder.get(folder) ?? [];
  }

  async #fetch(unasked: Entry[], index: number): Promise<void> {
    const from = Math.max(0, Math.min(index, unasked.length - FILES_AT_ONCE));
    const wanted = unasked.splice(from, FILES_AT_ONCE).filter(([, , , hash]) => hash !== null && !this.isCached(hash));
    // An older master lacks the request. Any other trouble is met again, and reported, by the file that is needed.
    const contents = await this.readMany(wanted.map(([path]) => path)).catch(() => []);
    for (const content of contents) {
      if (!content) continue;
      const hash = createHash('sha256').update(content).digest('hex');
      this.#forget(hash);
      this.#kept.set(hash, content);
      this.#keptBytes += content.length;
    }
    for (const hash of this.#kept.keys()) if (this.#keptBytes > MAX_KEPT_BYTES) this.#forget(hash);
  }

  #forget(hash: string): void {
    this.#keptBytes -= this.#kept.get(hash)?.length ?? 0;
    this.#kept.delete(hash);
  }
}
