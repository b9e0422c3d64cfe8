// What the views know about statuses and jobs.
import { oneLine } from './text.ts';
import type { Counts, Job, Json, Status } from './wire.ts';

/** In the order in which they are listed: what needs a person comes first. */
export const STATUSES = [
  'failed',
  'timed_out',
  'interrupted',
  'lost',
  'expired',
  'cancelled',
  'running',
  'sent',
  'queued',
  'succeeded',
] as const satisfies readonly Status[];

export const OPEN: readonly Status[] = ['queued', 'sent', 'running'];
/** As in `jobs.retry`: on the others the job may have run, or was stopped on purpose. */
export const RETRIED: readonly Status[] = ['failed', 'timed_out', 'expired'];

export const countOf = (counts: Counts, statuses: readonly Status[] = STATUSES) =>
  statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);

export const overallStatus = (counts: Counts): Status =>
  [...OPEN.toReversed(), ...STATUSES].find((status) => counts[status]) ?? 'queued';

const plain = (value: Json) => (typeof value === 'string' ? value : JSON.stringify(value));
const word = (value: Json) => (typeof value === 'boolean' ? (value ? 'True' : 'False') : plain(value));

export const functionOf = (job: Job) => oneLine(String(job.function));

export const argumentsOf = ({ args, kwargs }: Job, length?: number) =>
  oneLine(
    [...args.map(word), ...Object.entries(kwargs).map(([name, value]) => `${name}=${word(value)}`)].join(' '),
    length,
  );

export const targetText = ({ target }: Job) => (Array.isArray(target) ? target.map(plain).join(',') : plain(target));
