// Notices when a daemon stops turning for over a second, and names what it was doing.
import type { Logger } from './log.ts';

/** Runs work under a name by which it can be blamed. */
export type Track = <T>(name: string, work: () => T | Promise<T>) => Promise<T>;

export const untracked: Track = async (_, work) => work();

const TICK_MS = 250;
const STALL_MS = 1000;
const MAX_NAMED = 3;

export class StallWatch {
  readonly #open = new Set<{ name: string }>();
  readonly #timer: NodeJS.Timeout;
  #lastSign = performance.now();

  constructor(
    private readonly who: string,
    private readonly log: Logger,
  ) {
    this.#timer = setInterval(() => this.#signOfLife(), TICK_MS).unref();
  }

  readonly track: Track = async (name, work) => {
    const activity = { name };
    this.#signOfLife();
    this.#open.add(activity);
    try {
      return await work();
    } finally {
      this.#signOfLife();
      this.#open.delete(activity);
    }
  };

  stop(): void {
    clearInterval(this.#timer);
  }

  /** Whatever blocked began before this sign and has not ended, and the latest to begin is the likeliest. */
  #signOfLife(): void {
    const gap = performance.now() - this.#lastSign;
    this.#lastSign += gap;
    if (gap <= STALL_MS) return;
    const [latest, ...earlier] = new Set([...this.#open].reverse().map(({ name }) => name));
    const others = earlier.length ? ` (also under way: ${earlier.slice(0, MAX_NAMED).join('; ')})` : '';
    const cause = latest ? `while ${latest}${others}` : 'while idle: it was paused, or short of CPU or memory';
    this.log.warning(`The ${this.who} was blocked for ${(gap / 1000).toFixed(1)} s ${cause}`);
  }
}
