// For states that cannot even observe until an earlier state has installed or started something.
import { Dict, type MaybePromise } from '../lang/values.ts';
import { type FailureCode, failureCodeOf, messageOf } from '../system/failure.ts';
import { failedBy, type Outcome, type Plan, type StateContext, type StateDeclaration, succeeded } from './declare.ts';
import type { Params } from './params.ts';

/** In a dry run of several states, these failures of `plan` become a pending change. */
export function awaiting<P extends Params>(
  codes: readonly FailureCode[],
  declaration: StateDeclaration<P>,
): StateDeclaration<P> {
  return {
    ...declaration,
    async plan(context: StateContext, args) {
      try {
        return await declaration.plan(context, args);
      } catch (error) {
        const { isTest, allLow } = context.state;
        if (!isTest || allLow.length === 1 || !codes.includes(failureCodeOf(error))) throw error;
        const comment = `This cannot be checked until earlier states have run: ${messageOf(error)}`;
        return { comment, changes: new Dict(), apply: () => failedBy(error, new Dict()) };
      }
    },
  };
}

/** The plan of a state whose dry run, as in Salt, lists no changes. `deed` reads as in "Would create the user". */
export function planDeed(deed: string, changes: Dict, work: () => MaybePromise<unknown>): Plan {
  return {
    comment: `Would ${deed}`,
    changes: new Dict(),
    async apply(): Promise<Outcome> {
      await work();
      return succeeded(`Done: ${deed}`, changes);
    },
  };
}

/** Salt's database states report a change as one word under the name. */
export function worded(name: string, word: string): Dict {
  return new Dict([[name, word]]);
}
