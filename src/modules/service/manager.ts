// What states and functions need of an init system.
import type { MaybePromise } from '../../lang/values.ts';
import type { FailureCode } from '../../system/failure.ts';

export type Action = 'start' | 'stop' | 'restart' | 'reload' | 'force-reload';

export interface Status {
  readonly exists: boolean;
  readonly isRunning: boolean;
  /** On its way up, or waiting to be restarted after a crash. */
  readonly isStarting?: boolean;
  /** The init system has not read the service's current definition yet. */
  readonly isStale: boolean;
}

/** Whatever changes something throws `BrineError` if it fails. */
export interface ServiceManager {
  readonly kind: 'systemd' | 'scripts';
  names(): MaybePromise<string[]>;
  /** `signature` finds a service by its command line, where the init system cannot be trusted to know. */
  status(name: string, signature?: string): Promise<Status>;
  isEnabled(name: string): MaybePromise<boolean>;
  setEnabled(name: string, isEnabled: boolean): Promise<void>;
  control(name: string, action: Action, options?: { noBlock?: boolean }): Promise<void>;
  /** The end of what the service has logged since a moment, under a heading; empty if there is nothing. */
  logSince(name: string, startedAt: number): MaybePromise<string>;
}

export const QUERY_TIMEOUT_MS = 60_000;

export function failureOf(action: Action): FailureCode {
  return action === 'start' || action === 'restart' ? 'service.start_failed' : 'service.failed';
}
