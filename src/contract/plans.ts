// Short forms for states whose plan is one action.
import { Dict, type MaybePromise } from '../lang/values.ts';
import { type Plan, type StateContext, succeeded } from './declare.ts';

/** `participle` completes "SUBJECT would be" and "SUBJECT was". `work` may return the changes really made. */
export function planned(subject: string, participle: string, changes: Dict, work: () => MaybePromise<unknown>): Plan {
  return {
    comment: `${subject} would be ${participle}`,
    changes,
    async apply() {
      const made = await work();
      return succeeded(`${subject} was ${participle}`, made instanceof Dict ? made : changes);
    },
  };
}

/** For the states of which Salt shows no changes under `test=True`. A real run keeps them, for a resume to use. */
export function unpredicted({ state }: StateContext, plan: Plan): Plan {
  return state.isTest ? { ...plan, changes: new Dict() } : plan;
}
