// The shell: the session, the master's reachability, the keyboard, and which view a URL has.
import type { ComponentChildren } from 'preact';
import { useEffect, useErrorBoundary } from 'preact/hooks';
import { api, outage, session } from './lib/api.ts';
import { address, href, navigate, pathParts } from './lib/router.ts';
import { useShared } from './lib/shared.ts';
import { sentence } from './lib/text.ts';
import { useLive } from './lib/use-live.ts';
import type { Session } from './lib/wire.ts';
import { Empty, Failure, Loading } from './parts/notices.tsx';
import { Page, Panel } from './parts/page.tsx';
import { Icon } from './parts/status.tsx';
import { sectionsFor, TopBar, useTheme } from './parts/top-bar.tsx';
import { Events } from './views/events.tsx';
import { Fleet } from './views/fleet.tsx';
import { JobView } from './views/job/job.tsx';
import { ResultView } from './views/job/result.tsx';
import { Jobs } from './views/jobs.tsx';
import { Keys } from './views/keys.tsx';
import { Login } from './views/login.tsx';
import { Masters } from './views/masters.tsx';
import { MinionView } from './views/minion.tsx';
import { Run } from './views/run/run.tsx';

const PULSE_MS = 2000;
const PULSE_PATIENCE_MS = 8000;

const LISTS = new Map(
  Object.entries({ fleet: Fleet, jobs: Jobs, run: Run, keys: Keys, events: Events, masters: Masters }),
);

function viewOf(parts: readonly string[] | undefined): ComponentChildren {
  const [section = 'fleet', id, minion, ...rest] = parts ?? [''];
  const List = LISTS.get(section);
  if (List && id === undefined) return <List />;
  if (section === 'fleet' && id && minion === undefined) return <MinionView id={id} />;
  if (section === 'jobs' && id && rest.length === 0)
    return minion ? <ResultView jid={id} minion={minion} /> : <JobView jid={id} />;
  return (
    <Page title="Not found">
      <Panel>
        <Empty title="There is no such page">
          <a href={href(['fleet'])}>Go to the fleet</a>
        </Empty>
      </Panel>
    </Page>
  );
}

function Guarded({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary() as [Error | undefined, () => void];
  return error ? <Failure error={error} retry={reset} /> : <>{children}</>;
}

function useShortcuts(user: Session): void {
  useEffect(() => {
    let previous = '';
    const press = (event: KeyboardEvent) => {
      const isTyping = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const section = previous === 'g' && sectionsFor(user).find(({ key }) => key === event.key);
      const search = event.key === '/' && document.querySelector<HTMLElement>('[data-search]');
      previous = event.key;
      if (section) navigate(href([section.path]));
      if (search) search.focus();
      if (section || search) event.preventDefault();
    };
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, [user]);
}

function Console({ user, theme }: { user: Session; theme: ReturnType<typeof useTheme> }) {
  useShared(address);
  useShortcuts(user);
  const parts = pathParts();
  // A link that was followed is gone, and the focus with it.
  useEffect(() => {
    if (document.activeElement === document.body) document.querySelector('main')?.focus({ preventScroll: true });
  }, [location.pathname]);
  return (
    <>
      <TopBar user={user} section={parts && (parts[0] ?? 'fleet')} theme={theme} />
      <main tabIndex={-1}>
        <Guarded key={location.pathname}>{viewOf(parts)}</Guarded>
      </main>
    </>
  );
}

export function App() {
  const [user, trouble, theme] = [useShared(session), useShared(outage), useTheme()];
  const isOut = typeof user === 'string';
  // Notices a master that has gone, also where the view itself asks nothing.
  const pulse = useLive(
    isOut,
    async (signal) => {
      if (isOut) return;
      const found = await api('getSession', {}, { signal, patienceMs: PULSE_PATIENCE_MS });
      if (typeof session.value !== 'string' && JSON.stringify(found) !== JSON.stringify(session.value))
        session.set(found);
    },
    { everyMs: PULSE_MS },
  );
  return (
    <>
      {isOut && <Login hasEnded={user === 'ended'} />}
      {user === undefined && (
        <main>{pulse.error ? <Failure error={pulse.error} retry={pulse.refresh} /> : <Loading />}</main>
      )}
      {typeof user === 'object' && <Console key={user.user} user={user} theme={theme} />}
      {trouble && (
        <div class="outage" role="alert">
          <Icon of="warning" />
          <span>
            <strong>Reconnecting.</strong> {sentence(trouble)} What you see may be out of date.
          </span>
        </div>
      )}
    </>
  );
}
