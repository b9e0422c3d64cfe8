// Follows one job. Each read goes on from a cursor, so a master that was away is simply asked again.
import { useRef } from 'preact/hooks';
import { api } from '../../lib/api.ts';
import { advanceBoard, type Board } from '../../lib/job-board.ts';
import { advanceDigest, NO_DIGEST } from '../../lib/job-digest.ts';
import { countOf, OPEN } from '../../lib/jobs.ts';
import { useLive } from '../../lib/use-live.ts';

export const LIVE_MS = 500;
const LOST_MS = 5000;

export function useBoard(jid: string) {
  const board = useRef<Board | undefined>(undefined);
  return useLive(
    jid,
    async (signal) =>
      (board.current = advanceBoard(
        board.current,
        await api('getJobStatuses', { jid, after: board.current?.cursor }, { signal }),
      )),
    // A minion that is lost may still answer.
    { everyMs: ({ counts }) => (countOf(counts, OPEN) > 0 ? LIVE_MS : counts.lost ? LOST_MS : Infinity) },
  );
}

export function useDigest(jid: string, board: Board, { onlyFailed = false, isWanted = true }) {
  const kept = useRef({ digest: NO_DIGEST, readUpTo: 0 });
  const target = useRef(0);
  target.current = isWanted ? board.cursor : 0;
  return useLive(
    isWanted,
    async (signal) => {
      const [{ digest, readUpTo }, upTo] = [kept.current, target.current];
      if (readUpTo >= upTo) return digest;
      const page = await api('getJobDigest', { jid, after: digest.cursor, only_failed: onlyFailed }, { signal });
      kept.current = { digest: advanceDigest(digest, page), readUpTo: page.has_more ? readUpTo : upTo };
      return kept.current.digest;
    },
    { everyMs: ({ hasMore }) => (!isWanted ? Infinity : hasMore ? 0 : LIVE_MS) },
  );
}
