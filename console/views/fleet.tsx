import { api } from '../lib/api.ts';
import { isTargetKind } from '../lib/command-line.ts';
import { fleetSearch } from '../lib/fleet-search.ts';
import { href, hrefWith, oneOf, useQuery } from '../lib/router.ts';
import { counted, oneLine } from '../lib/text.ts';
import { useDetails } from '../lib/use-details.ts';
import { useLive } from '../lib/use-live.ts';
import type { Minion } from '../lib/wire.ts';
import { Empty, Loaded, Problem } from '../parts/notices.tsx';
import { Ago, Page, Panel, Tab } from '../parts/page.tsx';
import { Badge, MARKS } from '../parts/status.tsx';
import { type Column, Pending, Table, useRowWindow } from '../parts/table.tsx';
import { TargetField } from '../parts/target-field.tsx';

const OUTCOMES = {
  failed: 'Last run did not succeed',
  succeeded: 'Last run succeeded',
  open: 'Run under way',
  none: 'No run',
};

const COLUMNS: Column[] = [
  { name: 'Minion', width: '3fr', narrow: '1fr' },
  { name: 'Presence', width: '3fr', narrow: '100px' },
  { name: 'Last state run', width: '4fr', narrow: '104px' },
  { name: 'When', width: '96px' },
  { name: 'Address', width: '2fr' },
  { name: 'Through', width: '2fr' },
  { name: 'Version', width: '64px' },
];

export function LastRun({ minion: { id, last_run: run } }: { minion: Minion }) {
  if (!run) return <span class="dim">None</span>;
  return (
    <a class="quiet-link" href={href(['jobs', run.jid, id])}>
      <Badge of={run.status} label={run.is_dry_run ? `Dry run ${MARKS[run.status][0].toLowerCase()}` : undefined} />
      <span class="dim aside">{oneLine(run.failure?.code ?? '')}</span>
    </a>
  );
}

function cellsOf(id: string, minion: Minion | undefined) {
  const link = (
    <a class="name" href={href(['fleet', id])}>
      {oneLine(id)}
    </a>
  );
  if (!minion) return [link, <Pending />, <Pending />];
  return [
    link,
    <span title={oneLine(minion.reason ?? '')}>
      <Badge of={minion.connected ? 'connected' : 'away'} />
      {!minion.connected && (
        <span class="dim aside">
          last seen <Ago time={minion.last_seen} />
        </span>
      )}
    </span>,
    <LastRun minion={minion} />,
    <span class="dim">{minion.last_run && <Ago time={minion.last_run.created_at} />}</span>,
    ...[minion.address, minion.syndic ?? minion.master, minion.version].map((text) => (
      <span class="dim">{oneLine(text ?? '')}</span>
    )),
  ];
}

function Minions({ ids }: { ids: readonly string[] }) {
  const rows = useRowWindow(ids);
  const details = useDetails(
    rows.shown,
    async (list, signal) =>
      (await api('listMinions', { ids: list, limit: 500 }, { signal })).items.map((minion) => [minion.id, minion]),
    { everyMs: 2000 },
  );
  return (
    <>
      <Problem of={details.error} />
      <Table
        label="Minions"
        columns={COLUMNS}
        rows={rows}
        keyOf={(id) => id}
        cells={(id) => cellsOf(id, details.rows.get(id))}
      />
    </>
  );
}

function NoMinions({ target, isFiltered }: { target: string; isFiltered: boolean }) {
  if (isFiltered) return <Empty title="No minion passes these filters" />;
  if (!target)
    return (
      <Empty title="No minions yet">
        A minion appears here once its key is accepted, if your permissions cover it.
      </Empty>
    );
  return (
    <Empty title="No minion matches">
      A target matches the whole id.{' '}
      {/^[\w.-]+$/.test(target) && <a href={hrefWith({ target: `*${target}*`, kind: '' })}>Try *{target}*</a>}
    </Empty>
  );
}

export function Fleet() {
  const [query, change] = useQuery();
  const [text, kind] = [query.target ?? '', isTargetKind(query.kind) ? query.kind : 'compound'];
  const presence = oneOf(['connected', 'away'], query.presence);
  const wanted = fleetSearch(query);
  const outcome = wanted.last_run;
  const fleet = useLive(wanted, (signal) => api('searchFleet', wanted, { signal }), { everyMs: 3000, delayMs: 200 });
  const { data } = fleet;
  return (
    <Page
      title="Fleet"
      beside={
        data && (
          <span class="dim" role="status">
            {counted(data.ids.length, 'minion')}
          </span>
        )
      }
      actions={
        presence || outcome ? (
          <a class="button" href={href(['run'], { listed: location.search.slice(1) })}>
            Run on these…
          </a>
        ) : (
          <a class="button" href={href(['run'], { target: text || '*', kind: text && query.kind })}>
            Run on {text ? 'this target' : 'all'}…
          </a>
        )
      }
    >
      <div class="filters">
        <TargetField target={text} kind={kind} change={change} />
        <nav class="tabs" aria-label="Presence">
          <Tab to={hrefWith({ presence: '' })} isChosen={!presence} count={data?.matched}>
            All
          </Tab>
          <Tab
            to={hrefWith({ presence: 'connected' })}
            isChosen={presence === 'connected'}
            count={data && data.matched - data.away}
          >
            Connected
          </Tab>
          <Tab to={hrefWith({ presence: 'away' })} isChosen={presence === 'away'} count={data?.away}>
            Away
          </Tab>
        </nav>
        <select
          aria-label="Last state run"
          value={outcome ?? ''}
          onChange={({ currentTarget }) => change({ last_run: currentTarget.value })}
        >
          <option value="">Any last run</option>
          {Object.entries(OUTCOMES).map(([value, label]) => (
            <option value={value}>{label}</option>
          ))}
        </select>
      </div>
      <Panel>
        <Loaded live={fleet}>
          {({ ids, matched }) =>
            ids.length > 0 ? (
              <Minions ids={ids} />
            ) : (
              <NoMinions target={wanted.target} isFiltered={matched > 0 || outcome !== undefined} />
            )
          }
        </Loaded>
      </Panel>
    </Page>
  );
}
