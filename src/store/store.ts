// The database, with batched commits and a word to whoever should look at what changed.
import { type Dialect, Kysely } from 'kysely';
import { BrineError, messageOf } from '../system/failure.ts';
import { migrate } from './migrations.ts';
import type { Db, Schema } from './schema.ts';

/** Only says "look now": correctness comes from the rows. */
export class News {
  /** Jobs whose callers have something to read. */
  readonly jobs = new Set<string>();
  /** Minions that have something to be sent. */
  readonly deliveries = new Set<string>();
  hasEvents = false;
  hasDepartures = false;
}

export interface Transaction {
  readonly db: Db;
  readonly now: number;
  readonly news: News;
}

interface Write {
  work(transaction: Transaction): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Bounds how long one commit keeps the master from its connections. */
const MAX_WRITES_PER_COMMIT = 500;

export class Store {
  readonly #queue: Write[] = [];
  readonly #listeners = new Set<(news: News) => void>();
  #draining: Promise<void> | undefined;

  private constructor(
    readonly db: Db,
    readonly now: () => number,
  ) {}

  static async open(dialect: Dialect, now: () => number = Date.now): Promise<Store> {
    const db = new Kysely<Schema>({ dialect });
    await db.transaction().execute(migrate);
    return new Store(db, now);
  }

  onNews(listener: (news: News) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /**
   * Resolves once the work is committed, together with whatever else was waiting. Writes run in the order given.
   * Work may be rolled back and run again, so it must change nothing outside the transaction.
   */
  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ work, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async close(): Promise<void> {
    await this.#draining;
    await this.db.destroy();
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await new Promise(setImmediate);
      await this.#commit(this.#queue.splice(0, MAX_WRITES_PER_COMMIT));
    }
    this.#draining = undefined;
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    const news = new News();
    const results: unknown[] = [];
    try {
      await this.db.transaction().execute(async (db) => {
        for (const { work } of writes) results.push(await work({ db, now: this.now(), news }));
      });
    } catch (error) {
      // One bad write must not fail its neighbours.
      if (writes.length > 1) for (const write of writes) await this.#commit([write]);
      else writes[0]?.reject(explain(error));
      return;
    }
    writes.forEach((write, index) => write.resolve(results[index]));
    for (const listener of this.#listeners) listener(news);
  }
}

function explain(error: unknown): unknown {
  if (!(error instanceof Error) || error.name !== 'SqliteError') return error;
  const isFull = 'code' in error && error.code === 'SQLITE_FULL';
  return new BrineError(isFull ? 'disk.full' : 'store.failed', `the master's database failed: ${messageOf(error)}`);
}

/** Lists are split to stay far below a database's limit on parameters. */
export function* inChunks<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
