// What came of a state, and the form in which callers get it.
import { Dict, dict, float, type Value } from '../../lang/values.ts';
import { type Failure, failure, type FailureCode, failureToDict } from '../../system/failure.ts';
import type { LowState } from '../compile/low.ts';

export interface StateResult {
  /** Null for a change that was only predicted. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Dict;
  readonly failure?: Failure | undefined;
  readonly warnings?: readonly string[] | undefined;
  /** The name with its slot filled, if it had one. */
  readonly name?: Value | undefined;
  /** Why the state's own function was not called. */
  readonly skipped?: 'condition' | 'untriggered' | 'blocked' | undefined;
}

export interface Timing {
  readonly runNumber: number;
  readonly startedAt: number;
  readonly durationMs: number;
}

export type RecordedResult = StateResult & Timing;

export function failedResult(code: FailureCode, comment: string): StateResult {
  return { result: false, comment, changes: new Dict(), failure: failure(code) };
}

export function skippedResult(skipped: 'condition' | 'untriggered', comment: string): StateResult {
  return { result: true, comment, changes: new Dict(), skipped };
}

export function withWarnings(result: StateResult, warnings: readonly string[]): StateResult {
  return warnings.length === 0
    ? result
    : { ...result, warnings: [...new Set([...warnings, ...(result.warnings ?? [])])] };
}

function clockTime(milliseconds: number): string {
  const microseconds = Math.floor((milliseconds % 1000) * 1000);
  return `${new Date(milliseconds).toTimeString().slice(0, 8)}.${String(microseconds).padStart(6, '0')}`;
}

export function resultToData({ low }: Pick<LowState, 'low'>, recorded: RecordedResult): Dict {
  const { result, skipped, warnings } = recorded;
  return dict({
    name: recorded.name ?? low.get('name'),
    changes: recorded.changes,
    result,
    comment: recorded.comment,
    failure: result === false ? failureToDict(recorded.failure ?? failure('state.failed')) : undefined,
    warnings: warnings?.length ? [...warnings] : undefined,
    skip_watch: skipped === 'condition' ? true : undefined,
    __state_ran__: skipped === 'untriggered' ? false : undefined,
    __sls__: low.get('__sls__') ?? null,
    __run_num__: recorded.runNumber,
    start_time: clockTime(recorded.startedAt),
    duration: float(Math.round(recorded.durationMs * 1000) / 1000),
    __id__: low.get('__id__'),
  });
}
