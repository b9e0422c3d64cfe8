// The layout of a state run: a block or a line for each state, then a summary.
import { setting } from '../config/settings.ts';
import { repr, str } from '../lang/repr.ts';
import { asList, Dict, float, type Value } from '../lang/values.ts';
import { nestedLines } from './nested.ts';
import { compressRows, isStateRun, milliseconds, type StateRow, stateRows } from './state-results.ts';
import { type Colour, linesOf, type Paint } from './style.ts';

const VALUE_COLUMN = 14;
const MARGIN = ' '.repeat(VALUE_COLUMN);

export function highstateLines(host: string, data: Value, paint: Paint, opts: Dict, isFailure: boolean): string[] {
  if (Array.isArray(data) && isFailure) {
    const errors = data.flatMap((error) => ['----------', `    ${str(error)}`]);
    return [`${host}:`, '    Data failed to compile:', ...errors].map((line) => paint('lightRed', line));
  }
  if (!isStateRun(data)) {
    return [paint(isFailure ? 'red' : 'cyan', `${host}:`), ...nestedLines(data, paint, { indent: 4, isFailure })];
  }
  const all = stateRows(data);
  const rows = setting(opts, 'state_compress_ids') ? compressRows(all) : all;
  const has = (result: boolean | null) => rows.some((row) => row.result === result);
  return [
    paint(has(false) ? 'red' : has(null) ? 'lightYellow' : 'green', `${host}:`),
    ...rows.flatMap((row) => rowLines(row, paint, opts)),
    ...summaryLines(host, rows, paint, opts),
  ];
}

function rowLines(state: StateRow, paint: Paint, opts: Dict): string[] {
  const mode = setting(opts, 'state_output').toLowerCase();
  const row = mode.endsWith('_id') ? { ...state, name: state.id } : state;
  const isQuiet = row.result === true && !row.changed;
  if (isQuiet && (setting(opts, 'state_output_diff') || !setting(opts, 'state_verbose'))) return [];
  const isListedIn = (name: 'state_output_terse' | 'state_output_exclude') =>
    asList(setting(opts, name)).some((item) => str(item).split(',').includes(repr(row.result)));
  const isTerse =
    mode.startsWith('terse') ||
    (mode.startsWith('mixed') && row.result !== false) ||
    (mode.startsWith('changes') && isQuiet) ||
    (mode.startsWith('filter') && isListedIn('state_output_terse'));
  if (isTerse) return terseLines(row, paint, opts);
  return mode.startsWith('filter') && isListedIn('state_output_exclude') ? [] : blockLines(row, paint, opts);
}

function colourOf({ result, changed }: StateRow): Colour {
  return result === false ? 'red' : result === null ? 'lightYellow' : changed ? 'cyan' : 'green';
}

function blockLines(row: StateRow, paint: Paint, opts: Dict): string[] {
  const field = (label: string, text: string) =>
    `${label}: `.padStart(VALUE_COLUMN) + linesOf(text).join(`\n${MARGIN}`);
  const isTimed = setting(opts, 'state_output_profile') && row.started !== undefined;
  const fields = [
    '----------',
    field('ID', row.id),
    field('Function', `${row.module}.${row.fun}`),
    ...(row.name === row.id ? [] : [field('Name', row.name)]),
    field('Result', repr(row.result)),
    field('Comment', row.comment),
    ...(isTimed ? [field('Started', row.started), field('Duration', `${str(row.duration)} ms`)] : []),
    `${field('Changes', '')}  `,
  ];
  return [
    ...fields.map((line) => paint(colourOf(row), line)),
    ...(row.changed ? changeLines(row.changes, paint, opts) : []),
    ...(row.warnings.length ? [paint('lightRed', field('Warnings', row.warnings.join('\n')))] : []),
  ];
}

/** A step of an orchestration has its minions' runs as its changes. */
function changeLines(changes: Value, paint: Paint, opts: Dict): string[] {
  const runs = changes instanceof Dict && changes.get('out') === 'highstate' && changes.get('ret');
  if (!(runs instanceof Dict)) return nestedLines(changes, paint, { indent: VALUE_COLUMN });
  const lines = [...runs].flatMap(([host, run]) => highstateLines(str(host), run, paint, opts, !isStateRun(run)));
  return lines.flatMap((line) => line.split('\n')).map((line) => MARGIN + line);
}

function terseLines(row: StateRow, paint: Paint, opts: Dict): string[] {
  const verdict = row.result === false ? 'Failed' : row.result === null ? 'Differs' : row.changed ? 'Changed' : 'Clean';
  const isTimed = setting(opts, 'state_output_profile') && row.started !== undefined;
  const duration = str(row.duration);
  const line = setting(opts, 'state_tabular')
    ? (isTimed ? `${row.started} [${duration.padStart(7)} ms] ` : '') +
      `${row.module.padStart(10)}.${row.fun.padEnd(10)} ${verdict.padEnd(7)}   Name: ${row.name}`
    : `  Name: ${row.name} - Function: ${row.module}.${row.fun} - Result: ${verdict}` +
      (isTimed ? ` - Started: ${row.started} - Duration: ${duration} ms` : '');
  const warnings = row.warnings.length ? ['Warnings:', ...row.warnings] : [];
  return [...warnings.map((warning) => paint('lightRed', warning)), paint(colourOf(row), line)];
}

function summaryLines(host: string, rows: readonly StateRow[], paint: Paint, opts: Dict): string[] {
  const sum = (amount: (row: StateRow) => number) => rows.reduce((total, row) => total + amount(row), 0);
  const having = (result: boolean | null) => sum((row) => (row.result === result ? row.count : 0));
  const [succeeded, failed, pending] = [having(true), having(false), having(null)];
  const [changed, warned] = [sum((row) => row.changed), sum((row) => (row.warnings.length ? 1 : 0))];
  const total = succeeded + failed + pending;
  const width = 'Succeeded: '.length + (total ? String(Math.max(succeeded, failed, pending, warned)).length : 0);
  const rule = paint('cyan', '-'.repeat(width));
  const tally = (colour: Colour, label: string, value: Value) =>
    paint(colour, `${label}: ${str(value).padStart(width - label.length - 2)}`);
  const share = (count: number) => float(Number(((count / total) * 100).toFixed(2)));
  const failColour = failed ? 'red' : 'cyan';
  const details = [
    ...(pending ? [paint('lightYellow', `unchanged=${pending}`)] : []),
    ...(changed ? [paint('green', `changed=${changed}`)] : []),
  ];

  const lines = ['', paint('cyan', `Summary for ${host}`), rule];
  lines.push(tally('green', 'Succeeded', succeeded + pending) + (details.length ? ` (${details.join(', ')})` : ''));
  lines.push(tally(failColour, 'Failed', failed));
  if (total && setting(opts, 'state_output_pct')) {
    lines.push(tally('green', 'Success %', share(total - failed)), tally(failColour, 'Failure %', share(failed)));
  }
  if (warned) lines.push(tally('lightRed', 'Warnings', warned));
  lines.push(rule, paint('cyan', `Total states run: ${String(total).padStart(width - 7)}`));
  if (setting(opts, 'state_output_profile')) {
    const longestParallel = rows.reduce(
      (most, row) => Math.max(most, row.isParallel ? milliseconds(row.duration) : 0),
      0,
    );
    const time = longestParallel + sum((row) => (row.isParallel ? 0 : milliseconds(row.duration)));
    const [amount, unit] = time > 999 ? [time / 1000, 's'] : [time, 'ms'];
    lines.push(paint('cyan', `Total run time: ${amount.toFixed(3).padStart(width - 5)} ${unit}`));
  }
  return lines;
}
