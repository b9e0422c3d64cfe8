// Creates jobs, and reads them back.
import { type Insertable, type Selectable, sql } from 'kysely';
import { dict } from '../lang/values.ts';
import { encodeSpec, type JobSpec, jobTag, MASTER_ID, OPEN_STATUSES, shownArguments } from '../link/job.ts';
import { newJid } from '../system/jid.ts';
import { appendEvent } from './events.ts';
import type { Presence } from './minions.ts';
import { prepared } from './prepared.ts';
import type { Db, Schema } from './schema.ts';
import { given, numberAt, textAt } from './sets.ts';
import { inChunks, type Transaction } from './store.ts';

export type AssignmentRow = Selectable<Schema['assignments']>;

export interface NewJob {
  readonly spec: JobSpec;
  readonly idempotencyKey?: string | undefined;
  /** In the order in which a batch should release them. */
  readonly minions: readonly string[];
  readonly ttl: number;
  readonly batch?: Batch | undefined;
  /** The id to give it, if that is free. */
  readonly jid?: string | undefined;
  readonly parent?: string | undefined;
  readonly depth?: number | undefined;
  /** The user who may read it. A job with a parent is that job's user's. */
  readonly login?: string | undefined;
  /** A minion began it itself. All of its spec is that minion's word, so the master does not announce it. */
  readonly isMinionsOwn?: boolean;
}

export interface Batch {
  readonly size: number;
  readonly wait: number;
  readonly failhard: boolean;
  readonly maxFailures?: number | undefined;
}

const insertJob = prepared((db, row: Insertable<Schema['jobs']>) => db.insertInto('jobs').values(row));

const insertAssignments = prepared(
  (
    db,
    job: { jid: string; places: string; notBefore: number | null; startBy: number | null; isOfStates: number },
  ) => sql`
    insert into assignments (jid, minion, position, status, not_before, start_by, of_states)
    select ${job.jid}, ${textAt(0)}, ${numberAt(1)}, 'queued', cast(${job.notBefore} as bigint),
      cast(${job.startBy} as bigint), cast(${job.isOfStates} as integer)
    from ${given(db, job.places)}`,
);

const selectLogin = prepared((db, { jid }: { jid: string }) =>
  db.selectFrom('jobs').select('login').where('jid', '=', jid),
);
const selectSpec = prepared((db, { jid }: { jid: string }) =>
  db.selectFrom('jobs').select('spec').where('jid', '=', jid),
);
const selectByKey = prepared((db, { key }: { key: string }) =>
  db.selectFrom('jobs').select('jid').where('idempotency_key', '=', key),
);

/** The minions of a batch are left waiting; `advanceBatch` releases the first of them. */
export async function createJob(transaction: Transaction, job: NewJob): Promise<string> {
  const { db, now, news } = transaction;
  const { idempotencyKey, minions, ttl, batch, parent, depth, isMinionsOwn } = job;
  const cause = parent === undefined ? undefined : await jobRow(db, parent);
  const origin = isMinionsOwn ? `the minion ${minions[0]}` : (job.spec.origin ?? (parent && `the job ${parent}`));
  const spec = { ...job.spec, origin };
  let jid = job.jid ?? newJid(now);
  while (await jobSpec(db, jid)) jid = newJid(now);
  await insertJob(db, {
    jid,
    idempotency_key: idempotencyKey ?? null,
    spec: encodeSpec(spec),
    created_at: now,
    ttl,
    batch_size: batch?.size ?? null,
    batch_wait: batch?.wait ?? 0,
    failhard: batch?.failhard ? 1 : 0,
    max_failures: batch?.maxFailures ?? null,
    parent: parent ?? null,
    depth: depth ?? cause?.depth ?? 0,
    login: job.login ?? cause?.login ?? null,
    ...listedAs(spec),
  });
  const [notBefore, startBy] = batch ? [null, null] : [now, now + ttl];
  const places = JSON.stringify(minions.map((minion, position) => [minion, position]));
  await insertAssignments(db, { jid, places, notBefore, startBy, isOfStates: ofStates(spec) });
  if (!batch) for (const minion of minions) news.deliveries.add(minion);
  if (isMinionsOwn) return jid;
  const { fun, arg, tgt, tgtType, user } = spec;
  const announcement =
    minions[0] === MASTER_ID
      ? dict({ jid, user, fun, fun_args: shownArguments(arg) })
      : dict({ jid, tgt_type: tgtType, tgt, user, fun, arg, minions: [...minions], missing: [] });
  await appendEvent(transaction, `${jobTag(jid, minions[0], spec)}/new`, announcement, { jid });
  return jid;
}

/** Only these are indexed by minion once they are over. For a job as cheap as a ping, that would be much of its cost. */
export const ofStates = ({ fun }: JobSpec) => Number(String(fun).startsWith('state.'));

/** PostgreSQL's text cannot hold a zero byte. */
function listedAs({ fun, user }: JobSpec): Pick<Schema['jobs'], 'fun' | 'user_name'> {
  const storable = (text: string) => text.slice(0, 1000).replaceAll('\0', '');
  return { fun: storable(String(fun)), user_name: storable(user) };
}

export async function jobLogin(db: Db, jid: string): Promise<string | null | undefined> {
  return (await selectLogin(db, { jid }))[0]?.login;
}

export async function depthOf(db: Db, jid: string): Promise<number> {
  return (await db.selectFrom('jobs').select('depth').where('jid', '=', jid).executeTakeFirst())?.depth ?? 0;
}

export function jobRow(db: Db, jid: string) {
  return db.selectFrom('jobs').selectAll().where('jid', '=', jid).executeTakeFirst();
}

export async function jobByKey(db: Db, idempotencyKey: string): Promise<string | undefined> {
  return (await selectByKey(db, { key: idempotencyKey }))[0]?.jid;
}

export async function jobSpec(db: Db, jid: string): Promise<Uint8Array | undefined> {
  return (await selectSpec(db, { jid }))[0]?.spec;
}

/** Newest first, read a page at a time. */
export async function* recentJobs(db: Db): AsyncGenerator<{ jid: string; spec: Uint8Array }> {
  for (let before: string | undefined = '9'.repeat(21); before !== undefined;) {
    const page: { jid: string; spec: Uint8Array }[] = await db
      .selectFrom('jobs')
      .select(['jid', 'spec'])
      .where('jid', '<', before)
      .orderBy('jid', 'desc')
      .limit(200)
      .execute();
    yield* page;
    before = page.at(-1)?.jid;
    // A long history must not keep the master from its connections.
    await new Promise(setImmediate);
  }
}

export async function activeJids(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom('assignments')
    .select('jid')
    .distinct()
    .where('status', '=', 'running')
    .orderBy('jid')
    .execute();
  return rows.map(({ jid }) => jid);
}

export async function hasStartedJobs(db: Db, minions: readonly string[]): Promise<boolean> {
  const started = db.selectFrom('assignments').select('jid').where('status', 'in', ['sent', 'running']).limit(1);
  for (const chunk of inChunks(minions)) if (await started.where('minion', 'in', chunk).executeTakeFirst()) return true;
  return false;
}

/** Everything about a job's assignments but the results, which can be large. */
export function assignmentsOf(db: Db, jid: string) {
  return db
    .selectFrom('assignments')
    .leftJoin('minions', 'minions.id', 'assignments.minion')
    .select([
      'minion',
      'status',
      'start_by',
      'sent_at',
      'started_at',
      'finished_at',
      'pid',
      'progress',
      'retcode',
      'failure',
      'cancel_at',
    ])
    .select(['left_at', 'left_reason', 'last_seen'])
    .where('jid', '=', jid)
    .orderBy('minion')
    .execute();
}

const selectOpenCount = prepared(
  (_, { jid, limit }: { jid: string; limit: number }) => sql<{ count: number }>`
    select count(*) as count
    from (select 1 from assignments where jid = ${jid} and event_seq is null limit ${limit}) as open`,
);

/** How many assignments are unanswered, counting no further than `limit`. */
export async function countUnanswered(db: Db, jid: string, limit: number): Promise<number> {
  return (await selectOpenCount(db, { jid, limit }))[0]?.count ?? 0;
}

const selectAway = prepared(
  (_, { jid }: { jid: string }) => sql<Presence & Pick<AssignmentRow, 'status' | 'start_by'>>`
    select id, status, start_by, left_at, left_reason, last_seen from assignments cross join minions
    where jid = ${jid} and event_seq is null and minions.id = minion and left_at is not null order by id`,
);

/** The unanswered assignments whose minions are not connected. */
export function unansweredAway(db: Db, jid: string) {
  return selectAway(db, { jid });
}

/** How many minions have each status, and the first of those that have not answered, running ones first. */
export async function jobAtAGlance(db: Db, jid: string, limit: number) {
  const own = db.selectFrom('assignments').where('jid', '=', jid);
  const counts = await own
    .select((row) => ['status', row.fn.countAll<number>().as('count')])
    .groupBy('status')
    .execute();
  const open = await own
    .select(['minion', 'status', 'progress', 'started_at'])
    .where('status', 'in', OPEN_STATUSES)
    .orderBy((row) => row('status', '=', 'running'), 'desc')
    .orderBy('position')
    .limit(limit)
    .execute();
  return { counts, open };
}
