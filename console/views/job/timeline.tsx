import { stateKey, type StateSum } from '../../lib/job-digest.ts';
import { href, hrefWith, useQuery } from '../../lib/router.ts';
import { duration, oneLine } from '../../lib/text.ts';
import { Empty } from '../../parts/notices.tsx';
import { Icon } from '../../parts/status.tsx';
import { type Column, List } from '../../parts/table.tsx';

const COLUMNS: Column[] = [
  { name: 'State', width: '3fr', narrow: '1fr' },
  { name: 'When it ran', width: '4fr', narrow: '1fr' },
  { name: 'Mean', width: '76px', narrow: '64px', isNumber: true },
  { name: 'Slowest', width: '3fr' },
];

/** A stretch of a run that took `totalMs`. */
export function Span({ startMs, durationMs, totalMs }: { startMs: number; durationMs: number; totalMs: number }) {
  const share = (ms: number) => `${(100 * ms) / (totalMs || 1)}%`;
  return (
    <span class="track" role="img" aria-label={`From ${duration(startMs)}`}>
      <span style={{ left: share(startMs), width: share(durationMs) }} />
    </span>
  );
}

export function Timeline({ jid, states }: { jid: string; states: readonly StateSum[] }) {
  const isByTime = useQuery()[0].order === 'time';
  if (states.length === 0)
    return <Empty title="No states have been reported">A minion's times appear when its run ends.</Empty>;
  const rows = states
    .map((state) => ({ state, startMs: state.start_ms / state.runs, durationMs: state.duration_ms / state.runs }))
    .sort((left, right) => (isByTime ? right.durationMs - left.durationMs : left.startMs - right.startMs));
  const totalMs = rows.reduce((end, { startMs, durationMs }) => Math.max(end, startMs + durationMs), 0);
  return (
    <>
      <p class="line padded dim">
        <span class="grow">A run takes about {duration(totalMs)}.</span>
        <a href={hrefWith({ order: isByTime ? '' : 'time' })}>
          {isByTime ? 'In the order of the run' : 'Slowest first'}
        </a>
      </p>
      <List
        label="Timeline"
        columns={COLUMNS}
        items={rows}
        keyOf={({ state }) => stateKey(state)}
        cells={({ state, startMs, durationMs }) => [
          <>
            <span class="badge name">
              <Icon of={state.failed > 0 ? 'failed' : state.changed > 0 ? 'changed' : 'unchanged'} isAlone />
              {oneLine(state.id)}
            </span>
            <span class="dim code aside">{oneLine(state.function)}</span>
          </>,
          <Span {...{ startMs, durationMs, totalMs }} />,
          duration(durationMs),
          <span class="dim">
            {duration(state.slowest.duration_ms)} on{' '}
            <a href={href(['jobs', jid, state.slowest.minion])}>{oneLine(state.slowest.minion)}</a>
          </span>,
        ]}
      />
    </>
  );
}
