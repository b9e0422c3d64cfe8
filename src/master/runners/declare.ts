// A runner is a function that runs on the master. It is declared as a minion's function is.
import type { Control } from '../../client/control-api.ts';
import type { Args, Params } from '../../contract/params.ts';
import type { MaybePromise, Value } from '../../lang/values.ts';
import type { Services } from '../services.ts';

export interface RunnerContext extends Services {
  readonly control: Control;
  /** Whether this runs in the master's daemon, or in a command that has opened the store itself. */
  readonly place: 'daemon' | 'command';
  /** Whether any master is serving minions. */
  isLive(): Promise<boolean>;
  readonly user: string;
  /** The same when a call is repeated, for whatever it submits or sends. */
  readonly key: string;
  /** The job on whose behalf it is called. */
  readonly cause: string | undefined;
  /** How the result should be shown, which the runner may change. */
  readonly presentation: { outputter?: string | undefined; isFailure: boolean };
}

export interface Runner<P extends Params = Params> {
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly doc: string;
  /** What follows `brine-run`. */
  readonly example: string;
  readonly params: P;
  run(context: RunnerContext, args: Args<P>): MaybePromise<Value>;
}

export function defineRunner<P extends Params>(runner: Runner<P>): Runner<P> {
  return runner;
}
