// Hands the event log, in order, to something that acts on it once for the whole cluster.
import { advanceCursor, holdCursor } from '../store/cursors.ts';
import { type EventRow, eventsAfter } from '../store/events.ts';
import type { Store, Transaction } from '../store/store.ts';
import type { Chores } from './chores.ts';
import type { Lease } from './lease.ts';

export interface Reader {
  /** The name of its cursor. */
  readonly name: string;
  /** What it does, for the log. */
  readonly what: string;
  wants(tag: string): boolean;
  /** Returns the work that commits together with the cursor, if any. If it throws, it gets the same events again. */
  take(events: readonly EventRow[]): Promise<((transaction: Transaction) => Promise<void>) | void>;
}

const POLL_MS = 1000;
const PAGE_EVENTS = 200;
const MAX_TAKEN = 50;
/** Events that nobody wants move the stored cursor this often at most, which spares a write for each. */
const SAVE_MS = 10_000;
const RETRY_MS = 2000;

export class LogReader {
  /** Set while this master holds the cursor. */
  #place: { stored: number; read: number; savedAt: number } | undefined;
  #notBefore = 0;

  constructor(
    private readonly store: Store,
    private readonly lease: Lease,
    private readonly reader: Reader,
  ) {}

  /** Await it before the port opens, so that a new cursor begins before the first minion's events. */
  async start(chores: Chores): Promise<void> {
    await this.#hold();
    const look = chores.every(POLL_MS, this.reader.what, () => this.#readOn());
    chores.onStop(this.store.onNews(({ hasEvents, isVague }) => (hasEvents || isVague) && look()));
    look();
  }

  async #hold(): Promise<void> {
    const seq = await this.store.write((transaction) => holdCursor(transaction, this.reader.name, this.lease.id));
    this.#place = seq === undefined ? undefined : { stored: seq, read: seq, savedAt: performance.now() };
    if (seq === undefined) this.#notBefore = performance.now() + RETRY_MS;
  }

  async #readOn(): Promise<void> {
    if (performance.now() < this.#notBefore) return;
    try {
      if (!this.#place) await this.#hold();
      while (this.#place && (await this.#readPage(this.#place)));
    } catch (error) {
      // The commit may have gone through, so only the store knows where the cursor is.
      [this.#place, this.#notBefore] = [undefined, performance.now() + RETRY_MS];
      throw error;
    }
  }

  /** Returns whether there may be more. */
  async #readPage(place: { stored: number; read: number; savedAt: number }): Promise<boolean> {
    const { store, reader } = this;
    const page = await eventsAfter(store.db, place.read, PAGE_EVENTS);
    const wanted = page.filter(({ tag }) => reader.wants(tag)).slice(0, MAX_TAKEN);
    place.read = (wanted.length === MAX_TAKEN ? wanted : page).at(-1)?.seq ?? place.read;
    if (wanted.length === 0 && performance.now() - place.savedAt < SAVE_MS) return page.length > 0;

    const [lease, move] = [this.lease.id, { from: place.stored, to: place.read }];
    const work = wanted.length > 0 ? await reader.take(wanted) : undefined;
    const isHeld = await store.write(async (transaction) => {
      if (!(await advanceCursor(transaction, reader.name, lease, move))) return false;
      await work?.(transaction);
      return true;
    });
    this.#place = isHeld ? { stored: move.to, read: move.to, savedAt: performance.now() } : undefined;
    return page.length > 0;
  }
}
