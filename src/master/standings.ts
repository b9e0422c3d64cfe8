// Ends the connections that the store no longer stands behind, whichever master or command changed it.
import { standingsOf } from '../store/presence.ts';
import type { Chores } from './chores.ts';
import type { Services } from './services.ts';

const POLL_MS = 10_000;

export function enforceStandings({ store, sessions }: Services, chores: Chores): void {
  const check = async (ids: readonly string[]) => {
    // Only what was admitted before the rows are read can be judged by them.
    const admitted = ids.flatMap((id) => sessions.visitors(id)).filter(({ isAdmitted }) => isAdmitted);
    const claims = admitted.map((visitor) => ({ ...visitor }));
    const standings = await standingsOf(store.db, [...new Set(claims.map(({ id }) => id))]);
    for (const { id, fingerprint, daemon, peer } of claims) {
      const standing = standings.get(id);
      if (standing?.fingerprint !== fingerprint) peer.close('its key is no longer accepted', { isDismissal: true });
      else if (daemon && daemon.epoch !== standing.epoch) peer.close(superseded(standing.address));
      else if (daemon && standing.left_at !== null) peer.close('its master lost its lease');
    }
  };
  const what = 'checking its connections against the store';
  const checkAll = chores.every(POLL_MS, what, () => check(sessions.ids()));
  chores.onStop(
    store.onNews(({ standings, isVague }) => {
      if (isVague) checkAll();
      else if (standings.size > 0) void chores.attempt(what, () => check([...standings]));
    }),
  );
}

export function superseded(address: string | null): string {
  return `a newer connection from ${address} took its place`;
}
