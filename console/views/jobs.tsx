import { api } from '../lib/api.ts';
import { argumentsOf, functionOf, overallStatus, STATUSES, targetText } from '../lib/jobs.ts';
import { href, oneOf, useQuery } from '../lib/router.ts';
import { oneLine } from '../lib/text.ts';
import { usePages } from '../lib/use-pages.ts';
import type { Job } from '../lib/wire.ts';
import { Empty, Loaded } from '../parts/notices.tsx';
import { Ago, Page, Panel } from '../parts/page.tsx';
import { Badge, Icon, MARKS, Tally } from '../parts/status.tsx';
import { type Column, List } from '../parts/table.tsx';

const PAGE = 50;
const TEXT_FILTERS = { function: ['Function', 'state.*'], user: ['User', 'Any'], minion: ['Minion', 'Any'] } as const;

const COLUMNS: Column[] = [
  { name: 'Job', width: '4fr', narrow: '3fr' },
  { name: 'Outcome', width: '3fr', narrow: '2fr' },
  { name: 'Submitted', width: '88px', narrow: '76px' },
  { name: 'Target', width: '2fr' },
  { name: 'User', width: '1fr' },
  { name: 'Id', width: '160px' },
];

/** With `minion`, a job shows that minion's status and leads to its result. */
export function JobTable({
  jobs,
  minion,
  isCompact,
}: {
  jobs: readonly Job[];
  minion?: string | undefined;
  isCompact?: boolean;
}) {
  const columns = isCompact ? COLUMNS.slice(0, 3) : COLUMNS;
  const cells = (job: Job) => [
    <a class="quiet-link" href={href(['jobs', job.jid, ...(minion ? [minion] : [])])}>
      <span class="badge name">
        <Icon of={job.minion_status ?? overallStatus(job.counts)} isAlone />
        {functionOf(job)}
      </span>
      <span class="dim after code">{argumentsOf(job)}</span>
    </a>,
    job.minion_status ? <Badge of={job.minion_status} /> : <Tally counts={job.counts} />,
    <span class="dim">
      <Ago time={job.created_at} />
    </span>,
    <span class="code">
      {job.subset !== null && <span class="dim">{job.subset} of </span>}
      {oneLine(targetText(job))}
    </span>,
    oneLine(job.user),
    <span class="dim code">{job.jid}</span>,
  ];
  return (
    <List
      label="Jobs"
      columns={columns}
      items={jobs}
      keyOf={({ jid }) => jid}
      cells={(job) => cells(job).slice(0, columns.length)}
    />
  );
}

/** A time in the URL is in UTC, so that a link means the same everywhere. The field has it in the reader's zone. */
function TimeFilter({ name, label }: { name: string; label: string }) {
  const [query, change] = useQuery();
  const time = new Date(query[name] ?? NaN);
  const local = Number.isNaN(+time)
    ? ''
    : new Date(+time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  return (
    <label>
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T00:00"
        value={local}
        onChange={({ currentTarget }) => change({ [name]: new Date(currentTarget.value).toJSON() ?? '' })}
      />
    </label>
  );
}

export function Jobs() {
  const [query, change] = useQuery();
  const { function: fun, user, minion, since, until } = query;
  const filters = { function: fun, user, minion, since, until, status: oneOf(STATUSES, query.status) };
  const jobs = usePages(filters, (cursor, signal) => api('listJobs', { ...filters, cursor, limit: PAGE }, { signal }));
  const isFiltered = Object.values(filters).some(Boolean);
  return (
    <Page title="Jobs" beside={isFiltered && <a href={href(['jobs'])}>Clear the filters</a>}>
      <div class="filters labelled">
        {Object.entries(TEXT_FILTERS).map(([name, [label, example]]) => (
          <label>
            {label}
            <input
              data-search
              placeholder={example}
              autocapitalize="off"
              spellcheck={false}
              value={query[name] ?? ''}
              onInput={({ currentTarget }) => change({ [name]: currentTarget.value })}
            />
          </label>
        ))}
        <label>
          Status
          <select
            value={filters.status ?? ''}
            onChange={({ currentTarget }) => change({ status: currentTarget.value })}
          >
            <option value="">Any</option>
            {STATUSES.map((status) => (
              <option value={status}>{MARKS[status][0]}</option>
            ))}
          </select>
        </label>
        <TimeFilter name="since" label="From" />
        <TimeFilter name="until" label="Until" />
      </div>
      <Panel>
        <Loaded live={jobs}>
          {({ items, next }) => {
            if (items.length === 0 && isFiltered)
              return (
                <Empty title="No job passes these filters">
                  Names match whole. In a function, * stands for any text.
                </Empty>
              );
            if (items.length === 0)
              return (
                <Empty title="No jobs yet">
                  <a href={href(['run'])}>Run the first</a>
                </Empty>
              );
            return (
              <>
                <JobTable jobs={items} minion={minion} />
                {next && (
                  <button class="more" onClick={jobs.more}>
                    Show older jobs
                  </button>
                )}
              </>
            );
          }}
        </Loaded>
      </Panel>
    </Page>
  );
}
