// Puts states in the order in which they run. No result can change that order, so it is fixed before the first runs.
import { WAITING_REQUISITES } from '../keywords.ts';
import { at, CompileError } from './high.ts';
import type { LinkedState } from './link.ts';
import { textOf } from './low.ts';

export interface Step {
  readonly state: number;
  /** Only asks whether the state would change, for another that names it in `prereq`. */
  readonly isProbe: boolean;
}

const MAX_CYCLE_SHOWN = 12;

const keyOf = ({ state, isProbe }: Step) => state * 2 + Number(isProbe);

/** The steps that must come before this one. */
export function stepsBefore(states: readonly LinkedState[], { state, isProbe }: Step): Step[] {
  const { links, missing } = states[state]!;
  if (missing.length > 0) return [];
  // A probe decides whether the states that have a `prereq` on it run, so it cannot wait for them.
  const skipped = new Set(isProbe ? links.prerequired : []);
  return WAITING_REQUISITES.filter((requisite) => links[requisite]).flatMap((requisite) =>
    links[requisite]!.filter((other) => !skipped.has(other)).map((other) => ({
      state: other,
      isProbe: requisite === 'prereq',
    })),
  );
}

/** Each of `wanted` in turn, after whatever it waits for. The stack is explicit, since chains may be thousands long. */
export function scheduleSteps(states: readonly LinkedState[], wanted: Iterable<number>): Step[] {
  const steps: Step[] = [];
  const progress = new Map<number, 'open' | 'done'>();
  const path: { step: Step; waiting: Step[] }[] = [];
  const enter = (step: Step) => {
    const known = progress.get(keyOf(step));
    if (known === 'open')
      throw cycleError(
        states,
        path.map((frame) => frame.step),
        step,
      );
    if (known) return;
    progress.set(keyOf(step), 'open');
    path.push({ step, waiting: stepsBefore(states, step).reverse() });
  };
  for (const state of wanted) {
    enter({ state, isProbe: false });
    for (let frame = path.at(-1); frame; frame = path.at(-1)) {
      const next = frame.waiting.pop();
      if (next) enter(next);
      else {
        progress.set(keyOf(frame.step), 'done');
        steps.push(path.pop()!.step);
      }
    }
  }
  return steps;
}

function cycleError(states: readonly LinkedState[], path: readonly Step[], repeated: Step): CompileError {
  const cycle = path
    .slice(path.findIndex((step) => keyOf(step) === keyOf(repeated)))
    .map(({ state }) => states[state]!);
  const describe = (state: LinkedState) => {
    const place = state.location ? ` (${state.location.file}:${state.location.line})` : '';
    return `'${textOf(state, 'state')}: ${textOf(state, '__id__')}'${place}`;
  };
  const shown = [
    ...cycle.slice(0, MAX_CYCLE_SHOWN).map(describe),
    ...(cycle.length > MAX_CYCLE_SHOWN ? ['...'] : []),
    describe(cycle[0]!),
  ];
  return new CompileError([
    at(cycle[0]!.location, `recursive requisite: each of these waits for the next: ${shown.join(', ')}`),
  ]);
}
