// Serves files from folders on this host: `file_roots` and `pillar_roots`.
import { createHash } from 'node:crypto';
import {
  existsSync,
  createReadStream,
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { join, posix, sep } from 'node:path';
import { BrineError, errorCode } from '../system/failure.ts';
import type { FileClient, FileListing, ServedFile } from './client.ts';

/** The folders of each environment; the first that has a file supplies it. `__env__` stands for any other name. */
export type Roots = ReadonlyMap<string, readonly string[]>;

export interface RootOptions {
  /** Follow a symbolic link only if it ends inside one of the roots. A master serves minions this way. */
  readonly confine?: boolean;
  readonly followSymlinks?: boolean;
  /** Leaves symbolic links out of listings. */
  readonly ignoreSymlinks?: boolean;
  /** `file_ignore_glob` and `file_ignore_regex`. */
  readonly isIgnored?: (path: string) => boolean;
  /** Told of what is in the roots and is not served, with the reason as a sentence. */
  readonly onLeftOut?: (path: string, reason: string) => void;
}

export interface LocalFile extends ServedFile {
  readonly stats: Stats;
  localPath(): string;
  read(): Buffer;
}

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG']);
const HOUSEKEEPING = /(^|\/)(lost\+found|\.git|\.hg|\.svn)\//;
const HASH_AT_ONCE_BYTES = 1 << 20;

/** The plain form of a path within the roots, or undefined if it would leave them. */
export function normalizeServedPath(path: string): string | undefined {
  const plain = posix.normalize(path.replace(/^\/+/, '') || '.').replace(/\/$/, '');
  return plain === '..' || plain.startsWith('../') || plain.includes('\0') ? undefined : plain;
}

/** Listings are kept, so make one per job. */
export class RootFiles implements FileClient {
  readonly #listings = new Map<string, FileListing>();
  /** Where each regular file that a listing met really is. Working that out again would be most of a manifest's cost. */
  readonly #realPaths = new Map<string, string>();

  constructor(
    private readonly roots: Roots,
    private readonly options: RootOptions = {},
  ) {}

  environments(): string[] {
    return [...this.roots.keys()].filter((name) => name !== '__env__');
  }

  folders(saltenv: string): readonly string[] {
    const named = this.roots.get(saltenv);
    if (named) return named;
    // The name becomes part of a path here, and may come from a minion.
    if (saltenv.split('/').includes('..') || saltenv.includes('\0')) return [];
    return (this.roots.get('__env__') ?? []).map((folder) => folder.replaceAll('__env__', () => saltenv));
  }

  mayHaveFolder(saltenv: string, name: string): boolean {
    return this.folders(saltenv).some((folder) => existsSync(join(folder, name)));
  }

  find(saltenv: string, path: string): LocalFile | undefined {
    const real = this.#realPaths.get(`${saltenv}\0${path}`);
    const own = real === undefined ? undefined : unlessAbsent(() => lstatSync(real));
    if (own?.isFile()) return localFile(real!, own);
    const plain = normalizeServedPath(path);
    if (plain === undefined || this.options.isIgnored?.(plain)) return undefined;
    for (const folder of this.folders(saltenv)) {
      const full = join(folder, plain);
      const stats = unlessAbsent(() => statSync(full, { throwIfNoEntry: false }));
      const served = stats?.isFile() ? this.#servedPath(saltenv, full) : undefined;
      if (stats && served) return localFile(served, stats);
    }
    return undefined;
  }

  list(saltenv: string): FileListing {
    let listing = this.#listings.get(saltenv);
    if (!listing) this.#listings.set(saltenv, (listing = this.#walk(saltenv)));
    return listing;
  }

  #servedPath(saltenv: string, full: string): string | undefined {
    if (!this.options.confine) return full;
    const real = unlessAbsent(() => realpathSync.native(full));
    if (real === undefined) return undefined;
    const folders = [...this.folders(saltenv), ...this.environments().flatMap((name) => this.folders(name))];
    const isInside = folders.some((folder) => {
      const root = unlessAbsent(() => realpathSync.native(folder));
      return root !== undefined && (real === root || real.startsWith(root.endsWith(sep) ? root : root + sep));
    });
    if (!isInside) this.options.onLeftOut?.(full, 'it leads out of the file roots. Add its target to file_roots.');
    return isInside ? real : undefined;
  }

  #walk(saltenv: string): FileListing {
    const [files, directories, emptyDirectories] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const symlinks = new Map<string, string>();
    // `find` follows links that a listing does not, so a link in one root may hide a file of a later one.
    let [hasMetLink, mayBeHidden] = [false, false];
    const visit = (folder: string, prefix: string, ancestors: readonly string[]): void => {
      const real = unlessAbsent(() => realpathSync.native(folder));
      if (real === undefined || ancestors.includes(real)) return;
      const entries = entriesOf(folder, prefix);
      if (!entries) return;
      if (prefix && entries.length === 0) emptyDirectories.add(prefix.slice(0, -1));
      for (const entry of entries) {
        const [full, path] = [`${folder}/${entry.name}`, prefix + entry.name];
        if (this.options.isIgnored?.(path)) continue;
        if (entry.name.includes('\ufffd') && !lstatSync(full, { throwIfNoEntry: false })) {
          this.options.onLeftOut?.(full, 'its name is not UTF-8.');
          continue;
        }
        const isLink = entry.isSymbolicLink();
        hasMetLink ||= isLink;
        if (isLink && this.options.ignoreSymlinks) continue;
        if (isLink && !symlinks.has(path)) symlinks.set(path, readlinkSync(full));
        if (isLink && !this.#servedPath(saltenv, full)) continue;
        const kind = isLink ? unlessAbsent(() => statSync(full)) : entry;
        if (this.options.confine && !mayBeHidden && entry.isFile() && !files.has(path))
          this.#realPaths.set(`${saltenv}\0${path}`, `${real}/${entry.name}`);
        if (kind?.isFile()) files.add(path);
        if (!kind?.isDirectory()) continue;
        directories.add(path);
        if (!isLink || this.options.followSymlinks !== false) visit(full, `${path}/`, [...ancestors, real]);
      }
    };
    for (const folder of this.folders(saltenv)) {
      visit(folder.replace(/(?<=.)\/+$/, ''), '', []);
      mayBeHidden = hasMetLink;
    }
    return {
      files: [...files].sort(),
      directories: [...directories].sort(),
      emptyDirectories: [...emptyDirectories].sort(),
      symlinks,
    };
  }
}

/**
 * A master that runs as its own user often cannot read `lost+found` or `.git`. Any other closed folder is an error:
 * passing for empty, it would have `clean` delete its copies.
 */
function entriesOf(folder: string, prefix: string): Dirent[] | undefined {
  try {
    return unlessAbsent(() => readdirSync(folder, { withFileTypes: true }));
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    if (HOUSEKEEPING.test(prefix)) return undefined;
    const advice = 'Let its user read that folder, or name it in file_ignore_glob.';
    throw new BrineError('permission.denied', `Brine may not read ${folder}. ${advice}`, { cause: error });
  }
}

function localFile(path: string, stats: Stats): LocalFile {
  const read = () => readFileSync(path);
  return {
    stats,
    size: stats.size,
    mode: stats.mode & 0o7777,
    hash: () =>
      stats.size <= HASH_AT_ONCE_BYTES ? createHash('sha256').update(read()).digest('hex') : hashStream(path),
    localPath: () => path,
    read,
  };
}

async function hashStream(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

function unlessAbsent<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (ABSENT.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}
