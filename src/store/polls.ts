// What a master looks for on a timer, since news can be lost and time passes without any. An idle fleet must cost little.
import { prepared } from './prepared.ts';
import type { Db } from './schema.ts';
import { UNSETTLED } from './sets.ts';

const selectEarliest = prepared((db) =>
  db
    .selectFrom('assignments')
    .select('start_by')
    .where('status', '=', 'queued')
    .where('start_by', 'is not', null)
    .orderBy('start_by')
    .limit(1),
);

/** The first start-by time of all that is queued, or undefined if nothing is. */
export async function earliestStartBy(db: Db): Promise<number | undefined> {
  return (await selectEarliest(db, {}))[0]?.start_by ?? undefined;
}

/** By minion, and not by status, which would read every absent minion's backlog. */
function openOn(db: Db, master: string) {
  const connected = db
    .selectFrom('minions')
    .select('id')
    .where('left_at', 'is', null)
    .where('master', '=', master)
    .where('minions.syndic', 'is', null);
  return db.selectFrom('assignments').where('minion', 'in', connected).where(UNSETTLED);
}

/** Those of a master's minions for which a job's turn has come. */
export async function minionsWithTurns(db: Db, master: string, now: number): Promise<Set<string>> {
  const due = openOn(db, master).where('status', '=', 'queued').where('not_before', '<=', now);
  return new Set((await due.select('minion').execute()).map(({ minion }) => minion));
}

/** The caller compares `journal` with that of the connection that it would send on. */
export function unacknowledgedDeliveries(db: Db, master: string, sentBefore: number) {
  return openOn(db, master)
    .select(['jid', 'minion', 'start_by', 'journal'])
    .where('status', '=', 'sent')
    .where('cancel_at', 'is', null)
    .where('sent_at', '<', sentBefore)
    .execute();
}
