// This host's copy of one remote. Readers go by its record, which changes at one stroke and only after a whole fetch.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { writeAtomically } from '../system/atomic.ts';
import { BrineError, errorCode, messageOf } from '../system/failure.ts';
import { formatTime } from '../system/time.ts';
import { timerMs } from '../system/timers.ts';
import { withAccess } from './access.ts';
import { Blobs } from './blobs.ts';
import { requireProgram, runGit } from './program.ts';
import type { Remote } from './remotes.ts';
import { inTurn } from './turns.ts';

/** From name to commit. */
export interface Refs {
  readonly branches: ReadonlyMap<string, string>;
  readonly tags: ReadonlyMap<string, string>;
}

const pairs = z.array(z.tuple([z.string(), z.string()]));
const recordSchema = z.object({
  triedAt: z.number(),
  /** Why that try failed. */
  problem: z.optional(z.string()),
  good: z.optional(z.object({ fetchedAt: z.number(), branches: pairs, tags: pairs })),
});
export type MirrorRecord = z.output<typeof recordSchema>;

/** Requests for a remote that has never been fetched share one try in this time. */
const FIRST_FETCH_RETRY_MS = 10_000;
const ABANDONED_LOCK_MS = 600_000;
const FETCH_CONFIG = ['gc.auto=0', 'maintenance.auto=false', 'core.fsync=committed', 'fetch.unpackLimit=1'];

export const isLikeCommitId = (name: string) => /^[0-9a-f]{4,64}$/.test(name);

export class Mirror {
  readonly repository: string;
  readonly blobs: Blobs;
  readonly folder: string;

  constructor(
    readonly remote: Remote,
    cacheFolder: string,
  ) {
    const key = createHash('sha256').update([remote.url, ...remote.refspecs].join('\n'));
    this.folder = join(cacheFolder, 'git', key.digest('hex').slice(0, 24));
    this.repository = join(this.folder, 'repository');
    this.blobs = new Blobs(this.repository, join(this.folder, 'blobs'));
  }

  record(): MirrorRecord | undefined {
    try {
      return recordSchema.safeParse(JSON.parse(readFileSync(this.#recordFile, 'utf8'))).data;
    } catch (error) {
      if (errorCode(error) === 'ENOENT' || error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  /** A sentence, if the last try to fetch failed. */
  trouble(record = this.record()): string | undefined {
    if (record?.problem === undefined) return undefined;
    const { good, problem } = record;
    const outcome = good ? `is served as it was at ${formatTime(good.fetchedAt)}` : 'there is no earlier copy to serve';
    return `The git remote ${this.remote.url} cannot be fetched, and ${outcome}: ${problem}`;
  }

  /** Those of the last good fetch. Passing for empty instead, a remote would have `clean` delete its files' copies. */
  async refs(): Promise<Refs> {
    let record = this.record();
    const lastTry = record?.triedAt;
    // A try that ends while this waits is the answer: a remote that hangs would otherwise be waited for twice.
    if (!record?.good)
      record = await this.update(Date.now() - FIRST_FETCH_RETRY_MS, ({ triedAt }) => triedAt !== lastTry);
    if (!record.good) throw new BrineError('source.unreachable', this.trouble(record) ?? '');
    return { branches: new Map(record.good.branches), tags: new Map(record.good.tags) };
  }

  /** Fetches, unless a try has begun after `since`. A failure of the fetch goes in the record. */
  async update(since = Date.now(), isEnough?: (record: MirrorRecord) => boolean): Promise<MirrorRecord> {
    requireProgram('git');
    return this.#alone(async () => {
      const [before, triedAt] = [this.record(), Date.now()];
      if (before && ((before.triedAt > since && before.triedAt <= triedAt) || isEnough?.(before))) return before;
      const record: MirrorRecord = await this.#fetchRefs().then(
        (refs) => ({ triedAt, good: { fetchedAt: triedAt, ...refs } }),
        (error) => ({ triedAt, good: before?.good, problem: messageOf(error) }),
      );
      writeAtomically(this.#recordFile, JSON.stringify(record), { mode: 0o600 });
      return record;
    });
  }

  /** The commit of the first name that is a branch, a tag or the start of a commit's id, as `types` allow. */
  async resolve(refs: Refs, names: readonly string[], types: readonly string[]): Promise<string | undefined> {
    for (const name of names) {
      for (const type of types) {
        const found =
          type === 'sha' ? await this.#commitNamed(name) : refs[type === 'tag' ? 'tags' : 'branches'].get(name);
        if (found) return found;
      }
    }
    return undefined;
  }

  /** Gets a commit that another master has named, even one that no branch leads to any more. */
  async obtain(commit: string): Promise<void> {
    const isHere = async () => this.record()?.good !== undefined && (await this.#isWhole(commit));
    if (await isHere()) return;
    const { problem } = await this.update();
    if (await isHere()) return;
    const refusal = problem ?? (await this.#alone(() => this.#fetch([commit])).then(() => undefined, messageOf));
    if (refusal === undefined) return;
    const what = `commit ${commit} of ${this.remote.url}, with which this job began`;
    throw new BrineError('source.unreachable', `this master cannot get ${what}: ${refusal}`);
  }

  /** Git keeps a commit for two weeks after a forced push has dropped it. */
  tidy(): Promise<void> {
    return this.#alone(async () => {
      if (!this.record()?.good) return;
      await this.blobs.prune();
      await runGit(this.repository, ['gc', '--auto', '--quiet'], { config: ['gc.autoDetach=false'] });
    });
  }

  remove(): Promise<void> {
    return this.#alone(async () => {
      for (const path of [this.#recordFile, this.repository, this.blobs.folder])
        await rm(path, { recursive: true, force: true });
    });
  }

  get #recordFile(): string {
    return join(this.folder, 'record.json');
  }

  #alone<T>(work: () => Promise<T>): Promise<T> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return inTurn(join(this.folder, 'lock'), work);
  }

  async #commitNamed(name: string): Promise<string | undefined> {
    if (!isLikeCommitId(name)) return undefined;
    const answer = await runGit(this.repository, ['cat-file', '--batch-check'], { input: `${name}^{commit}\n` });
    const commit = /^(\w+) commit /.exec(answer)?.[1];
    // Git would also take the name for that of a tag, which `types` may not allow.
    return commit?.startsWith(name) ? commit : undefined;
  }

  #isWhole(commit: string): Promise<boolean> {
    return runGit(this.repository, ['rev-list', '--quiet', '--objects', '--no-walk', commit, '--']).then(
      () => true,
      () => false,
    );
  }

  async #fetchRefs() {
    if (!this.record()?.good || !existsSync(this.repository))
      await runGit(this.repository, ['init', '--bare', '--quiet', '--template=']);
    await this.#fetch(this.remote.refspecs).catch((error) => {
      if (!messageOf(error).includes('.lock') || !this.#removeAbandonedLocks()) throw error;
      return this.#fetch(this.remote.refspecs);
    });
    const format =
      '%(refname) %(if)%(*objectname)%(then)%(*objecttype) %(*objectname)%(else)%(objecttype) %(objectname)%(end)';
    const listed = await runGit(this.repository, ['for-each-ref', `--format=${format}`]);
    const under = (prefix: string) =>
      Array.from(
        listed.matchAll(new RegExp(`^refs/${prefix}/([^ ]+) (?:commit|tag) (\\w+)$`, 'gm')),
        ([, name = '', commit = '']): [string, string] => [name, commit],
      );
    return { branches: under('(?:remotes/origin|heads)'), tags: under('tags') };
  }

  #fetch(refspecs: readonly string[]): Promise<string> {
    const { url, timeout } = this.remote;
    // Of a shallow clone, git would otherwise take no branch, and report success.
    const args = ['fetch', '--prune', '--no-tags', '--update-shallow', '--progress', '--', url, ...refspecs];
    const silenceMs = timerMs(timeout * 1000);
    return withAccess(this.remote, join(this.folder, 'secrets'), ({ config = [], env = {} }) =>
      runGit(this.repository, args, { config: [...FETCH_CONFIG, ...config], env, silenceMs }),
    );
  }

  /** A git that was killed leaves these, and they would stop every later fetch. */
  #removeAbandonedLocks(): boolean {
    const locks = readdirSync(this.repository, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.lock'))
      .map((name) => join(this.repository, name))
      .filter((path) => Date.now() - statSync(path).mtimeMs > ABANDONED_LOCK_MS);
    for (const path of locks) rmSync(path);
    return locks.length > 0;
  }
}
