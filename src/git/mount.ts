// One folder of a commit, shown at one place of an environment.
import { readFile } from 'node:fs/promises';
import type { FileListing, ServedFile } from '../files/client.ts';
import { normalizeServedPath } from '../files/roots.ts';
import type { Folder, Tree } from './tree.ts';

export interface Placement {
  readonly root: string;
  readonly mountpoint: string;
  readonly isIgnored?: ((path: string) => boolean) | undefined;
}

export class Mount {
  readonly #root: Folder | undefined;
  readonly #prefix: string;

  constructor(
    private readonly tree: Tree,
    private readonly placement: Placement,
  ) {
    const root = tree.lookUp(placement.root);
    this.#root = root?.kind === 'folder' ? root : undefined;
    this.#prefix = placement.mountpoint && `${placement.mountpoint}/`;
  }

  get hasRoot(): boolean {
    return this.#root !== undefined;
  }

  find(path: string): ServedFile | undefined {
    const [plain, root] = [normalizeServedPath(path), this.#root];
    if (!root || !plain?.startsWith(this.#prefix) || this.#isHidden(plain)) return undefined;
    const file = this.tree.lookUp(plain.slice(this.#prefix.length), root);
    if (file?.kind !== 'file') return undefined;
    const localPath = async () => (await this.tree.contentOf(file, root)).path;
    const hash = async () => (await this.tree.contentOf(file, root)).sha256;
    return { size: file.size, mode: file.mode, hash, localPath, read: async () => readFile(await localPath()) };
  }

  list(): FileListing {
    const [files, symlinks] = [[] as string[], new Map<string, string>()];
    const directories = this.#root ? pathsDownTo(this.placement.mountpoint) : [];
    const visit = (folder: Folder, prefix: string, ancestors: readonly Folder[]): void => {
      if (ancestors.includes(folder)) return;
      for (const [name, entry] of folder.entries) {
        const path = prefix + name;
        if (this.placement.isIgnored?.(path)) continue;
        if (entry.kind === 'link') symlinks.set(path, entry.target);
        const found = entry.kind === 'link' ? this.tree.lookUp(name, folder) : entry;
        if (found) (found.kind === 'file' ? files : directories).push(path);
        if (found?.kind === 'folder') visit(found, `${path}/`, [...ancestors, folder]);
      }
    };
    if (this.#root) visit(this.#root, this.#prefix, []);
    return { files: files.sort(), directories: directories.sort(), emptyDirectories: [], symlinks };
  }

  #isHidden(path: string): boolean {
    const { isIgnored } = this.placement;
    return isIgnored !== undefined && pathsDownTo(path).some(isIgnored);
  }
}

function pathsDownTo(path: string): string[] {
  return path ? path.split('/').map((_, index, names) => names.slice(0, index + 1).join('/')) : [];
}
