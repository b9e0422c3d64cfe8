import { useEffect, useMemo, useState } from 'preact/hooks';
import { EventStream, type LoggedEvent } from '../lib/event-stream.ts';
import { href, useQuery } from '../lib/router.ts';
import { counted, oneLine } from '../lib/text.ts';
import { Empty, Loading, Problem } from '../parts/notices.tsx';
import { Page, Panel } from '../parts/page.tsx';
import { Badge } from '../parts/status.tsx';
import { type Column, List } from '../parts/table.tsx';
import { Value } from '../parts/value.tsx';

const KEPT = 5000;
const DRAW_MS = 200;

const COLUMNS: Column[] = [
  { name: 'Time', width: '64px', narrow: '64px' },
  { name: 'Tag', width: '1fr', narrow: '1fr' },
  { name: 'Data', width: '1fr' },
];

interface Log {
  /** Newest first. */
  readonly events: readonly LoggedEvent[];
  readonly isConnected?: boolean;
  readonly hasGap?: boolean;
}

/** A pause closes the stream. The master's log keeps what happens meanwhile. */
function useEvents(tag: string, isPaused: boolean): Log {
  const [log, setLog] = useState<Log>({ events: [] });
  const { stream, draw } = useMemo(() => {
    let [own, fresh, isDue]: [Log, LoggedEvent[], boolean] = [{ events: [] }, [], true];
    const note = (changes: Partial<Log>) => void ([own, isDue] = [{ ...own, ...changes }, true]);
    return {
      stream: new EventStream(tag, {
        event: (event) => fresh.push(event) > KEPT * 2 && fresh.splice(0, KEPT),
        gap: () => note({ hasGap: true }),
        connected: (isConnected) => note({ isConnected }),
      }),
      draw() {
        if (fresh.length > 0) note({ events: [...fresh.reverse(), ...own.events].slice(0, KEPT) });
        if (isDue) setLog(own);
        [fresh, isDue] = [[], false];
      },
    };
  }, [tag]);
  useEffect(() => {
    if (isPaused) return draw();
    const [opening, drawing] = [setTimeout(() => stream.open(), DRAW_MS), setInterval(draw, DRAW_MS)];
    return () => {
      clearTimeout(opening);
      clearInterval(drawing);
      stream.close();
    };
  }, [stream, isPaused]);
  return log;
}

/** A narrow window has room for only the end of a job's id. */
function Tag({ of }: { of: string }) {
  const [, before, date, rest] = /^(\w+\/\w+\/)(\d{14})(\d{6}\/.*)$/.exec(oneLine(of)) ?? [];
  if (!date) return <>{oneLine(of)}</>;
  return (
    <>
      {before}
      <span class="wide-only">{date}</span>
      <span class="narrow-only">…</span>
      {rest}
    </>
  );
}

function Detail({ event, close }: { event: LoggedEvent; close: () => void }) {
  return (
    <Panel
      title={`Event ${event.id}`}
      beside={
        <button class="small" onClick={close}>
          Close
        </button>
      }
    >
      <div class="padded stack">
        <p class="code name">{oneLine(event.tag, 1000)}</p>
        <p class="dim">
          {event.at.toLocaleString()} {event.jid && <a href={href(['jobs', event.jid])}>Open its job</a>}
        </p>
        <Problem of={event.isCut ? 'this event is large, and only its start is shown' : null} />
        <Value of={event.data} />
      </div>
    </Panel>
  );
}

function NoEvents({ isConnected, isFiltered }: { isConnected: boolean | undefined; isFiltered: boolean }) {
  if (isConnected === undefined) return <Loading />;
  if (!isConnected) return <Empty title="The stream cannot be opened">It is tried again every second.</Empty>;
  return (
    <Empty title={isFiltered ? 'No recent event has such a tag' : 'No recent events'}>
      Those that you may read appear here as they happen.
    </Empty>
  );
}

export function Events() {
  const [{ tag = '' }, change] = useQuery();
  const [[isPaused, setPaused], [chosen, choose]] = [useState(false), useState<LoggedEvent>()];
  const { events, isConnected, hasGap } = useEvents(tag && !/[*?[]/.test(tag) ? `*${tag}*` : tag, isPaused);
  const state = isPaused ? (
    <Badge of="paused" />
  ) : isConnected ? (
    <Badge of="connected" label="Live" />
  ) : (
    <Badge of="away" label="Connecting" />
  );
  const cells = (event: LoggedEvent) => [
    <span class="dim code">{event.at.toTimeString().slice(0, 8)}</span>,
    <button class="link code" aria-label={oneLine(event.tag)} onClick={() => choose(event)}>
      <Tag of={event.tag} />
    </button>,
    <span class="dim code">{oneLine(event.summary)}</span>,
  ];
  const filter = (text: string) => {
    setPaused(false);
    change({ tag: text });
  };
  return (
    <Page title="Events" beside={<span role="status">{state}</span>}>
      <div class="filters">
        <input
          class="code grow"
          aria-label="Tag"
          data-search
          placeholder="Part of a tag, or a glob such as salt/job/*/ret/web*"
          autocapitalize="off"
          spellcheck={false}
          value={tag}
          onInput={({ currentTarget }) => filter(currentTarget.value)}
        />
        <button onClick={() => setPaused(!isPaused)}>{isPaused ? 'Resume' : 'Pause'}</button>
        <span class="dim">
          {events.length === KEPT && 'The newest '}
          {counted(events.length, 'event')}
        </span>
      </div>
      <Problem of={hasGap ? 'some events were pruned from the log before they could be read' : null} />
      <div class={chosen ? 'with-detail' : undefined}>
        <Panel>
          {events.length > 0 ? (
            <List
              label="Events"
              columns={chosen ? COLUMNS.slice(0, 2) : COLUMNS}
              items={events}
              keyOf={({ id }) => id}
              cells={(event) => cells(event).slice(0, chosen ? 2 : 3)}
              isChosen={(event) => event === chosen}
            />
          ) : (
            <NoEvents isConnected={isPaused || isConnected} isFiltered={tag !== ''} />
          )}
        </Panel>
        {chosen && <Detail key={chosen.id} event={chosen} close={() => choose(undefined)} />}
      </div>
    </Page>
  );
}
