// Pages of jobs, minions and keys, filtered in the database. Each page starts after the last key of the one before.
import { sql } from 'kysely';
import type { JobStatus } from '../link/job.ts';
import type { DataKind } from './minions.ts';
import type { Db, KeyState } from './schema.ts';
import { inChunks } from './store.ts';

export interface Page {
  readonly after?: string | undefined;
  readonly limit: number;
}

export interface JobsWanted extends Page {
  /** A `*` in it stands for any text. */
  readonly fun?: string | undefined;
  readonly user?: string | undefined;
  readonly login?: string | undefined;
  readonly minion?: string | undefined;
  /** On that minion, or else on any. */
  readonly status?: JobStatus | undefined;
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

/** Newest first. */
function jobsWanted(db: Db, { after, limit, fun, user, login, minion, status, since, until }: JobsWanted) {
  let query = db.selectFrom('jobs');
  if (after !== undefined) query = query.where('jid', '<', after);
  if (user !== undefined) query = query.where('user_name', '=', user);
  if (login !== undefined) query = query.where('login', '=', login);
  if (since !== undefined) query = query.where('created_at', '>=', since);
  if (until !== undefined) query = query.where('created_at', '<=', until);
  if (fun !== undefined)
    query = query.where(sql<boolean>`fun like ${fun.replace(/[!%_]/g, '!$&').replaceAll('*', '%')} escape '!'`);
  if (minion !== undefined || status !== undefined) {
    let own = db.selectFrom('assignments').select('minion').where('assignments.jid', '=', sql.ref<string>('jobs.jid'));
    if (minion !== undefined) own = own.where('minion', '=', minion);
    if (status !== undefined) own = own.where('status', '=', status);
    query = query.where((where) => where.exists(own));
  }
  return query.orderBy('jid', 'desc').limit(limit);
}

const LISTED = ['jid', 'spec', 'created_at', 'batch_size', 'parent'] as const;

export const jobsPage = (db: Db, wanted: JobsWanted) => jobsWanted(db, wanted).select(LISTED).execute();

export async function listedJobs(db: Db, jids: readonly string[]) {
  return jids.length > 0
    ? db.selectFrom('jobs').select(LISTED).where('jid', 'in', jids).orderBy('jid', 'desc').execute()
    : [];
}

/** Says how much of a page is worth reading, since a job's arguments can take megabytes. */
export const jobSizes = (db: Db, wanted: JobsWanted) =>
  jobsWanted(db, wanted)
    .select(['jid', sql<number>`length(spec)`.as('bytes')])
    .execute();

/** For each of these jobs, how many minions have each status. */
export async function statusCounts(
  db: Db,
  jids: readonly string[],
): Promise<Map<string, Partial<Record<JobStatus, number>>>> {
  const counts = new Map<string, Partial<Record<JobStatus, number>>>();
  for (const chunk of inChunks(jids)) {
    const rows = await db
      .selectFrom('assignments')
      .select((row) => ['jid', 'status', row.fn.countAll<number>().as('count')])
      .where('jid', 'in', chunk)
      .groupBy(['jid', 'status'])
      .execute();
    for (const { jid, status, count } of rows) counts.set(jid, { ...counts.get(jid), [status]: count });
  }
  return counts;
}

export interface AssignmentsWanted extends Page {
  readonly status?: JobStatus | undefined;
  readonly minion?: string | undefined;
  readonly ids?: readonly string[] | undefined;
}

/** Without the results, which can be large. */
export function assignmentsPage(db: Db, jid: string, { after = '', limit, status, minion, ids }: AssignmentsWanted) {
  let query = db
    .selectFrom('assignments')
    .leftJoin('minions', 'minions.id', 'assignments.minion')
    .select([
      'minion',
      'status',
      'start_by',
      'started_at',
      'finished_at',
      'cancel_at',
      'progress',
      'retcode',
      'failure',
    ])
    .select(['outputter', 'value_bytes', 'left_at', 'left_reason', 'last_seen'])
    .where('jid', '=', jid)
    .where('minion', '>', after);
  if (status !== undefined) query = query.where('status', '=', status);
  if (minion !== undefined) query = query.where('minion', '=', minion);
  if (ids !== undefined) query = query.where('minion', 'in', ids);
  return query.orderBy('minion').limit(limit).execute();
}

export async function resultsOf(
  db: Db,
  jid: string,
  minions: readonly string[],
): Promise<Map<string, Uint8Array | null>> {
  const found = new Map<string, Uint8Array | null>();
  const own = db.selectFrom('assignments').select(['minion', 'value']).where('jid', '=', jid);
  for (const chunk of inChunks(minions))
    for (const { minion, value } of await own.where('minion', 'in', chunk).execute()) found.set(minion, value);
  return found;
}

export function minionIds(
  db: Db,
  {
    after = '',
    limit,
    isConnected,
    ids,
  }: Page & { isConnected?: boolean | undefined; ids?: readonly string[] | undefined },
) {
  let query = db.selectFrom('minions').select('id').where('id', '>', after);
  if (ids !== undefined) query = query.where('id', 'in', ids);
  if (isConnected !== undefined) query = query.where('left_at', isConnected ? 'is' : 'is not', null);
  return query.orderBy('id').limit(limit).execute();
}

/** `ids` is one page of them. */
export async function minionsInFull(db: Db, ids: readonly string[]) {
  if (ids.length === 0) return [];
  return db
    .selectFrom('minions')
    .leftJoin('masters', 'masters.id', 'minions.master')
    .select(['minions.id', 'left_at', 'left_reason', 'last_seen', 'address', 'minions.version', 'minions.syndic'])
    .select('masters.name as masterName')
    .where('minions.id', 'in', ids)
    .orderBy('minions.id')
    .execute();
}

/** The newest job of each minion among those of one of these state functions, and of this login if one is given. */
export async function latestJobs(db: Db, ids: readonly string[], funs: readonly string[], login: string | undefined) {
  if (ids.length === 0) return [];
  let latest = db
    .selectFrom('assignments')
    .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
    .select((row) => ['minion', row.fn.max('jobs.jid').as('jid')])
    .where('minion', 'in', ids)
    .where(sql<boolean>`of_states = 1`)
    .where('fun', 'in', funs);
  if (login !== undefined) latest = latest.where('login', '=', login);
  return db
    .selectFrom(latest.groupBy('minion').as('latest'))
    .innerJoin('assignments', (join) =>
      join.onRef('assignments.jid', '=', 'latest.jid').onRef('assignments.minion', '=', 'latest.minion'),
    )
    .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
    .select(['assignments.minion', 'jobs.jid', 'fun', 'status', 'failure', 'created_at'])
    .execute();
}

export async function minionData(db: Db, ids: readonly string[], kinds: readonly DataKind[]) {
  const query = db
    .selectFrom('minions')
    .select('id')
    .$if(kinds.includes('grains'), (some) => some.select('grains'))
    .$if(kinds.includes('pillar'), (some) => some.select('pillar'));
  const pages = [];
  for (const chunk of inChunks(ids)) pages.push(await query.where('id', 'in', chunk).execute());
  return new Map(pages.flat().map((row) => [row.id, row]));
}

/** An id can have two keys, so `after` is an id and a state with a slash between. */
export function keysPage(
  db: Db,
  { after = '', limit, state, id }: Page & { state?: KeyState | undefined; id?: string },
) {
  const [afterId, afterState = ''] = after.split('/');
  let query = db
    .selectFrom('minion_keys')
    .selectAll()
    .where(sql<boolean>`(id, state) > (${afterId}, ${afterState})`);
  if (state !== undefined) query = query.where('state', '=', state);
  if (id !== undefined) query = query.where('id', '=', id);
  return query.orderBy('id').orderBy('state').limit(limit).execute();
}
