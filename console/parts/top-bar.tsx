import { useLayoutEffect, useState } from 'preact/hooks';
import { api, session } from '../lib/api.ts';
import { BASE } from '../lib/place.ts';
import { href, oneOf } from '../lib/router.ts';
import { number, oneLine } from '../lib/text.ts';
import { useAction } from '../lib/use-action.ts';
import { useLive } from '../lib/use-live.ts';
import type { Session } from '../lib/wire.ts';

const THEMES = ['system', 'light', 'dark'] as const;
const THEME_KEY = 'brine-theme';

/** Each with the key that leads to it after `g`. */
export function sectionsFor({ may }: Session) {
  return [
    { name: 'Fleet', path: 'fleet', key: 'f' },
    { name: 'Jobs', path: 'jobs', key: 'j' },
    { name: 'Run', path: 'run', key: 'r' },
    ...(may.list_keys ? [{ name: 'Keys', path: 'keys', key: 'k' }] : []),
    { name: 'Events', path: 'events', key: 'e' },
    ...(may.see_cluster ? [{ name: 'Masters', path: 'masters', key: 'm' }] : []),
  ];
}

export function useTheme() {
  const [theme, setTheme] = useState(oneOf(THEMES, localStorage.getItem(THEME_KEY) ?? '') ?? 'system');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  return { theme, next: () => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]!) };
}

export const Brand = () => (
  <span class="brand">
    <img src={`${BASE}/assets/icon.svg`} alt="" width="22" height="22" />
    Brine
  </span>
);

function PendingKeys() {
  const pending = useLive('keys', (signal) => api('countKeys', {}, { signal }), { everyMs: 3000 }).data?.pending;
  return pending ? (
    <span class="count attention" title="Keys that are waiting">
      {number(pending)}
    </span>
  ) : null;
}

export function TopBar({
  user,
  section,
  theme,
}: {
  user: Session;
  section: string | undefined;
  theme: ReturnType<typeof useTheme>;
}) {
  const leaving = useAction();
  const logOut = async () => {
    await api('logOut');
    session.set('none');
  };
  return (
    <header class="top-bar">
      <button class="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the content
      </button>
      <a href={href(['fleet'])}>
        <Brand />
      </a>
      <nav aria-label="Sections">
        {sectionsFor(user).map(({ name, path, key }) => (
          <a key={path} href={href([path])} aria-current={path === section && 'page'} title={`g, then ${key}`}>
            {name}
            {path === 'keys' && <PendingKeys />}
          </a>
        ))}
      </nav>
      <div class="account">
        <span class="dim">{oneLine(user.user, 40)}</span>
        <button class="plain" onClick={theme.next}>
          Theme: {theme.theme}
        </button>
        <button class="plain" onClick={() => leaving.run(logOut)}>
          Log out
        </button>
      </div>
    </header>
  );
}
