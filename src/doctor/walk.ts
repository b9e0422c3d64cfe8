// A row of checks, each timed, that ends at the first cause.
import { failureCodeOf, messageOf } from '../system/failure.ts';

export interface Finding {
  readonly check: string;
  readonly status: 'ok' | 'warning' | 'failed';
  readonly ms: number;
  readonly detail: string;
  /** What to do about it. */
  readonly advice?: string | undefined;
}

/** What a check saw. With advice, it is a warning. */
export interface Sighting<T> {
  readonly value: T;
  readonly detail: string;
  readonly advice?: string | undefined;
}

/** A check throws this to fail with advice of its own. */
export class Cause extends Error {
  constructor(
    detail: string,
    readonly advice: string,
  ) {
    super(detail);
  }
}

class Stopped extends Error {}

export class Walk {
  readonly findings: Finding[] = [];

  /** A failure is recorded, and leaves the enclosing `untilFailure`. */
  async check<T>(check: string, advice: string, look: () => Sighting<T> | Promise<Sighting<T>>): Promise<T> {
    const began = performance.now();
    const ms = () => Math.round((performance.now() - began) * 10) / 10;
    try {
      const { value, ...seen } = await look();
      this.findings.push({ check, status: seen.advice ? 'warning' : 'ok', ms: ms(), ...seen });
      return value;
    } catch (error) {
      if (error instanceof TypeError && failureCodeOf(error) === 'internal') throw error;
      const own = error instanceof Cause ? error.advice : advice;
      this.findings.push({ check, status: 'failed', ms: ms(), detail: messageOf(error), advice: own });
      throw new Stopped();
    }
  }

  async untilFailure(checks: () => Promise<unknown>): Promise<void> {
    try {
      await checks();
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
    }
  }
}

export function saw(detail: string, advice?: string): Sighting<undefined> {
  return { value: undefined, detail, advice };
}

/** The work is abandoned, not cancelled: the command exits soon after. */
export function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${ms / 1000} s`)), ms);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
