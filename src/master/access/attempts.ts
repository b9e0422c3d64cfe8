// Limits how fast passwords can be guessed at this master.
import { BrineError } from '../../system/failure.ts';
import { foldName } from './grants.ts';

const WINDOW_MS = 300_000;
const FAILURES_PER_USER = 10;
/** Higher, since a whole office may share one address. */
const FAILURES_PER_ADDRESS = 100;
const MAX_WAITING_PER_ADDRESS = 100;
const MAX_REMEMBERED = 50_000;

export class TooManyAttempts extends BrineError {
  constructor(
    readonly retryAfterSeconds: number,
    why = 'too many logins have failed',
  ) {
    super('login.limited', `${why}; try again in ${retryAfterSeconds} s`);
  }
}

export class Attempts {
  /** In the order in which their windows end. */
  readonly #failures = new Map<string, { count: number; until: number }>();
  readonly #lines = new Map<string, { last: Promise<unknown>; length: number }>();

  /** `check` returns undefined for a wrong password. Attempts from one address take turns, so none escapes the count. */
  async make<T>(user: string, address: string, check: () => Promise<T | undefined>): Promise<T | undefined> {
    const line = this.#lines.get(address) ?? { last: Promise.resolve(), length: 0 };
    if (line.length >= MAX_WAITING_PER_ADDRESS) throw new TooManyAttempts(1);
    const attempt = line.last.then(() => this.#counted(user, address, check));
    this.#lines.set(address, Object.assign(line, { last: attempt.catch(() => {}), length: line.length + 1 }));
    return attempt.finally(() => --line.length === 0 && this.#lines.delete(address));
  }

  async #counted<T>(user: string, address: string, check: () => Promise<T | undefined>): Promise<T | undefined> {
    const now = performance.now();
    for (const [key, { until }] of this.#failures) {
      if (until > now && this.#failures.size <= MAX_REMEMBERED) break;
      this.#failures.delete(key);
    }
    const own = `${address} ${foldName(user)}`;
    const limits = [
      [own, FAILURES_PER_USER],
      [address, FAILURES_PER_ADDRESS],
    ] as const;
    for (const [key, limit] of limits) {
      const failures = this.#failures.get(key);
      if (failures && failures.count >= limit) throw new TooManyAttempts(Math.ceil((failures.until - now) / 1000));
    }
    const result = await check();
    if (result !== undefined) this.#failures.delete(own);
    else
      for (const [key] of limits) {
        const { count, until } = this.#failures.get(key) ?? { count: 0, until: performance.now() + WINDOW_MS };
        this.#failures.set(key, { count: count + 1, until });
      }
    return result;
  }
}
