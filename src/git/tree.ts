// The files of one commit. Nothing is checked out, so no name or link in a repository can reach this host's own files.
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { Blob, Unpacked } from './blobs.ts';
import type { Mirror } from './mirror.ts';
import { streamGit } from './program.ts';

export interface File extends Blob {
  readonly kind: 'file';
  readonly mode: number;
}

export interface Link {
  readonly kind: 'link';
  readonly target: string;
}

export interface Folder {
  readonly kind: 'folder';
  readonly parent: Folder | undefined;
  readonly entries: Map<string, File | Link | Folder>;
}

const ENTRY = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s;
const LINK_MODE = '120000';
const MAX_LINK_BYTES = 4096;
const MAX_LINKS_FOLLOWED = 40;
/** Files up to this size are unpacked together. */
const SMALL_BYTES = 4 << 20;
const MAX_KEPT_FILES = 200_000;

/** The most recently used come last. */
const kept = new Map<string, { tree: Promise<Tree>; size: number }>();

export function treeOf(mirror: Mirror, commit: string): Promise<Tree> {
  const key = `${mirror.folder} ${commit}`;
  const known = kept.get(key);
  const entry = known ?? { tree: Tree.read(mirror, commit), size: 0 };
  kept.delete(key);
  kept.set(key, entry);
  const makeRoom = (tree: Tree) => {
    entry.size = tree.size + 1;
    let total = 0;
    for (const [each, { size }] of [...kept].reverse()) {
      if (total > MAX_KEPT_FILES) kept.delete(each);
      total += size;
    }
  };
  if (!known) entry.tree.then(makeRoom, () => kept.delete(key));
  return entry.tree;
}

export class Tree {
  readonly top: Folder = { kind: 'folder', parent: undefined, entries: new Map() };
  size = 0;

  private constructor(
    private readonly mirror: Mirror,
    private readonly commit: string,
  ) {}

  /** Submodules, and names that are not UTF-8, are left out. */
  static async read(mirror: Mirror, commit: string): Promise<Tree> {
    await mirror.obtain(commit);
    const listed = await streamGit(mirror.repository, ['ls-tree', '-r', '-l', '-z', commit], buffer);
    const entries = listed
      .toString('latin1')
      .split('\0')
      .flatMap((line) => {
        const [, mode, id = '', size, raw = ''] = ENTRY.exec(line) ?? [];
        const path = Buffer.from(raw, 'latin1');
        return mode && isUtf8(path) ? { mode, id, size: Number(size), path: path.toString() } : [];
      });
    const links = entries.filter(({ mode, size }) => mode === LINK_MODE && size <= MAX_LINK_BYTES);
    const tree = new Tree(mirror, commit);
    for (const { path, mode, id, size } of entries) {
      if (mode !== LINK_MODE) tree.#add(path, { kind: 'file', id, size, mode: mode === '100755' ? 0o755 : 0o644 });
    }
    for (const link of links) {
      const unpacked = await mirror.blobs.get(link, () => links);
      tree.#add(link.path, { kind: 'link', target: readFileSync(unpacked.path, 'utf8') });
    }
    return tree;
  }

  /** Follows links. One that leads out of the repository leads nowhere. */
  lookUp(path: string, from: Folder = this.top): File | Folder | undefined {
    let at: File | Folder | undefined = from;
    const names = path.split('/');
    for (let links = 0, name; at && (name = names.shift()) !== undefined;) {
      if (at.kind !== 'folder') return undefined;
      if (name === '' || name === '.') continue;
      const next: File | Link | Folder | undefined = name === '..' ? at.parent : at.entries.get(name);
      if (next?.kind !== 'link') at = next;
      else if (++links > MAX_LINKS_FOLLOWED || next.target.startsWith('/')) return undefined;
      else names.unshift(...next.target.split('/'));
    }
    return at;
  }

  /** The small files `near` it are likely to be wanted next. */
  async contentOf(file: File, near: Folder): Promise<Unpacked> {
    const unpack = () => this.mirror.blobs.get(file, () => smallFilesIn(near));
    // The mirror may have been cleared since the tree was read.
    return unpack().catch(() => this.mirror.obtain(this.commit).then(unpack));
  }

  #add(path: string, entry: File | Link): void {
    const names = path.split('/');
    // Git does not make such names, but it fetches them.
    if (names.some((name) => name === '' || name === '.' || name === '..')) return;
    let folder = this.top;
    for (const name of names.slice(0, -1)) {
      const inner = folder.entries.get(name) ?? { kind: 'folder', parent: folder, entries: new Map() };
      if (inner.kind !== 'folder') return;
      folder.entries.set(name, inner);
      folder = inner;
    }
    folder.entries.set(names.at(-1)!, entry);
    this.size++;
  }
}

function smallFilesIn(folder: Folder): File[] {
  return [...folder.entries.values()].flatMap((entry) => {
    if (entry.kind === 'folder') return smallFilesIn(entry);
    return entry.kind === 'file' && entry.size <= SMALL_BYTES ? entry : [];
  });
}
