// The gitfs remotes as one job sees them: each environment stays at the commits that it had when first looked at.
import { createHash } from 'node:crypto';
import type { FileClient, FileListing, ServedFile } from '../files/client.ts';
import { mergeListings } from '../files/layers.ts';
import { BrineError } from '../system/failure.ts';
import { environmentsOf, refsFor } from './environments.ts';
import { Mirror, type Refs } from './mirror.ts';
import { Mount } from './mount.ts';
import type { GitfsRemote } from './remotes.ts';
import { treeOf } from './tree.ts';

/** For each remote that has the environment, a name that is the same on every master, and the commit. */
export type Commits = [remote: string, commit: string][];

export interface GitfsOptions {
  readonly isIgnored?: (path: string) => boolean;
  /** Serves these, whatever the branches say now. */
  readonly pinned?: Commits | undefined;
}

interface Source {
  readonly remote: GitfsRemote;
  readonly mirror: Mirror;
  readonly name: string;
  refs?: Promise<Refs>;
}

function nameOf({ url, name, root, mountpoint, saltenvs }: GitfsRemote): string {
  const identity = JSON.stringify([url, name, root, mountpoint, [...saltenvs]]);
  return createHash('sha256').update(identity).digest('hex').slice(0, 12);
}

export class Gitfs implements FileClient {
  readonly #sources: readonly Source[];
  readonly #commits = new Map<string, Promise<Commits>>();
  readonly #mounts = new Map<string, Promise<Mount[]>>();

  constructor(
    remotes: readonly GitfsRemote[],
    cacheFolder: string,
    private readonly options: GitfsOptions = {},
  ) {
    this.#sources = remotes.map((remote) => ({
      remote,
      mirror: new Mirror(remote, cacheFolder),
      name: nameOf(remote),
    }));
  }

  get mirrors(): Mirror[] {
    return this.#sources.map(({ mirror }) => mirror);
  }

  /** A sentence for each remote whose last fetch failed. */
  troubles(): string[] {
    return [...new Set(this.mirrors.flatMap((mirror) => mirror.trouble() ?? []))];
  }

  async environments(): Promise<string[]> {
    const each = (await this.#allRefs()).flatMap(([{ remote }, refs]) => environmentsOf(remote, refs));
    return [...new Set(each)].sort((a, b) => Number(b === 'base') - Number(a === 'base') || (a < b ? -1 : 1));
  }

  async commits(saltenv: string): Promise<Commits> {
    return this.options.pinned ?? remembered(this.#commits, saltenv, () => this.#resolve(saltenv));
  }

  async list(saltenv: string): Promise<FileListing> {
    return mergeListings((await this.#mountsOf(saltenv)).map((mount) => mount.list()));
  }

  async find(saltenv: string, path: string): Promise<ServedFile | undefined> {
    for (const mount of await this.#mountsOf(saltenv)) {
      const file = mount.find(path);
      if (file) return file;
    }
    return undefined;
  }

  #allRefs(): Promise<[Source, Refs][]> {
    const refsOf = async (source: Source): Promise<[Source, Refs]> => [
      source,
      await (source.refs ??= source.mirror.refs()),
    ];
    return Promise.all(this.#sources.map(refsOf));
  }

  async #resolve(saltenv: string): Promise<Commits> {
    const commits: Commits = [];
    for (const [{ remote, mirror, name }, refs] of await this.#allRefs()) {
      const commit = await mirror.resolve(refs, refsFor(remote, saltenv), remote.ref_types);
      if (commit) commits.push([name, commit]);
    }
    return commits;
  }

  #mountsOf(saltenv: string): Promise<Mount[]> {
    const mount = async ([name, commit]: Commits[number]) => {
      const { remote, mirror } = this.#sources.find((source) => source.name === name) ?? {};
      if (!remote || !mirror)
        throw new BrineError('source.unreachable', "this job began with other gitfs_remotes than this master's");
      const { root, mountpoint } = { ...remote, ...remote.saltenvs.get(saltenv) };
      return new Mount(await treeOf(mirror, commit), { root, mountpoint, isIgnored: this.options.isIgnored });
    };
    return remembered(this.#mounts, saltenv, async () => Promise.all((await this.commits(saltenv)).map(mount)));
  }
}

function remembered<T>(memory: Map<string, T>, key: string, make: () => T): T {
  if (!memory.has(key)) memory.set(key, make());
  return memory.get(key)!;
}
