// Bounds the time that a master spends on the bodies of callers who have not logged in.
import type { IncomingMessage } from 'node:http';
import { TooManyAttempts } from '../master/access/attempts.ts';

/** Each millisecond of work takes this many to pay off: one address gets 5% of the master's time, and all 20%. */
const [OWN_RATE, SHARED_RATE] = [20, 5];
/** Work is refused while more than this is owed. It lets one address have a second at once, and all four. */
const CREDIT_MS = 20_000;
const EVERYONE = '*';

export class StrangersBudget {
  readonly #paidOffAt = new Map<string, number>();
  readonly #charges = new WeakMap<IncomingMessage, { address: string; ms: number }>();

  spend<T>(request: IncomingMessage, address: string, work: () => T): T {
    const began = performance.now();
    for (const [key, time] of this.#paidOffAt) if (time <= began) this.#paidOffAt.delete(key);
    const owed = Math.max(...[address, EVERYONE].map((key) => (this.#paidOffAt.get(key) ?? began) - began));
    if (owed > CREDIT_MS)
      throw new TooManyAttempts(
        Math.ceil((owed - CREDIT_MS) / 1000),
        'too many large bodies have come without a login',
      );
    try {
      return work();
    } finally {
      const ms = performance.now() - began;
      this.#charges.set(request, { address, ms });
      this.#charge(address, ms);
    }
  }

  /** For a body that turned out to hold a valid login. */
  refund(request: IncomingMessage): void {
    const charge = this.#charges.get(request);
    if (charge) this.#charge(charge.address, -charge.ms);
    this.#charges.delete(request);
  }

  #charge(address: string, ms: number): void {
    const add = (key: string, rate: number) =>
      this.#paidOffAt.set(key, (this.#paidOffAt.get(key) ?? performance.now()) + ms * rate);
    add(address, OWN_RATE);
    add(EVERYONE, SHARED_RATE);
  }
}
