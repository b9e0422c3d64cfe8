// What the two languages have in common: the form of a loaded file, and how its faults are told.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import type { FunctionDeclaration, StateDeclaration } from '../contract/declare.ts';
import type { Hooks } from '../contract/extensions.ts';
import { BrineError, FAILURES, type FailureCode } from '../system/failure.ts';
import { timerMs } from '../system/timers.ts';

/** The names of its declarations lack the module, since it may have several. */
export interface Unit {
  readonly names: readonly string[];
  readonly functions: readonly FunctionDeclaration[];
  readonly states: readonly StateDeclaration[];
  readonly hooks: Hooks;
}

/** The module says that it is not for this host. */
export class Declined extends BrineError {
  constructor(message: string) {
    super('function.not_found', message);
  }
}

/** Importing, grains, beacons and returners hold up other work, and so get less time than a job's own call. */
export type Limit = 'extension_timeout' | 'extension_load_timeout';

export function startLimit({ opts }: Context, limit: Limit, onOver: (reason: string) => void): () => void {
  const seconds = setting(opts, limit);
  if (seconds === 0) return () => {};
  const reason = `it did not finish within ${seconds} s (${limit})`;
  const timer = setTimeout(onOver, timerMs(seconds * 1000), reason);
  return () => clearTimeout(timer);
}

export function knownCode(code: unknown, fallback: FailureCode): FailureCode {
  return typeof code === 'string' && Object.hasOwn(FAILURES, code) ? (code as FailureCode) : fallback;
}

/** What a module prints is no part of any result. */
export function logPrinted({ log }: Context, chunk: Buffer): void {
  log.info(`An extension printed: ${chunk.toString().trimEnd()}`);
}
