const WINDOW_MS = 600_000;
const MAX_PER_WINDOW = 10_000;

/** Lets each message through once in ten minutes, so that a peer that keeps failing cannot fill the log or the store. */
export class Throttle {
  readonly #seen = new Set<string>();
  #windowEnd = 0;

  allows(message: string): boolean {
    if (performance.now() >= this.#windowEnd) {
      this.#seen.clear();
      this.#windowEnd = performance.now() + WINDOW_MS;
    }
    if (this.#seen.has(message) || this.#seen.size >= MAX_PER_WINDOW) return false;
    this.#seen.add(message);
    return true;
  }
}
