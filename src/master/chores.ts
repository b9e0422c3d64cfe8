// A master's repeated work. A chore that fails is simply due again, so its failure is only logged.
import { StoreUnavailable } from '../store/engine.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import type { Track } from '../system/stalls.ts';
import { Throttle } from './throttle.ts';

export class Chores {
  readonly #stops: (() => void)[] = [];
  readonly #throttle = new Throttle();

  constructor(
    private readonly log: Logger,
    private readonly track: Track,
  ) {}

  /** Returns the way to have it done now. It never runs twice at once, and a call during a run is not lost. */
  every(ms: number, what: string, work: () => Promise<unknown>): () => void {
    let state: 'idle' | 'busy' | 'wanted again' | 'stopped' = 'idle';
    const run = async () => {
      state = 'busy';
      await this.attempt(what, work);
      if ((state as string) === 'wanted again') void run();
      else if (state === 'busy') state = 'idle';
    };
    const timer = setInterval(() => state === 'idle' && void run(), ms);
    this.onStop(() => {
      state = 'stopped';
      clearInterval(timer);
    });
    return () => {
      if (state === 'idle') void run();
      else if (state === 'busy') state = 'wanted again';
    };
  }

  async attempt(what: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await this.track(what, work);
    } catch (error) {
      // The lease reports an outage of the database, once for all chores.
      if (error instanceof StoreUnavailable) return;
      const message = `The master failed in ${what}: ${messageOf(error)}`;
      if (this.#throttle.allows(message)) this.log.error(message);
    }
  }

  onStop(stop: () => void): void {
    this.#stops.push(stop);
  }

  stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }
}
