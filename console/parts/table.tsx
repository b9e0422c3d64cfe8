// A table of any length. Only the rows near the window exist, and the arrow keys move between them.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Also in the style sheet. */
const ROW_PX = 34;
/** The rows that exist change in steps of this many, so that most scrolling draws nothing. */
const STEP = 10;

export interface Column {
  readonly name: string;
  /** As a track of a CSS grid. */
  readonly width: string;
  /** Its track in a narrow window, where a column without one is left out. */
  readonly narrow?: string;
  readonly isNumber?: boolean;
}

export function useRowWindow<Item>(items: readonly Item[]) {
  const body = useRef<HTMLDivElement>(null);
  const [[first, end], setRange] = useState([0, 4 * STEP]);
  const measure = () => {
    if (!body.current) return;
    const above = -body.current.getBoundingClientRect().top;
    const from = Math.max(0, (Math.floor(above / ROW_PX / STEP) - 1) * STEP);
    const to = from + (Math.ceil(innerHeight / ROW_PX / STEP) + 3) * STEP;
    setRange((old) => (old[0] === from && old[1] === to ? old : [from, to]));
  };
  useLayoutEffect(measure);
  useLayoutEffect(() => {
    const stop = new AbortController();
    for (const name of ['scroll', 'resize']) addEventListener(name, measure, { passive: true, signal: stop.signal });
    return () => stop.abort();
  }, []);
  return { body, first, total: items.length, shown: items.slice(first, end) };
}

function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  const row = event.target instanceof Element && event.target.closest('[role=row]');
  if (!step || !row || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  (step > 0 ? row.nextElementSibling : row.previousElementSibling)?.querySelector<HTMLElement>('a, button')?.focus();
}

interface Props<Item> {
  readonly label: string;
  readonly columns: readonly Column[];
  readonly rows: ReturnType<typeof useRowWindow<Item>>;
  readonly keyOf: (item: Item) => string | number;
  readonly cells: (item: Item) => readonly ComponentChildren[];
  readonly isChosen?: (item: Item) => boolean;
}

export function Table<Item>({ label, columns, rows, keyOf, cells, isChosen }: Props<Item>) {
  const track = (width: string) => (width.endsWith('fr') ? `minmax(0, ${width})` : width);
  const tracks = {
    '--wide': columns.map(({ width }) => track(width)).join(' '),
    '--narrow': columns.flatMap(({ narrow }) => (narrow ? track(narrow) : [])).join(' '),
  };
  const classes = columns.map(({ narrow, isNumber }) => `${narrow ? '' : 'wide-only'} ${isNumber ? 'numeric' : ''}`);
  return (
    <div
      class="table"
      role="table"
      aria-label={label}
      aria-rowcount={rows.total + 1}
      style={tracks}
      onKeyDown={moveFocus}
    >
      <div role="row" class="heads" aria-rowindex={1}>
        {columns.map(({ name }, index) => (
          <div role="columnheader" class={classes[index]}>
            {name}
          </div>
        ))}
      </div>
      <div
        role="rowgroup"
        ref={rows.body}
        style={{ height: `${rows.total * ROW_PX}px`, paddingTop: `${Math.min(rows.first, rows.total) * ROW_PX}px` }}
      >
        {rows.shown.map((item, place) => (
          <div
            role="row"
            key={keyOf(item)}
            aria-rowindex={rows.first + place + 2}
            class={isChosen?.(item) ? 'chosen' : undefined}
          >
            {cells(item).map((cell, index) => (
              <div role="cell" class={classes[index]}>
                {cell}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}

/** For rows that need nothing more to be loaded. */
export function List<Item>({ items, ...table }: Omit<Props<Item>, 'rows'> & { items: readonly Item[] }) {
  return <Table {...table} rows={useRowWindow(items)} />;
}

/** A cell whose content is on its way. */
export const Pending = () => <span class="pending" />;
