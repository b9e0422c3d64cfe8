// Reads the result of a state run into rows that the outputters can lay out.
import { str } from '../lang/repr.ts';
import { asList, Dict, dict, isNumber, isTruthy, toNumber, type Value } from '../lang/values.ts';

export interface StateRow {
  readonly id: string;
  readonly name: string;
  readonly sls: string;
  readonly module: string;
  readonly fun: string;
  /** None is a change that a dry run predicts. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Value;
  readonly warnings: readonly string[];
  readonly started: string | undefined;
  readonly duration: Value;
  readonly isParallel: boolean;
  /** How many states the row stands for, and how many of them changed something. */
  readonly count: number;
  readonly changed: number;
}

export function isStateRun(data: Value): data is Dict {
  if (!(data instanceof Dict)) return false;
  return [...data].every(([key, state]) => str(key).includes('_|-') && state instanceof Dict && state.has('result'));
}

export function milliseconds(duration: Value | undefined): number {
  return isNumber(duration) ? toNumber(duration) : 0;
}

/** In the order of the run. */
export function stateRows(run: Dict): StateRow[] {
  const states = [...run].flatMap(([key, state]) => (state instanceof Dict ? [{ key: str(key), state }] : []));
  const position = ({ state }: (typeof states)[number]) => milliseconds(state.get('__run_num__'));
  return states
    .sort((left, right) => position(left) - position(right))
    .map(({ key, state }) => {
      const [module = '', id = '', ...rest] = key.split('_|-');
      const result = state.get('result') ?? null;
      const changes = state.get('changes') ?? null;
      return {
        id,
        module,
        name: rest.slice(0, -1).join('_|-'),
        fun: rest.at(-1) ?? '',
        sls: str(state.get('__sls__') ?? ''),
        result: result === null ? null : isTruthy(result),
        comment: asList(state.get('comment')).map(str).join('\n').trim(),
        changes,
        warnings: asList(state.get('warnings')).map(str),
        started: state.has('start_time') ? str(state.get('start_time') ?? '') : undefined,
        duration: state.get('duration') ?? 0,
        isParallel: state.has('__parallel__'),
        count: 1,
        changed: isTruthy(changes) ? 1 : 0,
      };
    });
}

/** `state_compress_ids`: the names of one id that had the same result become one row. */
export function compressRows(rows: readonly StateRow[]): StateRow[] {
  const groups = new Map<string, [StateRow, ...StateRow[]]>();
  for (const row of rows) {
    const key = JSON.stringify([row.module, row.id, row.sls, row.result]);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return Array.from(groups.values(), (group) => {
    if (group.length === 1) return group[0];
    const changes = new Dict(group.filter((row) => row.changed).map((row) => [row.name, row.changes]));
    const id = `${group[0].id} (${group.length})`;
    return {
      ...group[0],
      id,
      name: id,
      changes: changes.size ? dict({ 'compressed changes': changes }) : changes,
      warnings: group.flatMap((row) => row.warnings),
      duration: Number(group.reduce((sum, row) => sum + milliseconds(row.duration), 0).toFixed(3)),
      count: group.length,
      changed: changes.size,
    };
  });
}
