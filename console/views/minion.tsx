import { useState } from 'preact/hooks';
import { api } from '../lib/api.ts';
import { href } from '../lib/router.ts';
import { oneLine, sentence } from '../lib/text.ts';
import { useLive } from '../lib/use-live.ts';
import type { Json, Reply } from '../lib/wire.ts';
import { Empty, Loaded } from '../parts/notices.tsx';
import { Ago, Facts, Page, Panel } from '../parts/page.tsx';
import { Badge } from '../parts/status.tsx';
import { Some, Value } from '../parts/value.tsx';
import { LastRun } from './fleet.tsx';
import { JobTable } from './jobs.tsx';

const RECENT_JOBS = 10;
const ENDINGS: Readonly<Record<string, string>> = { left: 'Disconnected', refused: 'Refused', cloned: 'Cloned' };

function Grains({ grains }: { grains: Record<string, Json> | null }) {
  const [filter, setFilter] = useState('');
  const shown = Object.entries(grains ?? {})
    .filter((grain) => !filter || JSON.stringify(grain).toLowerCase().includes(filter.toLowerCase()))
    .sort(([left], [right]) => left.localeCompare(right));
  const search = (
    <input
      type="search"
      aria-label="Filter grains"
      placeholder="Filter"
      data-search
      value={filter}
      onInput={({ currentTarget }) => setFilter(currentTarget.value)}
    />
  );
  return (
    <Panel title="Grains" beside={grains && search}>
      {!grains && (
        <Empty title="No grains to show">
          The master has none yet, or your permissions lack grains.items on this minion.
        </Empty>
      )}
      {grains && shown.length === 0 && <Empty title="No grain has that text" />}
      {shown.length > 0 && (
        <div class="padded">
          <Value of={Object.fromEntries(shown)} />
        </div>
      )}
    </Panel>
  );
}

function History({ minion }: { minion: Reply<'getMinion'> }) {
  // The log has no entry for a minion behind a syndic, or for one whose master died.
  const isLogged = minion.connected || !minion.reason || minion.history.some(({ reason }) => reason === minion.reason);
  const present = isLogged
    ? []
    : [{ at: minion.last_seen, what: 'left', address: minion.address ?? '', reason: minion.reason ?? '' }];
  const entries = [...present, ...minion.history];
  return (
    <Panel title="Connection history">
      {entries.length === 0 && !minion.syndic && (
        <Empty title="No drops">The event log has no connection of this minion that ended.</Empty>
      )}
      {entries.length === 0 && minion.syndic && (
        <Empty title="It is behind a syndic">Its own master has the history of its connections.</Empty>
      )}
      <ul class="entries">
        <Some items={entries} first={10}>
          {({ at, what, address, reason }) => (
            <li>
              <div class="line">
                <Badge of={what === 'left' ? 'away' : 'warning'} label={ENDINGS[what]} />
                <span class="dim grow">{oneLine(address)}</span>
                <span class="dim">
                  <Ago time={at} />
                </span>
              </div>
              <p>{sentence(reason)}</p>
            </li>
          )}
        </Some>
      </ul>
    </Panel>
  );
}

function RecentJobs({ id }: { id: string }) {
  const jobs = useLive(id, (signal) => api('listJobs', { minion: id, limit: RECENT_JOBS }, { signal }), {
    everyMs: 3000,
  });
  return (
    <Panel title="Recent jobs" beside={<a href={href(['jobs'], { minion: id })}>All its jobs</a>}>
      <Loaded live={jobs}>
        {({ items }) =>
          items.length > 0 ? (
            <JobTable jobs={items} minion={id} isCompact />
          ) : (
            <Empty title="No jobs that you may read" />
          )
        }
      </Loaded>
    </Panel>
  );
}

export function MinionView({ id }: { id: string }) {
  const live = useLive(id, (signal) => api('getMinion', { id }, { signal }), { everyMs: 3000 });
  // A list is split at spaces, and a glob has characters of its own.
  const target = /\s/.test(id) ? { target: id.replace(/[*?[]/g, '[$&]'), kind: 'glob' } : { target: id, kind: 'list' };
  return (
    <Page
      title={oneLine(id)}
      trail={[['Fleet', href(['fleet'])]]}
      beside={live.data && <Badge of={live.data.connected ? 'connected' : 'away'} />}
      actions={
        live.data && (
          <a class="button" href={href(['run'], target)}>
            Run on it…
          </a>
        )
      }
    >
      <Loaded live={live}>
        {(minion) => (
          <>
            <Facts
              of={{
                [minion.connected ? 'Connected' : 'Last seen']: <Ago time={minion.last_seen} />,
                Address: oneLine(minion.address ?? ''),
                Master: !minion.syndic && oneLine(minion.master ?? ''),
                Syndic: oneLine(minion.syndic ?? ''),
                Version: oneLine(minion.version ?? ''),
                'Last state run': <LastRun minion={minion} />,
              }}
            />
            <div class="columns">
              <div>
                <RecentJobs id={id} />
                <History minion={minion} />
              </div>
              <Grains grains={minion.grains} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
