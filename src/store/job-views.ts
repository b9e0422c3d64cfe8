// A job's minions in bulk, for a reader that follows it and asks only for what has changed.
import type { Db } from './schema.ts';

/** With `after`, only those that were answered after that event or are under way. The others are as they were. */
export function statusesOf(db: Db, jid: string, after: number | undefined) {
  const all = db.selectFrom('assignments').select(['minion', 'status', 'event_seq']).where('jid', '=', jid);
  if (after === undefined) return all.execute();
  return all.where((where) => where('event_seq', '>', after).or('status', 'in', ['sent', 'running'])).execute();
}

/** In the order of their arrival, without the results. */
export function answersPage(db: Db, jid: string, wanted: { after: number; limit: number; onlyFailed: boolean }) {
  return db
    .selectFrom('assignments')
    .select(['minion', 'status', 'failure', 'value_bytes', 'event_seq'])
    .where('jid', '=', jid)
    .where('event_seq', '>', wanted.after)
    .$if(wanted.onlyFailed, (query) => query.where('status', '!=', 'succeeded'))
    .orderBy('event_seq')
    .limit(wanted.limit)
    .execute();
}

/** One minion's status in each of a page of jobs. */
export async function statusesOn(db: Db, minion: string, jids: readonly string[]) {
  const own = db.selectFrom('assignments').select(['jid', 'status']).where('minion', '=', minion);
  const rows = jids.length > 0 ? await own.where('jid', 'in', jids).execute() : [];
  return new Map(rows.map(({ jid, status }) => [jid, status]));
}
