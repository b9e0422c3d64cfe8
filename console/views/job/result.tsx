// One minion's part in a job.
import { useState } from 'preact/hooks';
import { api, ApiError, urlOf } from '../../lib/api.ts';
import { msSince } from '../../lib/clock.ts';
import { functionOf, OPEN } from '../../lib/jobs.ts';
import { href } from '../../lib/router.ts';
import { counted, duration, oneLine, sentence, size } from '../../lib/text.ts';
import { useLive } from '../../lib/use-live.ts';
import type { Reply, Standing } from '../../lib/wire.ts';
import { Empty, Loaded, Problem } from '../../parts/notices.tsx';
import { Ago, Facts, Page, Panel } from '../../parts/page.tsx';
import { Badge, Icon, type Mark } from '../../parts/status.tsx';
import { Output, Some, Value } from '../../parts/value.tsx';
import { Hint } from './causes.tsx';
import { LIVE_MS } from './follow.ts';
import { Step, timeTaken } from './standings.tsx';
import { Span } from './timeline.tsx';

type State = NonNullable<Reply<'getReport'>['states']>[number];

/** Where more than this many did something, only the failures start unfolded. */
const MAX_UNFOLDED = 30;

const markOf = ({ result, changes }: State): Mark =>
  result === false ? 'failed' : result === null ? 'predicted' : changes === null ? 'unchanged' : 'changed';

function StateRow({ state, totalMs, startsOpen }: { state: State; totalMs: number; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const { id, name, sls, comment, changes, failure, warnings, start_ms: startMs, duration_ms: durationMs } = state;
  return (
    <details class="state" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span>
          <span class="badge name">
            <Icon of={markOf(state)} isAlone />
            {oneLine(id)}
          </span>
          <span class="dim code aside">{oneLine(state.function)}</span>
        </span>
        <Span {...{ startMs, durationMs, totalMs }} />
        <span class="dim numeric">{duration(durationMs)}</span>
      </summary>
      {isOpen && (
        <div class="stack">
          <p class="dim">
            {sls && <span>From the SLS {oneLine(sls)}</span>}
            {name !== id && !comment.includes(name) && <span class="code after">{oneLine(name)}</span>}
          </p>
          {failure && <strong>{oneLine(failure.code)}</strong>}
          {comment && <Output text={comment} />}
          {failure && <Hint {...failure} />}
          <Problem of={warnings.join('\n')} />
          {changes !== null && (
            <div class="well">
              <Value of={changes} />
            </div>
          )}
        </div>
      )}
    </details>
  );
}

function States({ states }: { states: readonly State[] }) {
  const totalMs = states.reduce((end, state) => Math.max(end, state.start_ms + state.duration_ms), 0);
  const active = states.filter((state) => markOf(state) !== 'unchanged');
  const [hidesRest, setHidesRest] = useState(active.length > 0 && states.length > MAX_UNFOLDED);
  const startsOpen = (state: State) =>
    active.length <= MAX_UNFOLDED
      ? markOf(state) !== 'unchanged'
      : state.result === false && state.failure?.code !== 'requisite.failed';
  return (
    <>
      <div class="line wrap padded">
        <span class="tally grow">
          {(['failed', 'changed', 'predicted', 'unchanged'] as const).map((mark) => {
            const count = states.filter((state) => markOf(state) === mark).length;
            return count > 0 && <Badge of={mark} label={`${count} ${mark === 'predicted' ? 'would change' : mark}`} />;
          })}
        </span>
        <label class="check">
          <input type="checkbox" checked={hidesRest} onChange={() => setHidesRest(!hidesRest)} />
          Hide unchanged
        </label>
      </div>
      <Some items={hidesRest ? active : states} first={300}>
        {(state) => <StateRow key={state} state={state} totalMs={totalMs} startsOpen={startsOpen(state)} />}
      </Some>
    </>
  );
}

function Report({
  jid,
  standing: { minion, finished_at, result_bytes, failure },
}: {
  jid: string;
  standing: Standing;
}) {
  const report = useLive(finished_at, (signal) => api('getReport', { jid, minion }, { signal }), { everyMs: Infinity });
  const download = (
    <a class="button small" href={urlOf('downloadResult', { jid, minion })} download>
      Download ({size(result_bytes ?? 0)})
    </a>
  );
  return (
    <Panel title={report.data?.states ? counted(report.data.states.length, 'state') : 'Result'} beside={download}>
      <Loaded live={report}>
        {({ states, value, is_cut }) => (
          <>
            <Problem of={is_cut ? 'this result is large and is shown in part. The download has all of it' : null} />
            {states ? (
              <States states={states} />
            ) : (
              <div class="padded stack">
                {failure && <Hint {...failure} />}
                <Value of={value} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function UnderWay({ standing: { status, progress, absence, start_by } }: { standing: Standing }) {
  if (status !== 'running')
    return (
      <Panel>
        <Empty title={status === 'sent' ? 'Handed over, and not yet acknowledged' : 'Not started yet'}>
          {absence && sentence(absence)}{' '}
          {start_by
            ? `It must start by ${new Date(start_by).toLocaleString()}.`
            : 'It is waiting for its turn in the batch.'}
        </Empty>
      </Panel>
    );
  return (
    <Panel
      title="Current step"
      beside={progress?.since && <span class="dim">for {duration(msSince(progress.since))}</span>}
    >
      <Problem of={absence} />
      <div class="padded stack">
        <p>{progress ? <Step progress={progress} /> : <span class="dim">It has reported no step yet.</span>}</p>
        {progress?.output && (
          <div class="well">
            <Output text={progress.output} />
          </div>
        )}
      </div>
    </Panel>
  );
}

export function ResultView({ jid, minion }: { jid: string; minion: string }) {
  const job = useLive(jid, (signal) => api('getJob', { jid }, { signal }), { everyMs: Infinity }).data;
  const live = useLive(
    minion,
    async (signal) => {
      const found = (await api('listJobMinions', { jid, ids: minion }, { signal })).items.find(
        (each) => each.minion === minion,
      );
      if (found) return found;
      throw new ApiError(404, `the job ${jid} does not target ${minion}`);
    },
    { everyMs: ({ status }) => (OPEN.includes(status) ? LIVE_MS : status === 'lost' ? 10 * LIVE_MS : Infinity) },
  );
  return (
    <Page
      title={oneLine(minion)}
      trail={[
        ['Jobs', href(['jobs'])],
        [`${job ? functionOf(job) : ''} ${oneLine(jid)}`, href(['jobs', jid])],
      ]}
      beside={live.data && <Badge of={live.data.status} />}
      actions={
        minion !== '_master' && (
          <a class="button" href={href(['fleet', minion])}>
            About this minion
          </a>
        )
      }
    >
      <Loaded live={live}>
        {(standing) => (
          <>
            <Facts
              of={{
                Started: standing.started_at && <Ago time={standing.started_at} />,
                [standing.finished_at ? 'Took' : 'Running for']: timeTaken(standing),
                'Return code': standing.did_return && String(standing.retcode),
                Failure: standing.failure && <span class="code">{oneLine(standing.failure.code)}</span>,
              }}
            />
            {OPEN.includes(standing.status) ? (
              <UnderWay standing={standing} />
            ) : (
              <Report jid={jid} standing={standing} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
