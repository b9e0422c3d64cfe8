// Layouts in columns: `table` for lists of records, and `profile` for the time that each state took.
import { compareText } from '../lang/compare.ts';
import { justify, title } from '../lang/python/text.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, type Value } from '../lang/values.ts';
import { nestedLines } from './nested.ts';
import { isStateRun, milliseconds, stateRows } from './state-results.ts';
import type { Paint } from './style.ts';

function grid(rows: readonly (readonly string[])[], paint: Paint, side: 'left' | 'center', margin = ''): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const lines = rows.map(
    (row) => `| ${widths.map((width, column) => justify(row[column] ?? '', side, width)).join(' | ')} |`,
  );
  const rule = '-'.repeat(lines[0]?.length ?? 0);
  return [rule, ...lines.flatMap((line) => [line, rule])].map((line) => margin + paint('green', line));
}

export function tableLines(data: Value, paint: Paint, depth = 0): string[] {
  const margin = ' '.repeat(depth);
  if (data instanceof Dict) {
    return [...data].flatMap(([key, value]) => [
      `${margin}${paint('cyan', str(key))}:`,
      margin + paint('cyan', '----------'),
      ...tableLines(value, paint, depth + 4),
    ]);
  }
  if (!Array.isArray(data) || data.length === 0) return nestedLines(data, paint, { indent: depth });
  if (!data.every((item) => item instanceof Dict)) {
    const rows = data.map((item) => asList(item).map(str));
    return grid(rows, paint, 'center', margin);
  }
  const columns = [...new Set(data.flatMap((record) => [...record.keys()]))].sort((left, right) =>
    compareText(str(left), str(right)),
  );
  const rows = data.map((record) =>
    columns.map((column) => str(record.has(column) ? (record.get(column) ?? null) : '')),
  );
  return grid([columns.map((column) => title(str(column).replaceAll('_', ' '))), ...rows], paint, 'center', margin);
}

export function profileLines(data: Dict, paint: Paint): string[] {
  if (![...data.values()].every(isStateRun)) return nestedLines(data, paint);
  const rows = [...data.values()].filter(isStateRun).flatMap(stateRows);
  rows.sort((left, right) => milliseconds(left.duration) - milliseconds(right.duration));
  const cells = rows.map((row) => [row.id, `${row.module}.${row.fun}`, milliseconds(row.duration).toFixed(4)]);
  return grid([['name', 'mod.fun', 'duration (ms)'], ...cells], paint, 'left');
}
