// The master's time as the minion knows it, whatever this host's own clock says.
import { steadyNow } from '../link/heartbeat.ts';

/** It errs on the late side, so that neither skew nor a delayed packet can start a job past its start-by time. */
export class MasterClock {
  #offset: number | undefined;

  constructor(private readonly steady = steadyNow) {}

  /** The master read `masterMs` at some moment between these two readings of the steady clock. */
  observe(masterMs: number, askedAt: number, receivedAt: number): void {
    const [least, most] = [masterMs - receivedAt, masterMs - askedAt];
    const isOutdated = this.#offset === undefined || least > this.#offset;
    this.#offset = isOutdated ? most : Math.min(this.#offset ?? most, most);
  }

  /** The latest that the master's clock can read now. */
  now(): number {
    return this.steady() + (this.#offset ?? Infinity);
  }

  get isKnown(): boolean {
    return this.#offset !== undefined;
  }
}
