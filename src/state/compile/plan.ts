// The stages from declarations to a plan that is ready to run.
import { setting } from '../../config/settings.ts';
import type { Dict } from '../../lang/values.ts';
import { applyExclusions, applyExtensions, applyInverseRequisites } from './extend.ts';
import { type High, Problems } from './high.ts';
import { type Links, linkStates } from './link.ts';
import { type LowState, textOf, toLowStates } from './low.ts';
import { scheduleSteps, type Step } from './schedule.ts';
import { verifyHigh } from './verify.ts';

/** Plain data: running it needs no template and no SLS file. */
export interface RunPlan extends Links {
  readonly steps: readonly Step[];
}

/** Checks declarations as they were written, with no `extend`, `exclude` or `_in` applied. */
export function checkHigh(high: High): High {
  const problems = new Problems();
  verifyHigh(high, problems);
  problems.stopIfAny();
  return high;
}

/** Changes `high`. */
export function compileLow(high: High, opts: Dict): LowState[] {
  const problems = new Problems();
  applyExtensions(high, problems);
  verifyHigh(high, problems);
  problems.stopIfAny();
  applyInverseRequisites(high, setting(opts, 'disabled_requisites'), problems);
  problems.stopIfAny();
  applyExclusions(high);
  return toLowStates(high);
}

/** With `onlyId`, the plan runs that ID and what it waits for. */
export function planRun(lows: readonly LowState[], opts: Dict, onlyId?: string): RunPlan {
  const problems = new Problems();
  const links = linkStates(lows, setting(opts, 'disabled_requisites'), problems);
  problems.stopIfAny();
  const wanted = [...links.states.keys()].filter(
    (index) => onlyId === undefined || textOf(links.states[index]!, '__id__') === onlyId,
  );
  const steps = scheduleSteps(links.states, wanted);
  return onlyId === undefined ? { ...links, steps } : { ...links, steps, listeners: [], deadListeners: [] };
}
