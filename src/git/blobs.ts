// The content of a mirror's files, each unpacked into a file of its own so that it can be read in parts.
import { createHash } from 'node:crypto';
import {
  closeSync,
  createReadStream,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { nameBeside } from '../system/atomic.ts';
import { BrineError, errorCode } from '../system/failure.ts';
import { streamGit } from './program.ts';

export interface Blob {
  readonly id: string;
  readonly size: number;
}

export interface Unpacked {
  readonly path: string;
  readonly sha256: string;
}

const UNUSED_MS = 7 * 86_400_000;
const MAX_REMEMBERED = 200_000;

/** By path. Content is checked at its first use in a process, and so need not be synced when it is written. */
const checked = new Map<string, Promise<Unpacked>>();
const unpacking = new Set<string>();

export class Blobs {
  constructor(
    private readonly repository: string,
    readonly folder: string,
  ) {}

  /** If git has to be started for it, `companions` are unpacked on the same occasion. */
  get(blob: Blob, companions: () => readonly Blob[]): Promise<Unpacked> {
    const path = this.#pathOf(blob);
    const known = checked.get(path);
    if (known && (unpacking.has(path) || existsSync(path))) return known;
    if (checked.size >= MAX_REMEMBERED) checked.clear();
    const getting = this.#checkOrUnpack(blob, companions).finally(() => unpacking.delete(path));
    unpacking.add(path);
    checked.set(path, getting);
    getting.catch(() => checked.delete(path));
    return getting;
  }

  async prune(): Promise<void> {
    for (const name of existsSync(this.folder) ? await readdir(this.folder) : []) {
      const path = join(this.folder, name);
      const stats = await stat(path).catch(() => undefined);
      if (stats && Date.now() - Math.max(stats.atimeMs, stats.mtimeMs) > UNUSED_MS) await rm(path, { force: true });
    }
  }

  #pathOf({ id }: Blob): string {
    return join(this.folder, id);
  }

  async #checkOrUnpack(blob: Blob, companions: () => readonly Blob[]): Promise<Unpacked> {
    const present = await this.#check(blob);
    if (present) return present;
    const missing = companions().filter((each) => !existsSync(this.#pathOf(each)));
    const input = `${[...new Set([blob, ...missing].map(({ id }) => id))].join('\n')}\n`;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    await streamGit(this.repository, ['cat-file', '--batch'], (output) => saveBatch(output, this.folder), { input });
    const fresh = await this.#check(blob);
    if (fresh) return fresh;
    const advice = "Run 'brine-run fileserver.clear_cache', or delete that folder.";
    throw new BrineError('source.unreachable', `${this.repository} is damaged at the object ${blob.id}. ${advice}`);
  }

  async #check(blob: Blob): Promise<Unpacked | undefined> {
    const [path, plain] = [this.#pathOf(blob), createHash('sha256')];
    const asGit = createHash(blob.id.length === 40 ? 'sha1' : 'sha256').update(`blob ${blob.size}\0`);
    try {
      for await (const chunk of createReadStream(path)) for (const hash of [plain, asGit]) hash.update(chunk as Buffer);
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      throw error;
    }
    return asGit.digest('hex') === blob.id ? { path, sha256: plain.digest('hex') } : undefined;
  }
}

/** Reads what `git cat-file --batch` prints: for each object `ID TYPE SIZE`, a line end, the content and a line end. */
export async function saveBatch(output: AsyncIterable<Buffer>, folder: string): Promise<void> {
  let header = '';
  let open: { path: string; draft: string; descriptor: number; left: number } | undefined;
  try {
    for await (let chunk of output) {
      while (chunk.length > 0) {
        if (!open) {
          const end = chunk.indexOf('\n');
          header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
          if (end < 0) break;
          const [, id, size] = /^([0-9a-f]+) blob (\d+)$/.exec(header) ?? [];
          [header, chunk] = ['', chunk.subarray(end + 1)];
          if (id === undefined) continue;
          const draft = nameBeside(join(folder, id));
          open = { path: join(folder, id), draft, descriptor: openSync(draft, 'wx', 0o600), left: Number(size) };
        }
        const content = chunk.subarray(0, open.left);
        writeFileSync(open.descriptor, content);
        open.left -= content.length;
        if (content.length === chunk.length) break;
        chunk = chunk.subarray(content.length + 1);
        renameSync(open.draft, open.path);
        closeSync(open.descriptor);
        open = undefined;
      }
    }
  } finally {
    if (open) {
      closeSync(open.descriptor);
      rmSync(open.draft, { force: true });
    }
  }
}
