// The one declaration of a function or a state, which argument checking and documentation both come from.
import { Dict, type MaybePromise, type Value } from '../lang/values.ts';
import { type Failure, failure, type FailureCode, failureCodeOf, messageOf } from '../system/failure.ts';
import type { Interruption } from './checkpoints.ts';
import type { Context } from './context.ts';
import type { Args, Params } from './params.ts';

interface Declaration<P extends Params> {
  /** With its module: `file.managed`. */
  readonly name: string;
  /** Other full names for the same thing. */
  readonly aliases?: readonly string[];
  /** One line. */
  readonly doc: string;
  /** For a function, what follows `brine '*'`. For a state, a piece of SLS. */
  readonly example: string;
  /** In Salt's positional order. */
  readonly params: P;
}

export interface FunctionDeclaration<P extends Params = Params> extends Declaration<P> {
  /** Changes nothing, starts no program and returns at once: it runs inside the daemon, and is safe to repeat. */
  readonly readOnly?: boolean;
  /** Where this program is missing, templates do not see the function: formulas test for that to learn what is installed. */
  readonly needsProgram?: string;
  /** After a crash it is called again, and goes on from `context.job.checkpoints`. */
  readonly resumable?: boolean;
  /** The outputter for its result when the user names none. */
  readonly outputter?: string;
  /** Throws `BrineError` to fail without a result; calls `context.job.fail` to fail with one. */
  run(context: Context, args: Args<P>): MaybePromise<Value>;
}

/** What a state came to. */
export interface Outcome {
  /** Reported in place of the state's own name. */
  readonly name?: Value;
  /** Null only from a Python state, which says so itself when a change is pending. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Dict;
  readonly failure?: Failure;
  readonly warnings?: readonly string[];
}

/** What a state would do. Only the engine calls `apply`, and never under `test=True` or for a `prereq` check. */
export interface Plan {
  /** What `test=True` reports. */
  readonly comment: string;
  readonly changes: Dict;
  readonly warnings?: readonly string[];
  /** Returns the changes really made. */
  apply(): MaybePromise<Outcome>;
}

export interface StateContext extends Context {
  readonly state: {
    readonly id: string;
    /** The SLS that declared it, or '' when it was given as data. */
    readonly sls: string;
    /** Only for the few states whose wording depends on it, or which must allow for what earlier states would create. */
    readonly isTest: boolean;
    /** The state as `state.show_low_sls` gives it, requisites included. */
    readonly low: Dict;
    /** Every state of the run in that form. */
    readonly allLow: readonly Dict[];
    /** Whether the run would go on if its process ended now. */
    canResume(): boolean;
  };
}

export interface StateDeclaration<P extends Params = Params> extends Declaration<P> {
  /** Running it a second time could do harm, as with a command. Declarative states leave this out. */
  readonly unsafeToRepeat?: boolean;
  /** It leaves something in the job's memory or environment, so a run that resumes calls it again. */
  readonly replayOnResume?: boolean;
  /** Whether these arguments give its `p.keywords` a use. If not, each gets the warning for an unknown argument. */
  usesKeywords?(args: Args<P>): boolean;
  /**
   * Observes, and changes nothing: an `Outcome` if there is nothing to do, else a `Plan`. It may throw `BrineError`.
   * A general argument such as `check_cmd` that the state declares as a parameter is the state's to honour.
   */
  plan(context: StateContext, args: Args<P>): MaybePromise<Outcome | Plan>;
  /** The reaction to `watch` and `listen`: Salt's `mod_watch`. `changed` has the low data of the states that changed. */
  react?(context: StateContext, args: Args<P>, changed: readonly Dict[]): MaybePromise<Outcome | Plan>;
  /** For a state that can itself end the job's process: what came of it, if that is known. */
  afterInterruption?(context: StateContext, args: Args<P>, how: Interruption): MaybePromise<Outcome | undefined>;
}

/** What `src/modules/NAME/index.ts` exports. */
export interface Module {
  readonly functions?: readonly FunctionDeclaration[];
  readonly states?: readonly StateDeclaration[];
  /** For its page in docs/modules, each a Markdown list item: differences from Salt, and what is untested. */
  readonly notes?: readonly string[];
}

export function defineFunction<P extends Params>(declaration: FunctionDeclaration<P>): FunctionDeclaration<P> {
  return declaration;
}

export function defineState<P extends Params>(declaration: StateDeclaration<P>): StateDeclaration<P> {
  return declaration;
}

export function succeeded(comment: string, changes = new Dict()): Outcome {
  return { result: true, comment, changes };
}

export function failed(code: FailureCode, comment: string, changes = new Dict()): Outcome {
  return { result: false, comment, changes, failure: failure(code) };
}

/** For a state that fails halfway, and must still report what it has changed. */
export function failedBy(error: unknown, changes: Dict): Outcome {
  return failed(failureCodeOf(error), messageOf(error), changes);
}
