// What stands in for content: while it loads, where there is none, and when it cannot be had.
import type { ComponentChildren } from 'preact';
import { ApiError } from '../lib/api.ts';
import { sentence } from '../lib/text.ts';
import type { Live } from '../lib/use-live.ts';
import { Icon } from './status.tsx';

export function Loading({ rows = 4 }: { rows?: number }) {
  return (
    <div class="loading" role="status" aria-label="Loading">
      {Array.from({ length: rows }, () => (
        <span />
      ))}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

const TITLES: Readonly<Record<number, string>> = { 400: 'That cannot be used', 403: 'Not permitted', 404: 'Not found' };

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  const [status, isPassing] = error instanceof ApiError ? [error.status, error.isPassing] : [500, false];
  return (
    <div class="empty" role="alert">
      <Icon of="warning" />
      <strong>{isPassing ? 'Waiting for the master' : (TITLES[status] ?? 'This could not be loaded')}</strong>
      <p>{isPassing ? 'This appears as soon as it is back.' : sentence(error.message)}</p>
      {retry && !isPassing && !TITLES[status] && <button onClick={retry}>Try again</button>}
    </div>
  );
}

/** One line, beside the thing that went wrong. */
export function Problem({ of }: { of: Error | string | null | undefined }) {
  return of ? (
    <p class="problem" role="alert">
      <Icon of="warning" />
      <span>{sentence(typeof of === 'string' ? of : of.message)}</span>
    </p>
  ) : null;
}

export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  if (live.error) return <Failure error={live.error} retry={live.refresh} />;
  return live.data === undefined ? <Loading /> : <>{children(live.data)}</>;
}
