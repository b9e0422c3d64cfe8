// A bounded queue on disk, of things that go to one place in order, for as long as that takes.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeAtomically } from '../system/atomic.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';

const MAX_ITEMS = 10_000;
const MAX_BYTES = 128 << 20;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;

export interface Destination {
  /** For the log: "events", "results for smtp". */
  readonly what: string;
  /** Throws to be given the same item again. */
  deliver(item: Buffer): Promise<void>;
  /** Called when the last item that was waiting has gone. */
  onDrained?(): void;
}

export class Spool {
  readonly #items: { name: string; bytes: number }[];
  #bytes = 0;
  #last: number;
  #isDraining = false;
  #hasOverflowed = false;

  /** Begins to deliver what an earlier daemon left. */
  constructor(
    private readonly folder: string,
    private readonly destination: Destination,
    private readonly log: Logger,
  ) {
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^\d{15}$/.test(name)) : [];
    this.#items = names.sort().map((name) => ({ name, bytes: statSync(join(folder, name)).size }));
    for (const { bytes } of this.#items) this.#bytes += bytes;
    this.#last = Number(names.at(-1) ?? 0);
    void this.#drain();
  }

  get isEmpty(): boolean {
    return this.#items.length === 0;
  }

  /** When it is full, the oldest make room. */
  add(item: Uint8Array): void {
    const name = String(++this.#last).padStart(15, '0');
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeAtomically(join(this.folder, name), item, { mode: 0o600, durable: true });
    this.#items.push({ name, bytes: item.length });
    this.#bytes += item.length;
    while (this.#items.length > MAX_ITEMS || this.#bytes > MAX_BYTES) {
      if (!this.#hasOverflowed)
        this.log.error(`Too many ${this.destination.what} are waiting, so the oldest are dropped`);
      this.#hasOverflowed = true;
      this.#dropFirst();
    }
    void this.#drain();
  }

  #dropFirst(): void {
    const { name, bytes } = this.#items.shift()!;
    this.#bytes -= bytes;
    rmSync(join(this.folder, name), { force: true });
  }

  async #drain(): Promise<void> {
    if (this.#isDraining) return;
    this.#isDraining = true;
    for (let failures = 0, first; (first = this.#items[0]);) {
      try {
        const file = join(this.folder, first.name);
        if (existsSync(file)) await this.destination.deliver(readFileSync(file));
        if (this.#items[0] === first) this.#dropFirst();
        if (this.isEmpty) this.destination.onDrained?.();
        failures = 0;
      } catch (error) {
        if (failures === 0) this.log.warning(`The ${this.destination.what} are kept for later: ${messageOf(error)}`);
        await sleep(Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS));
      }
    }
    [this.#isDraining, this.#hasOverflowed] = [false, false];
  }
}
