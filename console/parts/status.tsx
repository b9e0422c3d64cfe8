// A status always has a shape and a name as well as a colour.
import { countOf, STATUSES } from '../lib/jobs.ts';
import { number } from '../lib/text.ts';
import type { Counts, Status } from '../lib/wire.ts';

const RING = 'M8 2.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 1 0 0-11';

/** Each mark's name, tone, and strokes in a box of 16. */
export const MARKS = {
  queued: ['Queued', 'quiet', 'M4 8h.01M8 8h.01M12 8h.01'],
  sent: ['Sent', 'busy', 'M3 8h10M9 4l4 4-4 4'],
  running: ['Running', 'busy', 'M5 3.5v9l7.5-4.5z'],
  succeeded: ['Succeeded', 'good', 'M3.5 8.5l3 3 6-7'],
  failed: ['Failed', 'bad', 'M4 4l8 8M12 4l-8 8'],
  expired: ['Expired', 'warn', 'M4.5 3h7l-7 10h7z'],
  cancelled: ['Cancelled', 'quiet', `${RING}M4.2 11.8l7.6-7.6`],
  timed_out: ['Timed out', 'bad', `${RING}M8 5.2V8l2 1.3`],
  interrupted: ['Interrupted', 'bad', 'M9.5 2.5L4.5 8h7l-5 5.5'],
  lost: ['Lost', 'warn', 'M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2Q8 8.3 8 9.5M8 13h.01'],
  connected: ['Connected', 'good', 'M8 5a3 3 0 1 0 0 6a3 3 0 1 0 0-6M8 7a1 1 0 1 0 0 2a1 1 0 1 0 0-2'],
  away: ['Away', 'warn', 'M8 3.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9'],
  warning: ['Warning', 'warn', 'M8 3v6M8 12.5h.01'],
  changed: ['Changed', 'busy', 'M8 3v7M4.5 6.5h7M4.5 13h7'],
  predicted: ['Would change', 'warn', 'M3 9q2.5-5 5-1t5-1'],
  unchanged: ['Unchanged', 'quiet', 'M4 6h8M4 10h8'],
  paused: ['Paused', 'quiet', 'M5.5 4v8M10.5 4v8'],
} as const;
export type Mark = keyof typeof MARKS;

export function Icon({ of, isAlone }: { of: Mark; isAlone?: boolean }) {
  const [name, tone, path] = MARKS[of];
  return (
    <svg
      class={`icon ${tone}`}
      viewBox="0 0 16 16"
      role="img"
      aria-hidden={!isAlone}
      aria-label={isAlone ? name : undefined}
    >
      <path d={path} />
    </svg>
  );
}

export function Badge({ of, label = MARKS[of][0] }: { of: Mark; label?: string | undefined }) {
  return (
    <span class="badge">
      <Icon of={of} />
      <span>{label}</span>
    </span>
  );
}

export const presentStatuses = (counts: Counts): Status[] => STATUSES.filter((status) => counts[status]);

export function Tally({ counts }: { counts: Counts }) {
  return (
    <span class="tally">
      {presentStatuses(counts).map((status) => (
        <span key={status} class="badge" title={MARKS[status][0]}>
          <Icon of={status} isAlone />
          {number(counts[status]!)}
        </span>
      ))}
    </span>
  );
}

/** It only repeats counts that stand beside it. */
export function StatusBar({ counts }: { counts: Counts }) {
  const order = presentStatuses(counts).sort((a, b) => Number(b === 'succeeded') - Number(a === 'succeeded'));
  return (
    <div class="status-bar" aria-hidden="true">
      {order.map((status) => (
        <span
          key={status}
          class={status === 'queued' ? 'idle' : MARKS[status][1]}
          style={{ flexGrow: (100 * counts[status]!) / countOf(counts) }}
        />
      ))}
    </div>
  );
}
