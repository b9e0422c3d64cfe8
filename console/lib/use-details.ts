import { useRef } from 'preact/hooks';
import { idLists } from './api.ts';
import { useLive } from './use-live.ts';

const MAX_KEPT = 2000;

/** Loads the rows that are in view, and keeps some that were, for scrolling back. */
export function useDetails<Row>(
  ids: readonly string[],
  read: (
    ids: string,
    signal: AbortSignal,
    known: ReadonlyMap<string, Row>,
  ) => Promise<(readonly [id: string, row: Row])[]>,
  { everyMs, stamp }: { everyMs: number; stamp?: unknown },
) {
  const { current: rows } = useRef(new Map<string, Row>());
  const { error } = useLive(
    [ids, stamp],
    async (signal) => {
      const found = (await Promise.all(idLists(ids).map((list) => read(list, signal, rows)))).flat();
      if (rows.size > MAX_KEPT) rows.clear();
      for (const [id, row] of found) rows.set(id, row);
      return found;
    },
    { everyMs, delayMs: 50 },
  );
  return { rows, error };
}
