// The database, with batched commits and a word to whoever should look at what changed.
import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely } from 'kysely';
import { type Track, untracked } from '../system/stalls.ts';
import { type Engine, StoreUnavailable } from './engine.ts';
import { migrate } from './migrations.ts';
import { News } from './news.ts';
import type { Db, Schema } from './schema.ts';

export interface Transaction {
  readonly db: Db;
  readonly now: number;
  readonly news: News;
}

type Work<T> = (transaction: Transaction) => Promise<T>;

/** Gives a result for each item, in their order. */
export type JointWork<Item, T> = (transaction: Transaction, items: readonly Item[]) => Promise<T[]>;

interface Write {
  readonly work: JointWork<never, unknown>;
  readonly item: unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Bounds how long one commit keeps this master from its connections, and other masters from their turns. */
const MAX_WRITES_PER_COMMIT = 500;
const RETRY_MS = 500;

export class Store {
  readonly #queue: Write[] = [];
  readonly #listeners = new Set<(news: News) => void>();
  #draining: Promise<void> | undefined;
  #stopListening: (() => void) | undefined;
  #committing = 0;
  #isClosed = false;
  /** Runs last in every transaction, on what it has changed. What it returns is called after the commit. */
  finishing: Work<(() => void) | undefined> | undefined;

  private constructor(
    readonly db: Db,
    readonly engine: Engine,
    private readonly track: Track,
  ) {}

  /** Masters that start together take turns here too, so one makes the schema and the rest find it. */
  static async open(engine: Engine, track = untracked): Promise<Store> {
    const store = new Store(new Kysely<Schema>({ dialect: engine.dialect }), engine, track);
    try {
      await store.write(({ db }) => migrate(db, engine));
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  now(): number {
    return this.engine.now();
  }

  /** How many writes are waiting, or being committed. */
  get backlog(): number {
    return this.#queue.length + this.#committing;
  }

  /** Hears of every commit, this master's or another's. */
  onNews(listener: (news: News) => void): () => void {
    this.#stopListening ??= this.engine.listen((news) => this.#tell(news));
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /**
   * Resolves once the work is committed, together with whatever else was waiting. Writes run in the order given.
   * Work may be rolled back and run again, so it must change nothing outside the transaction.
   */
  write<T>(work: Work<T>): Promise<T> {
    return this.writeJointly(async (transaction) => [await work(transaction)], null);
  }

  /** As `write`, but neighbours in the queue that name the same work have it done once, for all their items. */
  writeJointly<Item, T>(work: JointWork<Item, T>, item: Item): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ work, item, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Writes as soon as the database is back. The work must be harmless to commit twice. */
  async insist<T>(work: Work<T>, patienceMs = Infinity): Promise<T> {
    for (const deadline = performance.now() + patienceMs; ; await sleep(RETRY_MS)) {
      try {
        return await this.write(work);
      } catch (error) {
        if (!(error instanceof StoreUnavailable) || this.#isClosed || performance.now() > deadline) throw error;
      }
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopListening?.();
    await this.#draining;
    await this.db.destroy();
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await new Promise(setImmediate);
      const writes = this.#queue.splice(0, MAX_WRITES_PER_COMMIT);
      this.#committing = writes.length;
      await this.#commit(writes);
      this.#committing = 0;
    }
    this.#draining = undefined;
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    const news = new News();
    const results: unknown[] = [];
    let afterwards: (() => void) | undefined;
    const inTurn = async (db: Db) => {
      const now = await this.engine.takeTurn(db);
      while (results.length < writes.length) {
        const { work } = writes[results.length]!;
        const items: unknown[] = [];
        for (let next = results.length; writes[next]?.work === work; next++) items.push(writes[next]!.item);
        results.push(...(await work({ db, now, news }, items as never[])));
      }
      afterwards = await this.finishing?.({ db, now, news });
      if (!news.isEmpty) await this.engine.announce(db, news);
    };
    try {
      await this.track('writing to the database', () => this.db.transaction().execute(inTurn));
    } catch (error) {
      // One bad write must not fail its neighbours.
      if (writes.length > 1 && !(error instanceof StoreUnavailable))
        for (const write of writes) await this.#commit([write]);
      else for (const { reject } of writes) reject(error);
      return;
    }
    afterwards?.();
    writes.forEach((write, index) => write.resolve(results[index]));
    this.#tell(news);
  }

  #tell(news: News): void {
    if (!news.isEmpty) for (const listener of this.#listeners) listener(news);
  }
}

/** Lists are split to stay far below a database's limit on parameters. */
export function* inChunks<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
