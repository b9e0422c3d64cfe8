// A list that grows at its end on request, and is kept up to date.
import { useState } from 'preact/hooks';
import { useLive } from './use-live.ts';

type Page<Item> = { readonly items: Item[]; readonly next: string | null };

export function usePages<Item>(
  key: unknown,
  read: (cursor: string | undefined, signal: AbortSignal) => Promise<Page<Item>>,
) {
  const name = JSON.stringify(key);
  const [asked, setAsked] = useState({ name, pages: 1 });
  const pages = asked.name === name ? asked.pages : 1;
  const live = useLive(
    [name, pages],
    async (signal) => {
      let { items, next } = await read(undefined, signal);
      for (let count = 1; count < pages && next !== null; count++) {
        const page = await read(next, signal);
        [items, next] = [[...items, ...page.items], page.next];
      }
      return { items, next, name };
    },
    { everyMs: 2000, delayMs: 150 },
  );
  return { ...live, more: () => setAsked({ name, pages: pages + 1 }) };
}
