// The frame of a view, and its sections.
import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { msSince } from '../lib/clock.ts';
import { ago, number } from '../lib/text.ts';
import { Shared, useShared } from '../lib/shared.ts';

interface PageProps {
  readonly title: string;
  /** The views above it, each with its address. */
  readonly trail?: readonly (readonly [name: string, to: string])[];
  readonly beside?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function Page({ title, trail, beside, actions, children }: PageProps) {
  useEffect(() => void (document.title = `${title} · Brine`), [title]);
  return (
    <>
      {trail && (
        <nav class="trail" aria-label="Breadcrumb">
          {trail.map(([name, to]) => (
            <a key={to} href={to}>
              {name}
            </a>
          ))}
        </nav>
      )}
      <header class="page-head">
        <h1>{title}</h1>
        {beside}
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Panel({
  title,
  beside,
  children,
}: {
  title?: string;
  beside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="panel" aria-label={title}>
      {(title || beside) && (
        <header>
          {title && <h2>{title}</h2>}
          {beside}
        </header>
      )}
      {children}
    </section>
  );
}

export function Facts({ of }: { of: Readonly<Record<string, ComponentChildren>> }) {
  const known = Object.entries(of).filter(([, value]) => value);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A link that chooses one of several ways to see a list. */
export function Tab({
  to,
  isChosen,
  count,
  children,
}: {
  to: string;
  isChosen: boolean;
  count?: number | undefined;
  children: ComponentChildren;
}) {
  return (
    <a class="tab" href={to} aria-current={isChosen}>
      {children}
      {count !== undefined && <span class="count">{number(count)}</span>}
    </a>
  );
}

const clock = new Shared(0);
setInterval(() => clock.set(Date.now()), 15_000);

export function Ago({ time }: { time: string | null }) {
  useShared(clock);
  if (time === null) return <span class="dim">never</span>;
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {ago(msSince(time))}
    </time>
  );
}
