// Several sources of files as one: the first that has a file supplies it.
import { andThen, type MaybePromise } from '../lang/values.ts';
import type { FileClient, FileListing, ServedFile } from './client.ts';

export function mergeListings(listings: readonly FileListing[]): FileListing {
  const all = (kind: 'files' | 'directories' | 'emptyDirectories') =>
    [...new Set(listings.flatMap((listing) => listing[kind]))].sort();
  const [files, directories, symlinks] = [all('files'), all('directories'), new Map<string, string>()];
  const parents = new Set([...files, ...directories].map((path) => path.replace(/\/?[^/]*$/, '')));
  // A link must not pass for the file of an earlier source that shadows it.
  for (const listing of listings.toReversed()) {
    for (const path of listing.files) symlinks.delete(path);
    for (const [path, target] of listing.symlinks) symlinks.set(path, target);
  }
  const emptyDirectories = all('emptyDirectories').filter((path) => !parents.has(path));
  return { files, directories, emptyDirectories, symlinks };
}

/** Listings are kept, so make one per job. */
export class LayeredFiles implements FileClient {
  readonly #listings = new Map<string, Promise<FileListing>>();

  constructor(private readonly layers: readonly FileClient[]) {}

  async environments(): Promise<string[]> {
    return [...new Set((await Promise.all(this.layers.map(async (layer) => layer.environments()))).flat())];
  }

  list(saltenv: string): Promise<FileListing> {
    const listing =
      this.#listings.get(saltenv) ??
      Promise.all(this.layers.map(async (layer) => layer.list(saltenv))).then(mergeListings);
    this.#listings.set(saltenv, listing);
    return listing;
  }

  async find(saltenv: string, path: string): Promise<ServedFile | undefined> {
    for (const layer of this.layers) {
      const file = await layer.find(saltenv, path);
      if (file) return file;
    }
    return undefined;
  }
}

/** Files that are not opened until a job first asks for one. */
export function deferredFiles(open: () => Promise<FileClient>): FileClient {
  let files: MaybePromise<FileClient> | undefined;
  const opened = () => (files ??= open().then((client) => (files = client)));
  return {
    environments: () => andThen(opened(), (client) => client.environments()),
    list: (saltenv) => andThen(opened(), (client) => client.list(saltenv)),
    find: (saltenv, path) => andThen(opened(), (client) => client.find(saltenv, path)),
  };
}
