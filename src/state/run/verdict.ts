// What a state's requisites say, once their targets have results.
import { asList, type Value } from '../../lang/values.ts';
import { matchesCode } from '../../system/failure-choice.ts';
import type { LinkedState } from '../compile/link.ts';
import { textOf } from '../compile/low.ts';
import type { Requisite } from '../keywords.ts';
import { failedResult, skippedResult, type StateResult } from './result.ts';

export interface Target {
  readonly state: LinkedState;
  /** For `prereq`, the result of the probe. */
  readonly outcome: StateResult;
}

/** Either the state is not to run, and this is its result; or it is, and these watched states have changed. */
export type Verdict = { readonly instead: StateResult } | { readonly changed: readonly LinkedState[] };

const MAX_NAMED = 20;

const hasFailed = ({ outcome }: Target) => outcome.result === false;
const hasChanged = (target: Target) => !hasFailed(target) && target.outcome.changes.size > 0;
const hasRun = (target: Target) => !hasFailed(target) && target.outcome.skipped !== 'untriggered';
/** Under `test=True` a pending change may yet fail, so it triggers `onfail` too. */
export function triggersOnfail({ result, failure }: StateResult, codes: Value | undefined): boolean {
  if (result !== false || codes === undefined) return result !== true;
  return matchesCode(failure?.code ?? 'state.failed', asList(codes));
}

/** A state whose probe fails blocks its `prereq`, which blocks it in turn. The probe has the root cause of both. */
export function withOwnCause(verdict: Verdict, probe: StateResult | undefined): Verdict {
  const isBlocked = 'instead' in verdict && verdict.instead.failure?.code === 'requisite.failed';
  if (!isBlocked || probe?.result !== false) return verdict;
  return { instead: { ...verdict.instead, comment: probe.comment, failure: probe.failure } };
}

export function judgeRequisites({ missing, low }: LinkedState, targetsOf: (requisite: Requisite) => Target[]): Verdict {
  if (missing.length > 0)
    return { instead: { ...failedResult('requisite.not_found', missing.join('\n')), skipped: 'blocked' } };

  const failuresIn = (requisite: Requisite, isEnough: (target: Target) => boolean = () => false) => {
    const targets = targetsOf(requisite);
    return targets.some(isEnough) ? [] : targets.filter(hasFailed);
  };
  const blockers = [
    ...(['require', 'watch', 'prereq', 'onchanges', 'prerequired'] as const).flatMap((requisite) =>
      failuresIn(requisite),
    ),
    ...failuresIn('require_any', hasRun),
    ...failuresIn('watch_any', hasRun),
    ...failuresIn('onchanges_any', hasChanged),
  ];
  if (blockers.length > 0) {
    const names = [
      ...new Set(
        blockers.map(({ state }) => [textOf(state, '__sls__'), textOf(state, '__id__')].filter(Boolean).join('.')),
      ),
    ];
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
    const comment = `One or more requisite failed: ${names.slice(0, MAX_NAMED).join(', ')}${more}`;
    return { instead: { ...failedResult('requisite.failed', comment), skipped: 'blocked' } };
  }

  const noneOf = (targets: Target[], test: (target: Target) => boolean) => targets.length > 0 && !targets.some(test);
  if (noneOf(targetsOf('prereq'), ({ outcome }) => outcome.result === null)) {
    return { instead: skippedResult('untriggered', 'Not run: no state in its prereq is about to change') };
  }
  const codes = low.get('onfail_codes');
  const mayHaveFailed = ({ outcome }: Target) => triggersOnfail(outcome, codes);
  if (
    noneOf(targetsOf('onfail'), mayHaveFailed) ||
    noneOf(targetsOf('onfail_any'), mayHaveFailed) ||
    !targetsOf('onfail_all').every(mayHaveFailed)
  ) {
    const how = codes === undefined ? '' : ' with one of its onfail_codes';
    return { instead: skippedResult('untriggered', `Not run: the states in its onfail did not fail${how}`) };
  }
  if (noneOf([...targetsOf('onchanges'), ...targetsOf('onchanges_any')], hasChanged)) {
    return { instead: skippedResult('untriggered', 'Not run: no state in its onchanges changed') };
  }
  return { changed: [...targetsOf('watch'), ...targetsOf('watch_any')].filter(hasChanged).map(({ state }) => state) };
}
