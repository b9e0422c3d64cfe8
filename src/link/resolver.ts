// Looks a server's name up afresh for each connection, without letting a slow resolver keep it from connecting.
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { errorCode, messageOf } from '../system/failure.ts';

const SLOW_MS = 1000;

export type Lookup = (host: string) => Promise<LookupAddress[]>;

const systemLookup: Lookup = (host) => lookup(host, { all: true });

export class Resolver {
  readonly #known = new Map<string, LookupAddress[]>();
  /** A lookup cannot be cancelled, so attempts share one, and its late answer serves the next. */
  readonly #pending = new Map<string, Promise<LookupAddress[]>>();

  constructor(
    private readonly warn: (message: string) => void,
    private readonly ask = systemLookup,
  ) {}

  /** Gives the last known addresses if the answer is slow or an error. */
  async resolve(host: string): Promise<LookupAddress[]> {
    if (isIP(host)) return [{ address: host, family: isIP(host) }];
    const [fresh, known] = [this.#pending.get(host) ?? this.#start(host), this.#known.get(host)];
    if (!known) return fresh;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, SLOW_MS, known);
      void fresh.then(resolve, () => resolve(known)).finally(() => clearTimeout(timer));
    });
  }

  #start(host: string): Promise<LookupAddress[]> {
    const timer = setTimeout(
      () => this.warn(`Looking up ${host} is taking over a second: check this host's DNS`),
      SLOW_MS,
    );
    const answer = this.ask(host).finally(() => {
      clearTimeout(timer);
      this.#pending.delete(host);
    });
    this.#pending.set(host, answer);
    answer.then(
      (addresses) => this.#known.set(host, addresses),
      (error) =>
        this.#known.has(host) &&
        this.warn(
          `Looking up ${host} failed (${errorCode(error) ?? messageOf(error)}), so its last known addresses are used`,
        ),
    );
    return answer;
  }
}
