// A runner is a function that runs on the master. It is declared as a minion's function is.
import type { Control } from '../../client/control-api.ts';
import type { Args, Params } from '../../contract/params.ts';
import type { MaybePromise, Value } from '../../lang/values.ts';
import type { Services } from '../services.ts';

export interface RunnerContext extends Services {
  readonly control: Control;
  /** False when the master is down and the command has opened the store itself. */
  readonly isLive: boolean;
  readonly user: string;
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
