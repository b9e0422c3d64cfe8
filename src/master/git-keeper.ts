// Keeps this master's mirrors of the git remotes fresh, and says when one cannot be fetched.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { Mirror, type MirrorRecord } from '../git/mirror.ts';
import { gitfsRemotes, pillarRemotes, type Remote } from '../git/remotes.ts';
import { type Dict, dict } from '../lang/values.ts';
import { appendEvent } from '../store/events.ts';
import { readFact, setFact } from '../store/facts.ts';
import type { Store } from '../store/store.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { timerMs } from '../system/timers.ts';
import type { Chores } from './chores.ts';

export type GitUse = 'gitfs' | 'git_pillar';

export interface Watched {
  readonly use: GitUse;
  readonly remote: Remote & { readonly branch?: string };
  readonly mirror: Mirror;
}

export interface Outcome {
  readonly hasChanged: boolean;
  readonly trouble: string | undefined;
}

const TIDY_MS = 3_600_000;
const POLL_MS = 1000;
/** How long a request waits for a fetch that another master has asked for. */
const CATCH_UP_MS = 20_000;

const refsOf = (record?: MirrorRecord) => JSON.stringify([record?.good?.branches, record?.good?.tags]);

export class GitKeeper {
  readonly watched: readonly Watched[];
  /** The folders of the mirrors whose trouble has been reported. */
  readonly #reported = new Set<string>();
  #caughtUp: { wish: string | undefined; done: Promise<unknown> } = { wish: undefined, done: Promise.resolve() };

  constructor(
    private readonly config: Config,
    private readonly log: Logger,
    private readonly store: Store,
  ) {
    const watch = (use: GitUse) => (remote: Remote) => ({
      use,
      remote,
      mirror: new Mirror(remote, config.folders.cache),
    });
    this.watched = [
      ...gitfsRemotes(config.opts).map(watch('gitfs')),
      ...pillarRemotes(config.opts).map(watch('git_pillar')),
    ];
  }

  async start(chores: Chores): Promise<void> {
    const startedAt = Date.now();
    this.#caughtUp.wish = await readFact(this.store.db, 'git_update_wanted');
    for (const each of this.watched) {
      const ms = timerMs(Math.max(1, each.remote.update_interval) * 1000);
      // Entries that share a remote share its fetches.
      chores.every(ms, 'fetching a git remote', () => this.#update(each, Math.max(startedAt, Date.now() - ms / 2)))();
      chores.every(TIDY_MS, 'tidying a git mirror', () => each.mirror.tidy());
    }
    if (this.store.engine.isShared) chores.every(POLL_MS, 'fetching for another master', () => this.catchUp());
  }

  /** Fetches now. The other masters fetch before they next serve. */
  async updateEverywhere(chosen: readonly Watched[]): Promise<Outcome[]> {
    if (this.store.engine.isShared && chosen.length > 0)
      await this.store.write((transaction) => setFact(transaction, 'git_update_wanted', randomUUID()));
    return this.#updateAll(chosen);
  }

  /** Waits, for a bounded time, until this master has fetched as lately as any was asked to. */
  async catchUp(): Promise<void> {
    if (!this.store.engine.isShared) return;
    // Files are served also while the database is away.
    const reading = readFact(this.store.db, 'git_update_wanted').catch(() => undefined);
    const wish = await Promise.race([reading, sleep(POLL_MS, undefined, { ref: false })]);
    if (wish !== undefined && wish !== this.#caughtUp.wish) {
      const done = Promise.race([this.#updateAll(this.watched), sleep(CATCH_UP_MS, undefined, { ref: false })]);
      this.#caughtUp = { wish, done };
    }
    await this.#caughtUp.done;
  }

  #updateAll(chosen: readonly Watched[]): Promise<Outcome[]> {
    const now = Date.now();
    return Promise.all(chosen.map((each) => this.#update(each, now)));
  }

  async #update({ use, mirror }: Watched, since: number): Promise<Outcome> {
    let outcome: Outcome;
    try {
      const [before, after] = [mirror.record(), await mirror.update(since)];
      outcome = { hasChanged: refsOf(before) !== refsOf(after), trouble: mirror.trouble(after) };
    } catch (error) {
      outcome = {
        hasChanged: false,
        trouble: `The git remote ${mirror.remote.url} cannot be fetched: ${messageOf(error)}`,
      };
    }
    this.#report(mirror, outcome.trouble);
    if (use === 'gitfs' && setting(this.config.opts, 'fileserver_events'))
      this.#announce('salt/fileserver/gitfs/update', dict({ backend: 'gitfs', changed: outcome.hasChanged }));
    return outcome;
  }

  /** Once for each outage: git's words differ from try to try. */
  #report({ folder, remote: { url } }: Mirror, trouble: string | undefined): void {
    if (trouble === undefined && this.#reported.delete(folder)) {
      this.log.warning(`The git remote ${url} can be fetched again`);
      this.#announce('brine/git/recovered', dict({ remote: url }));
    } else if (trouble !== undefined && !this.#reported.has(folder)) {
      this.#reported.add(folder);
      this.log.error(trouble);
      this.#announce('brine/git/unreachable', dict({ remote: url, reason: trouble }));
    }
  }

  #announce(tag: string, data: Dict): void {
    data.set('master', setting(this.config.opts, 'master_id') ?? hostname());
    this.store
      .write((transaction) => appendEvent(transaction, tag, data))
      .catch((error) => this.log.warning(`The event ${tag} was not stored: ${messageOf(error)}`));
  }
}
