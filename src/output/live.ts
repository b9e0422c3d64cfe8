// The lines that show where a running job stands: one for each minion, or for a large fleet one for each step.
import { describeDuration } from '../system/time.ts';
import { escapeControls } from '../system/terminal.ts';
import type { Colour, Paint } from './style.ts';

export interface Glance {
  readonly counts: Readonly<Record<string, number>>;
  readonly open: readonly OpenMinion[];
}

interface OpenMinion {
  readonly minion: string;
  readonly status: string;
  readonly progress?:
    { step: string; done: number; total: number; stepMs?: number | undefined; output?: string | undefined } | undefined;
}

const ORDER = [
  'succeeded',
  'failed',
  'timed_out',
  'interrupted',
  'lost',
  'expired',
  'cancelled',
  'running',
  'sent',
  'queued',
];
const COLOURS: Readonly<Record<string, Colour>> = {
  succeeded: 'green',
  running: 'cyan',
  sent: 'yellow',
  queued: 'yellow',
};
const MAX_LINES = 12;

/** Exactly this many characters, on one line. */
function fit(text: string, width: number): string {
  const characters = [...escapeControls(text).replace(/\s/g, ' ')];
  return characters.length <= width
    ? characters.join('') + ' '.repeat(width - characters.length)
    : `${characters.slice(0, Math.max(0, width - 1)).join('')}…`;
}

/** A progress bar redraws itself with carriage returns, and colours mean nothing here. */
function lastLine(output = ''): string {
  return (
    output
      .replace(/\x1b\[[\d;?]*[A-Za-z]/g, '')
      .split(/[\r\n]/)
      .findLast((line) => line.trim())
      ?.trim() ?? ''
  );
}

const position = ({ progress }: OpenMinion) =>
  progress && progress.total > 1 ? `${Math.min(progress.done + 1, progress.total)}/${progress.total}` : '';
const stepOf = ({ progress, status }: OpenMinion) => (progress ? progress.step || 'started' : status);
const timeOf = ({ progress }: OpenMinion) => (progress ? describeDuration(progress.stepMs ?? 0) : '');

function table(
  rows: readonly (readonly [who: string, minion: OpenMinion, note: string])[],
  width: number,
  paint: Paint,
): string[] {
  const widest = (texts: string[], most: number) =>
    Math.min(Math.floor(most), Math.max(...texts.map((text) => escapeControls(text).length)));
  const whoWidth = widest(
    rows.map(([who]) => who),
    width / 4,
  );
  const positionWidth = widest(
    rows.map(([, minion]) => position(minion)),
    11,
  );
  const stepWidth = widest(
    rows.map(([, minion]) => stepOf(minion)),
    width / 3,
  );
  return rows.map(([who, minion, note]) => {
    const cells = [
      fit(who, whoWidth),
      position(minion).padStart(positionWidth),
      fit(stepOf(minion), stepWidth),
      timeOf(minion).padStart(6),
      note,
    ];
    return paint(COLOURS[minion.status] ?? 'red', fit(cells.filter(Boolean).join('  '), width).trimEnd());
  });
}

/** The minion that has been in a step the longest stands for all that are in it. */
function bySteps(open: readonly OpenMinion[]): [string, OpenMinion, string][] {
  const groups = new Map<string, { count: number; slowest: OpenMinion }>();
  for (const minion of open.filter(({ progress }) => progress)) {
    const { count = 0, slowest = minion } = groups.get(stepOf(minion)) ?? {};
    groups.set(stepOf(minion), {
      count: count + 1,
      slowest: minion.progress!.stepMs! > slowest.progress!.stepMs! ? minion : slowest,
    });
  }
  const sorted = [...groups.values()].sort((a, b) => b.slowest.progress!.stepMs! - a.slowest.progress!.stepMs!);
  return sorted.map(({ count, slowest }) => [
    `${count} minion${count > 1 ? 's' : ''}`,
    slowest,
    `${count > 1 ? 'longest on ' : ''}${slowest.minion}`,
  ]);
}

export function liveLines({ counts, open }: Glance, size: { columns: number; rows: number }, paint: Paint): string[] {
  const [width, room] = [Math.max(20, size.columns - 1), Math.max(0, Math.min(MAX_LINES, size.rows - 2))];
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const tally = ORDER.flatMap((status) => (counts[status] ? [`${counts[status]} ${status.replace('_', ' ')}`] : []));
  const rows =
    open.length <= room
      ? open.map((minion) => [minion.minion, minion, lastLine(minion.progress?.output)] as const)
      : bySteps(open).slice(0, room);
  const hasFailures = ORDER.some((status) => counts[status] && !COLOURS[status]);
  const summary = paint(
    hasFailures ? 'lightRed' : 'lightGreen',
    fit(`${total} minions: ${tally.join(', ')}`, width).trimEnd(),
  );
  return [...table(rows, width, paint), ...(total > 1 ? [summary] : [])];
}
