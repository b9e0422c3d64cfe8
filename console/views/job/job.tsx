import { useMemo } from 'preact/hooks';
import { api } from '../../lib/api.ts';
import type { Board } from '../../lib/job-board.ts';
import { causeKey } from '../../lib/job-digest.ts';
import { argumentsOf, countOf, functionOf, OPEN, overallStatus, STATUSES, targetText } from '../../lib/jobs.ts';
import { href, hrefWith, oneOf, useQuery } from '../../lib/router.ts';
import { counted, number, oneLine } from '../../lib/text.ts';
import { useLive } from '../../lib/use-live.ts';
import type { Job } from '../../lib/wire.ts';
import { Loaded, Problem } from '../../parts/notices.tsx';
import { Ago, Facts, Page, Panel, Tab } from '../../parts/page.tsx';
import { Badge, Icon, MARKS, presentStatuses, StatusBar } from '../../parts/status.tsx';
import { Value } from '../../parts/value.tsx';
import { Actions } from './actions.tsx';
import { Causes } from './causes.tsx';
import { Changes } from './changes.tsx';
import { useBoard, useDigest } from './follow.ts';
import { Grid } from './grid.tsx';
import { Standings } from './standings.tsx';
import { Timeline } from './timeline.tsx';

const TITLE_ARGUMENTS = 80;
const TABS = { minions: 'Minions', changes: 'Changes', timeline: 'Timeline' };

/** A retry runs all of them, so what the title has no room for must be readable too. */
function AllArguments({ of: job }: { of: Job }) {
  if (!argumentsOf(job, TITLE_ARGUMENTS).endsWith('…')) return null;
  return (
    <details class="panel padded">
      <summary>All arguments</summary>
      {job.args.length > 0 && <Value of={job.args} />}
      {Object.keys(job.kwargs).length > 0 && <Value of={job.kwargs} />}
    </details>
  );
}

function Progress({ jid, board }: { jid: string; board: Board }) {
  const [{ status }] = useQuery();
  const { counts, ids } = board;
  return (
    <section class="panel padded stack" aria-label="Progress">
      <div class="line wrap">
        <nav class="chips grow" aria-label="Statuses">
          {presentStatuses(counts).map((each) => (
            <a
              key={each}
              href={hrefWith({ status: each === status ? '' : each, cause: '', tab: '' })}
              aria-current={each === status}
            >
              <Icon of={each} />
              <strong>{number(counts[each]!)}</strong> {MARKS[each][0].toLowerCase()}
            </a>
          ))}
        </nav>
        <span class="dim" role="status">
          {number(ids.length - countOf(counts, OPEN))} of {number(ids.length)} finished
        </span>
      </div>
      <StatusBar counts={counts} />
      <Grid jid={jid} board={board} />
    </section>
  );
}

function Outcome({
  jid,
  board,
  runsStates,
  isDryRun,
}: {
  jid: string;
  board: Board;
  runsStates: boolean;
  isDryRun: boolean;
}) {
  const [query] = useQuery();
  const [tab, status] = [
    (runsStates && oneOf(['changes', 'timeline'], query.tab)) || 'minions',
    oneOf(STATUSES, query.status),
  ];
  const finished = board.ids.length - countOf(board.counts, OPEN);
  const failures = useDigest(jid, board, { onlyFailed: true, isWanted: finished > (board.counts.succeeded ?? 0) });
  const all = useDigest(jid, board, { isWanted: tab !== 'minions' });
  const causes = useMemo(() => {
    // One that was lost may be running again, or may have succeeded after all.
    const isFailed = (id: string) => ![...OPEN, 'succeeded'].includes(board.statuses.get(id) ?? 'queued');
    return (failures.data?.causes ?? [])
      .map((cause) => ({ ...cause, minions: cause.minions.filter(isFailed).sort() }))
      .filter(({ minions }) => minions.length > 0)
      .sort((left, right) => right.minions.length - left.minions.length);
  }, [failures.data, board]);
  const ids = useMemo(() => {
    if (query.cause) return causes.find((cause) => causeKey(cause) === query.cause)?.minions ?? [];
    const wanted = status ? [status] : STATUSES;
    return wanted.flatMap((each) =>
      board.counts[each] ? board.ids.filter((id) => board.statuses.get(id) === each) : [],
    );
  }, [board, causes, status, query.cause]);
  const filter = query.cause ? oneLine(query.cause, 80) : status && MARKS[status][0];
  const isRead = all.isCurrent && !all.data?.hasMore;
  const tabs = (
    <>
      <nav class="tabs" aria-label="Views of the job">
        {Object.entries(TABS)
          .slice(0, runsStates ? 3 : 1)
          .map(([name, label]) => (
            <Tab to={hrefWith({ tab: name === 'minions' ? '' : name })} isChosen={name === tab}>
              {label}
            </Tab>
          ))}
      </nav>
      {tab === 'minions' && filter && (
        <span class="dim">
          {filter} · <a href={hrefWith({ status: '', cause: '' })}>Show all</a>
        </span>
      )}
      {tab !== 'minions' && all.data && (
        <span class="dim" role="status">
          {isRead
            ? `From ${counted(finished, 'answer')}`
            : `Reading: ${number(all.data.answers)} of ${number(finished)}`}
        </span>
      )}
    </>
  );
  return (
    <div class={causes.length > 0 ? 'with-causes' : undefined}>
      <Problem of={failures.error} />
      {causes.length > 0 && <Causes jid={jid} causes={causes} />}
      <Panel beside={tabs}>
        {tab === 'minions' ? (
          <Standings jid={jid} ids={ids} board={board} />
        ) : (
          <Loaded live={all.isCurrent ? all : { ...all, data: undefined }}>
            {({ states }) =>
              tab === 'changes' ? (
                <Changes jid={jid} states={states} isDryRun={isDryRun} />
              ) : (
                <Timeline jid={jid} states={states} />
              )
            }
          </Loaded>
        )}
      </Panel>
    </div>
  );
}

export function JobView({ jid }: { jid: string }) {
  const about = useLive(
    jid,
    (signal) => Promise.all([api('getJob', { jid }, { signal }), api('getJobCommand', { jid }, { signal })]),
    { everyMs: Infinity },
  );
  const live = useBoard(jid);
  const [[job, command], counts] = [about.data ?? [], live.data?.counts];
  const status = counts && overallStatus(counts);
  return (
    <Page
      title={job ? `${functionOf(job)} ${argumentsOf(job, TITLE_ARGUMENTS)}`.trim() : 'Job'}
      trail={[['Jobs', href(['jobs'])]]}
      beside={
        <>
          {status && <Badge of={status} />}
          {command?.is_dry_run && <span class="tag">Dry run</span>}
        </>
      }
      actions={
        job && command && live.data && <Actions job={job} command={command} board={live.data} refresh={live.refresh} />
      }
    >
      <Loaded live={about}>
        {([
          { user, origin, created_at, parent, batch_size, target_type, subset, delimiter, ...rest },
          { is_dry_run },
        ]) => (
          <>
            <Facts
              of={{
                [target_type === 'glob' ? 'Target' : `Target (${oneLine(target_type)})`]: (
                  <span class="code">{oneLine(targetText(job!), 80)}</span>
                ),
                Delimiter: delimiter && <span class="code">{oneLine(delimiter, 20)}</span>,
                Subset: subset && `${number(subset)} of those that matched`,
                User: <span title={oneLine(origin ?? '')}>{oneLine(user)}</span>,
                Submitted: <Ago time={created_at} />,
                Batch: batch_size && `${number(batch_size)} at a time`,
                Id: <span class="code">{jid}</span>,
                'Step of': parent && <a href={href(['jobs', parent])}>{parent}</a>,
              }}
            />
            <AllArguments of={job!} />
            <Loaded live={live}>
              {(board) => (
                <>
                  <Progress jid={jid} board={board} />
                  <Outcome
                    jid={jid}
                    board={board}
                    runsStates={/^(runner\.)?state\./.test(String(rest.function))}
                    isDryRun={is_dry_run}
                  />
                </>
              )}
            </Loaded>
          </>
        )}
      </Loaded>
    </Page>
  );
}
