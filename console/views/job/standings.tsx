import { api } from '../../lib/api.ts';
import { msSince } from '../../lib/clock.ts';
import type { Board } from '../../lib/job-board.ts';
import { countOf, OPEN } from '../../lib/jobs.ts';
import { href } from '../../lib/router.ts';
import { duration, oneLine, sentence, size } from '../../lib/text.ts';
import { useDetails } from '../../lib/use-details.ts';
import type { Standing } from '../../lib/wire.ts';
import { Empty, Problem } from '../../parts/notices.tsx';
import { Badge } from '../../parts/status.tsx';
import { type Column, Pending, Table, useRowWindow } from '../../parts/table.tsx';
import { LIVE_MS } from './follow.ts';

const COLUMNS: Column[] = [
  { name: 'Minion', width: '2fr', narrow: '1fr' },
  { name: 'Status', width: '104px', narrow: '100px' },
  { name: 'Step and output', width: '6fr', narrow: '1fr' },
  { name: 'Time', width: '76px', isNumber: true },
];

export function timeTaken({ started_at: start, finished_at: end }: Standing): string {
  return start ? duration(end ? Date.parse(end) - Date.parse(start) : msSince(start)) : '';
}

export function Step({ progress: { step, done, total } }: { progress: NonNullable<Standing['progress']> }) {
  return (
    <>
      {total > 1 && (
        <span class="steps">
          <progress value={done} max={total} aria-label="States done" />
          {done}/{total}
        </span>
      )}
      {oneLine(step)}
    </>
  );
}

type Row = Standing & { readonly gist?: string | undefined };

/** Each result is read once. */
async function readRows(jid: string, ids: string, known: ReadonlyMap<string, Row>, signal: AbortSignal) {
  const { items } = await api('listJobMinions', { jid, ids, limit: 500 }, { signal });
  const isFresh = ({ minion, finished_at }: Standing) => finished_at !== (known.get(minion)?.finished_at ?? null);
  const fresh = items
    .filter(isFresh)
    .map(({ minion }) => minion)
    .join(',');
  const gists = fresh ? (await api('listGists', { jid, ids: fresh }, { signal })).items : [];
  return items.map((item): [string, Row] => {
    const { gist } =
      (isFresh(item) ? gists.find(({ minion }) => minion === item.minion) : known.get(item.minion)) ?? {};
    return [item.minion, { ...item, gist }];
  });
}

function Note({ standing }: { standing: Row }) {
  const { progress, absence, failure, cancel_requested_at, status, start_by, gist, result_bytes } = standing;
  if (!OPEN.includes(status))
    return (
      <>
        {failure && <span class="code">{oneLine(failure.code)}</span>}
        <span class={failure ? 'dim code after' : 'dim code'}>
          {gist === undefined ? size(result_bytes ?? 0) : oneLine(gist)}
        </span>
      </>
    );
  if (absence) return <span class="dim">{sentence(absence)}</span>;
  if (cancel_requested_at) return <span class="dim">Being stopped</span>;
  if (!progress) return <span class="dim">{status === 'queued' && start_by === null && 'Waiting for its turn'}</span>;
  return (
    <>
      <Step progress={progress} />
      <span class="dim code aside">
        {oneLine(
          progress.output
            ?.trimEnd()
            .split(/[\r\n]/)
            .at(-1) ?? '',
        )}
      </span>
    </>
  );
}

export function Standings({ jid, ids, board }: { jid: string; ids: readonly string[]; board: Board }) {
  const [rows, isOpen] = [useRowWindow(ids), countOf(board.counts, OPEN) > 0];
  const details = useDetails(
    rows.shown,
    (list, signal, known: ReadonlyMap<string, Row>) => readRows(jid, list, known, signal),
    { everyMs: isOpen ? LIVE_MS : Infinity, stamp: isOpen || board.cursor },
  );
  if (ids.length === 0) return <Empty title="No minion passes this filter" />;
  const cells = (id: string) => {
    const [status, standing] = [board.statuses.get(id)!, details.rows.get(id)];
    return [
      <a class="name" href={href(['jobs', jid, id])}>
        {oneLine(id)}
      </a>,
      <Badge of={status} />,
      standing ? <Note standing={standing} /> : <Pending />,
      <span class="dim">{standing && timeTaken(standing)}</span>,
    ];
  };
  return (
    <>
      <Problem of={details.error} />
      <Table label="Minions" columns={COLUMNS} rows={rows} keyOf={(id) => id} cells={cells} />
    </>
  );
}
