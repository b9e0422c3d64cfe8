// How a job reads `salt://` files, wherever they are served from.
import type { MaybePromise } from '../lang/values.ts';

/** The content of one environment. Paths are relative, with `/`, and sorted. */
export interface FileListing {
  readonly files: readonly string[];
  readonly directories: readonly string[];
  readonly emptyDirectories: readonly string[];
  /** Each symbolic link and its text. One that leads to a file or a directory is listed there too. */
  readonly symlinks: ReadonlyMap<string, string>;
}

export interface ServedFile {
  readonly size: number;
  /** Permission bits on the server. */
  readonly mode: number;
  /** SHA-256 of the content, in hex. */
  hash(): MaybePromise<string>;
  /** A file on this host that has the content, fetched if need be. Callers must not change it. */
  localPath(): MaybePromise<string>;
  read(): MaybePromise<Buffer>;
}

/** One job's view of the file server. Answers are pending only when they need the network. */
export interface FileClient {
  environments(): MaybePromise<string[]>;
  list(saltenv: string): MaybePromise<FileListing>;
  /** Says that the environment will be read, so that whatever needs the network can start. */
  prefetch?(saltenv: string): void;
  /** False if an environment surely lacks this top-level folder, where that is quicker to tell than to list it. */
  mayHaveFolder?(saltenv: string, name: string): boolean;
  /** Looks up a path within the roots, such as `web/init.sls`. A path that leaves the roots is not found. */
  find(saltenv: string, path: string): MaybePromise<ServedFile | undefined>;
}
