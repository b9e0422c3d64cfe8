// Reads state runs and the jobs that made them.
import * as z from 'zod/mini';
import { splitArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';
import type { JobSpec } from '../../link/job.ts';
import { isStateRun, milliseconds, type StateRow, stateRows } from '../../output/state-results.ts';
import { toData } from '../../client/plain-data.ts';
import { failureSchema } from './answers.ts';

export const STATE_RUNS = ['state.apply', 'state.highstate', 'state.sls'];

const DAY_MS = 86_400_000;
/** Where `test` can be given by position. */
const TEST_POSITION: Readonly<Record<string, number>> = {
  'state.highstate': 0,
  'state.sls': 1,
  'state.top': 1,
  'state.high': 1,
  'state.sls_id': 2,
  'state.single': 2,
};

export function isDryRun({ fun, arg }: Pick<JobSpec, 'fun' | 'arg'>): boolean {
  if (typeof fun !== 'string' || !fun.startsWith('state.')) return false;
  const { args, kwargs } = splitArguments(arg);
  const given = kwargs.get('test') ?? args[TEST_POSITION[fun] ?? -1] ?? null;
  // A minion takes `Test=True` too.
  const isMisspelt = () => [...kwargs].some(([name, value]) => str(name).toLowerCase() === 'test' && isTruthy(value));
  return fun === 'state.test' || (given === null ? isMisspelt() : isTruthy(given));
}

export interface TimedState extends StateRow {
  /** From the start of the run's first state. */
  readonly startMs: number;
  readonly durationMs: number;
  readonly failure: z.output<typeof failureSchema>;
}

function clockMs(started: string | undefined): number | undefined {
  const [, hours, minutes, seconds] = /^(\d\d):(\d\d):(\d\d(?:\.\d+)?)$/.exec(started ?? '') ?? [];
  return seconds === undefined ? undefined : ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
}

/** An orchestration has its run under its master's name. */
function unwrapped(result: Value): Value {
  const data = result instanceof Dict && result.get('outputter') === 'highstate' && result.get('data');
  return data instanceof Dict && data.size === 1 ? [...data.values()][0]! : result;
}

/** In the order of the run. Undefined for a result that is no state run. */
export function timedStates(result: Value): TimedState[] | undefined {
  const value = unwrapped(result);
  if (!isStateRun(value) || value.size === 0) return undefined;
  const rows = stateRows(value);
  let [previous, elapsed] = [undefined as number | undefined, 0];
  // A state has only a time of day, so each is taken to be within 12 hours of the one before.
  const starts = rows.map(({ started }) => {
    const clock = clockMs(started) ?? previous;
    if (clock !== undefined) elapsed += ((clock - (previous ?? clock) + 1.5 * DAY_MS) % DAY_MS) - DAY_MS / 2;
    previous = clock;
    return elapsed;
  });
  const first = starts.reduce((least, start) => Math.min(least, start));
  return rows.map((row, index) => {
    const state = value.get([row.module, row.id, row.name, row.fun].join('_|-'));
    const failure = row.result === false && state instanceof Dict ? toData(state.get('failure') ?? null) : null;
    const duration = milliseconds(row.duration);
    return {
      ...row,
      startMs: Math.round(starts[index]! - first),
      durationMs: Number.isFinite(duration) ? Math.max(0, duration) : 0,
      failure: failureSchema.safeParse(failure).data ?? null,
    };
  });
}
