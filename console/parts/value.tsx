// Shows what a minion sent. It only ever becomes text, and a large value unfolds on request.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { number, oneLine, visible } from '../lib/text.ts';
import type { Json } from '../lib/wire.ts';

const FIRST_ITEMS = 100;
const FIRST_CHARACTERS = 120_000;
const OPEN_DEPTH = 5;

/** Shows the first of `items`, and more at each press of a button. */
export function Some<Item>({
  items,
  first = FIRST_ITEMS,
  children,
}: {
  items: readonly Item[];
  first?: number;
  children: (item: Item) => ComponentChildren;
}) {
  const [count, setCount] = useState(first);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && (
        <button class="more" onClick={() => setCount(count * 4)}>
          Show more ({number(items.length - count)} left)
        </button>
      )}
    </>
  );
}

export function Output({ text }: { text: string }) {
  const [length, setLength] = useState(FIRST_CHARACTERS);
  return (
    <pre class="output">
      {visible(text.slice(0, length))}
      {text.length > length && (
        <button class="more" onClick={() => setLength(length * 4)}>
          Show more ({number(text.length - length)} characters left)
        </button>
      )}
    </pre>
  );
}

const isShort = (item: Json) => typeof item === 'number' || (typeof item === 'string' && /^\S{1,40}$/.test(item));

/** These go below their key, since each level beside it would leave less room. */
const isNested = (item: Json): boolean =>
  Array.isArray(item)
    ? item.some((each) => typeof each === 'object')
    : item !== null && typeof item === 'object' && Object.keys(item).length > 0;

function lineClass(line: string): string {
  if (/^(@@|(---|\+\+\+)( |$))/.test(line)) return 'hunk';
  return line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : '';
}

function Diff({ text }: { text: string }) {
  const lines = visible(text)
    .replace(/^--- ?\n\+\+\+ ?\n/, '')
    .replace(/\n$/, '')
    .split('\n');
  return (
    <pre class="diff">
      <Some items={lines} first={300}>
        {(line) => <span class={lineClass(line)}>{`${line}\n`}</span>}
      </Some>
    </pre>
  );
}

export function Value({ of, depth = 0 }: { of: Json; depth?: number }) {
  const [isOpen, setOpen] = useState(depth === 0 || depth % OPEN_DEPTH !== 0);
  if (typeof of === 'string') return of === '' ? <span class="dim">empty</span> : <Output text={of} />;
  if (of === null || typeof of !== 'object')
    return <span class="scalar">{of === null ? 'None' : of === true ? 'True' : of === false ? 'False' : of}</span>;
  const entries = Object.entries(of);
  if (entries.length === 0) return <span class="dim">{Array.isArray(of) ? '[]' : '{}'}</span>;
  if (!isOpen)
    return (
      <button class="more" onClick={() => setOpen(true)}>
        Unfold
      </button>
    );
  if (Array.isArray(of))
    return (
      <ul class={of.every(isShort) ? 'value flowing' : 'value'}>
        <Some items={of} first={depth > 0 ? 20 : FIRST_ITEMS}>
          {(item) => (
            <li>
              <Value of={item} depth={depth + 1} />
            </li>
          )}
        </Some>
      </ul>
    );
  return (
    <dl class="value">
      <Some items={entries} first={depth > 0 ? 20 : FIRST_ITEMS}>
        {([name, item]) =>
          name === 'diff' && typeof item === 'string' && /^@@/m.test(item) ? (
            <Diff text={item} />
          ) : (
            <>
              <dt>{oneLine(name)}</dt>
              <dd class={isNested(item) ? 'nested' : undefined}>
                <Value of={item} depth={depth + 1} />
              </dd>
            </>
          )
        }
      </Some>
    </dl>
  );
}
