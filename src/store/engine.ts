// What differs between SQLite and PostgreSQL. Everything else in the store is the same for both.
import type { Dialect } from 'kysely';
import { BrineError } from '../system/failure.ts';
import type { News } from './news.ts';
import type { Db } from './schema.ts';

export interface Engine {
  readonly dialect: Dialect;
  /** The file, or the URL without its password. */
  readonly label: string;
  /** Whether other masters may be using it. */
  readonly isShared: boolean;
  /** Column types. Text sorts by its bytes on both, and a serial number is never used twice. */
  readonly types: { readonly text: string; readonly blob: string; readonly serialKey: string };
  /** The statement that opens a reading transaction in which nothing changes. */
  readonly beginSnapshot: string;
  /** The store's clock, to which every start-by time refers. */
  now(): number;
  /** First in every writing transaction: waits until no other is open anywhere, and returns the time. */
  takeTurn(db: Db): Promise<number>;
  /** Lets this transaction wait on something slow without being taken for a frozen master's. */
  allowPauses(db: Db): Promise<void>;
  /** Tells the other masters, if the transaction commits. */
  announce(db: Db, news: News): Promise<void>;
  /** Hears what other masters announce. Returns the way to stop. */
  listen(onNews: (news: News) => void): () => void;
  /** After events were inserted with numbers of their own. */
  resumeNumbering(db: Db): Promise<void>;
}

/** The database cannot be reached. Whatever failed for this reason is worth trying again. */
export class StoreUnavailable extends BrineError {
  /** The connection broke during the commit. */
  readonly mayHaveCommitted: boolean;
  /** The server answered, and turned the login down or has no such database: waiting is unlikely to help. */
  readonly isRefusal: boolean;

  constructor(message: string, { mayHaveCommitted = false, isRefusal = false } = {}) {
    super('store.unavailable', message);
    this.mayHaveCommitted = mayHaveCommitted;
    this.isRefusal = isRefusal;
  }
}
