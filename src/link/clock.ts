// Another machine's time as this one knows it, whatever its own clock says.
import { steadyNow } from './heartbeat.ts';

/** It errs on the late side, so that neither skew nor a delayed packet can start a job past its start-by time. */
export class RemoteClock {
  #offset: number | undefined;

  constructor(private readonly steady = steadyNow) {}

  /** The other side read `remoteMs` at some moment between these two readings of the steady clock. */
  observe(remoteMs: number, askedAt: number, receivedAt: number): void {
    const [least, most] = [remoteMs - receivedAt, remoteMs - askedAt];
    const isOutdated = this.#offset === undefined || least > this.#offset;
    this.#offset = isOutdated ? most : Math.min(this.#offset ?? most, most);
  }

  /** The latest that the other clock can read now. */
  now(): number {
    return this.steady() + (this.#offset ?? Infinity);
  }

  get isKnown(): boolean {
    return this.#offset !== undefined;
  }
}
