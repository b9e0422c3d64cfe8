// The one way to submit a job and to wait for it, whoever asks.
import { createHash, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Away, type ControlApi, MAX_TTL_MS, type Share, type Submission } from '../client/control-api.ts';
import type { Dict } from '../lang/values.ts';
import { decodeSpec, isReturn, MASTER_ID } from '../link/job.ts';
import type { ParamsOf, ResultOf } from '../link/peer.ts';
import { advanceBatch, neverStarted, settle } from '../store/assignments.ts';
import { StoreUnavailable } from '../store/engine.ts';
import {
  assignmentsOf,
  countUnanswered,
  createJob,
  jobAtAGlance,
  jobByKey,
  jobSpec,
  type NewJob,
  unansweredAway,
} from '../store/jobs.ts';
import { absentAmong, describeAbsence, type Presence } from '../store/minions.ts';
import type { Db } from '../store/schema.ts';
import type { Store, Transaction } from '../store/store.ts';
import { answersAfter } from '../store/stored-answers.ts';
import { BrineError } from '../system/failure.ts';
import { requireNotBlacklisted } from './access/blacklist.ts';
import { concealSecrets } from './access/secret-arguments.ts';
import { requireSameJob } from './same-job.ts';
import { resolveTarget } from './targeting.ts';
import { nextNews } from './waiting.ts';

/** A minion that has been away for longer is not waited for unless the caller asks. */
const LONG_GONE_MS = 60_000;
/** After a master's start, the time that minions get to redial before their silence means anything. */
export const REJOIN_MS = 30_000;
/** A minion that has only just left is probably redialling, with its answer. */
const BLIP_MS = 3000;
const UNCERTAIN_COMMIT_MS = 60_000;
const LOOK_AGAIN_MS = 1000;
/** With more minions still to answer, who of them is away is worked out once a second, and not at each answer. */
const MANY = 100;
const LONGEST_POLL_MS = 20_000;

type Submitted = ResultOf<ControlApi, 'job.submit'>;
type Vet = (minions: readonly string[]) => Promise<void>;
type RunSubmission = ParamsOf<ControlApi, 'run.submit'>;

export class JobService {
  readonly #startedAt: number;

  constructor(
    private readonly store: Store,
    private readonly opts: Dict,
  ) {
    this.#startedAt = store.now();
  }

  /** The job is committed before this returns. `vet` sees the very minions that it would be made for, and may throw. */
  submit(submission: Submission, vet?: Vet): Promise<Submitted> {
    return this.#commit(async () => this.store.write(await this.prepare(submission, undefined, vet)));
  }

  submitRun(run: RunSubmission): Promise<string> {
    return this.#commit(() => this.store.write((transaction) => this.createRun(transaction, run)));
  }

  async createRun(transaction: Transaction, { spec, asker, ...job }: RunSubmission, depth?: number): Promise<string> {
    await requireOpen(transaction.db, job.parent);
    const run = {
      ...job,
      depth,
      spec: concealSecrets({ ...decodeSpec(spec), origin: asker?.origin }),
      login: asker?.login,
      minions: [MASTER_ID],
      ttl: MAX_TTL_MS,
    };
    return (await jobByKey(transaction.db, job.idempotencyKey)) ?? createJob(transaction, run);
  }

  async #commit<T>(attempt: () => Promise<T>): Promise<T> {
    // After a commit that broke off, only the database can say whether there is a job, so it is worth waiting for.
    for (let deadline: number | undefined; ; await sleep(LOOK_AGAIN_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof StoreUnavailable)) throw error;
        if (error.mayHaveCommitted) deadline ??= performance.now() + UNCERTAIN_COMMIT_MS;
        if (deadline === undefined) throw new StoreUnavailable(`${error.message}. No job was made`);
        if (performance.now() < deadline) continue;
        throw new StoreUnavailable(
          `${error.message}. The job may have been stored: check jobs.list_jobs once it is back`,
        );
      }
    }
  }

  /** Resolves the target. Returns the work that stores the job. */
  async prepare(
    submission: Submission,
    depth?: number,
    vet?: Vet,
  ): Promise<(transaction: Transaction) => Promise<Submitted>> {
    const { idempotencyKey, delimiter, subset, parent, ttlMs: ttl, asker } = submission;
    const spec = { ...decodeSpec(submission.spec), origin: asker?.origin, delimiter, subset };
    requireNotBlacklisted(this.opts, spec);
    const match = await resolveTarget(this.store.db, this.opts, spec);
    await vet?.(match.minions);
    return async (transaction) => {
      const { db, now } = transaction;
      await requireOpen(db, parent);
      const earlier = await jobByKey(db, idempotencyKey);
      if (earlier && submission.isCallersKey) await requireSameJob(db, earlier, spec);
      if (earlier)
        return {
          ...match,
          jid: earlier,
          away: [],
          minions: (await assignmentsOf(db, earlier)).map(({ minion }) => minion),
        };

      const absent = await absentAmong(db, match.minions);
      // A key may have been deleted since the target was resolved. Connected minions get the first turns.
      const ids = subset ? shuffled(match.minions) : match.minions;
      const minions = [...ids.filter((id) => !absent.has(id)), ...ids.filter((id) => absent.get(id))].slice(0, subset);
      if (minions.length === 0) return { ...match, minions, jid: null, away: [] };

      const batch = batchFor(submission, minions.length);
      const jid = await createJob(transaction, {
        spec,
        idempotencyKey,
        minions,
        batch,
        ttl,
        parent,
        depth,
        login: asker?.login,
      });
      const away: Away[] = [];
      for (const minion of minions.flatMap((id) => absent.get(id) ?? [])) {
        const isGone = !submission.waitForGone && now - (minion.left_at ?? now) > LONG_GONE_MS;
        away.push(await noteAbsence(transaction, jid, minion, isGone, batch ? null : now + ttl));
      }
      if (batch) await advanceBatch(transaction, jid);
      return { ...match, minions, jid, away };
    };
  }

  /** The answers that have come when the job is over, or the time is up. */
  async answersWithin(jid: string, ms: number): Promise<ResultOf<ControlApi, 'job.follow'>['answers']> {
    const [deadline, all] = [performance.now() + ms, []] as [number, ResultOf<ControlApi, 'job.follow'>['answers']];
    for (let position = { cursor: 0, awayDigest: '' }; ;) {
      const { answers, isOver, ...next } = await this.follow({ jid, ...position }, deadline - performance.now());
      for (const answer of answers) all.push(answer);
      if (isOver || (answers.length === 0 && performance.now() >= deadline)) return all;
      position = next;
    }
  }

  /** Whether the job is over by then. No answer is read. */
  async endsWithin(jid: string, ms: number): Promise<boolean> {
    const deadline = performance.now() + ms;
    for (let awayDigest = ''; ;) {
      const state = await this.follow(
        { jid, cursor: Number.MAX_SAFE_INTEGER, awayDigest },
        deadline - performance.now(),
      );
      if (state.isOver || performance.now() >= deadline) return state.isOver;
      awayDigest = state.awayDigest;
    }
  }

  async glance({ jid, limit }: ParamsOf<ControlApi, 'job.glance'>): Promise<ResultOf<ControlApi, 'job.glance'>> {
    const { counts, open } = await jobAtAGlance(this.store.db, jid, limit);
    const now = this.store.now();
    return {
      counts: Object.fromEntries(counts.map(({ status, count }) => [status, count])),
      open: open.map(({ minion, status, progress: stored, started_at }) => {
        const { since = started_at ?? now, ...rest } = JSON.parse(stored ?? '{}') as { since?: number };
        const progress = { step: '', done: 0, total: 0, ...rest, stepMs: Math.round(now - since) };
        return { minion, status, progress: status === 'running' ? progress : undefined };
      }),
    };
  }

  async follow(
    { jid, cursor, awayDigest }: ParamsOf<ControlApi, 'job.follow'>,
    waitMs = LONGEST_POLL_MS,
  ): Promise<ResultOf<ControlApi, 'job.follow'>> {
    const deadline = performance.now() + waitMs;
    for (let surveyAt = cursor === 0 ? 0 : performance.now() + LOOK_AGAIN_MS; ;) {
      const news = nextNews(this.store, ({ jobs, hasDepartures }) => hasDepartures || jobs.has(jid), LOOK_AGAIN_MS);
      try {
        const isSurveyDue = performance.now() >= surveyAt;
        if (isSurveyDue) surveyAt = performance.now() + LOOK_AGAIN_MS;
        const state = await this.#look({ jid, cursor, awayDigest }, isSurveyDue);
        const isWorthTelling = state.answers.length > 0 || state.isOver || state.awayDigest !== awayDigest;
        if (isWorthTelling || performance.now() > deadline) return state;
        await news.arrival;
      } finally {
        news.cancel();
      }
    }
  }

  async #look(
    { jid, cursor, awayDigest }: ParamsOf<ControlApi, 'job.follow'>,
    isSurveyDue: boolean,
  ): Promise<ResultOf<ControlApi, 'job.follow'>> {
    const now = this.store.now();
    // The count comes first: an answer committed between the two reads is then in the page, or still counted as open.
    const { db } = this.store;
    const count = await countUnanswered(db, jid, isSurveyDue ? 2 ** 30 : MANY);
    const isSurveyed = isSurveyDue || count < MANY;
    const open = { count, away: isSurveyed && count > 0 ? await unansweredAway(db, jid) : [] };
    const { page, hasMore } = await answersAfter(db, jid, cursor);
    if (open.count === 0 && page.length === 0 && !(await jobSpec(db, jid))) {
      throw new BrineError('argument.invalid', `there is no job ${jid}`);
    }
    const answered = new Set(page.map(({ minion }) => minion));
    open.away = open.away.filter(({ id }) => !answered.has(id));
    const away = open.away.map((row) => ({
      minion: row.id,
      status: row.status as Away['status'],
      absence: describeAbsence(row, now),
      startBy: row.start_by,
    }));
    // A delivery that an absent minion never acknowledged cannot start any more. Whether it did is not worth 15 minutes.
    const isSilent = ({ status, startBy }: Away) => status === 'sent' && now > (startBy ?? now);
    const silent = open.away.filter((row, index) => isSilent(away[index]!) && this.#hasHadTimeToRejoin(row, now));
    const names = away.map(({ minion, status }) => `${minion} ${status}`).join('\n');
    return {
      answers: page.map(({ minion, startedAt, answer }) => ({
        minion,
        answer,
        didReturn: isReturn(answer.status, startedAt),
      })),
      cursor: page.at(-1)?.seq ?? cursor,
      away,
      awayDigest: isSurveyed ? names && createHash('sha256').update(names).digest('base64') : awayDigest,
      isOver: !hasMore && silent.length === open.count,
    };
  }

  #hasHadTimeToRejoin({ last_seen, left_at }: Presence, now: number): boolean {
    if (now - (left_at ?? now) < BLIP_MS) return false;
    return (last_seen ?? 0) >= this.#startedAt || now - this.#startedAt > REJOIN_MS;
  }
}

/** A step that was on its way when its orchestration was cancelled must not outlive it. */
async function requireOpen(db: Db, parent: string | undefined): Promise<void> {
  if (parent !== undefined && (await assignmentsOf(db, parent)).some(({ cancel_at }) => cancel_at !== null))
    throw new BrineError('job.cancelled', `the job ${parent} has been cancelled`);
}

async function noteAbsence(
  transaction: Transaction,
  jid: string,
  minion: Presence,
  isGone: boolean,
  startBy: number | null,
): Promise<Away> {
  const absence = describeAbsence(minion, transaction.now);
  if (isGone) await settle(transaction, { jid, minion: minion.id }, neverStarted(absence), ['queued']);
  return { minion: minion.id, status: isGone ? 'expired' : 'queued', absence, startBy };
}

function batchFor({ batch, safeBatch }: Submission, count: number): NewJob['batch'] {
  if (!batch)
    return safeBatch && count >= safeBatch.from
      ? { size: Math.ceil(safeBatch.size), wait: 0, failhard: false }
      : undefined;
  const of = ({ size, isPercent }: Share) => (isPercent ? (count * size) / 100 : size);
  const maxFailures = batch.maxFailures && Math.ceil(of(batch.maxFailures));
  const size = Math.min(count, Math.max(1, Math.floor(of(batch))));
  return { size, maxFailures, wait: batch.waitMs, failhard: batch.failhard };
}

function shuffled<T>(items: readonly T[]): T[] {
  return items
    .map((item) => ({ item, rank: randomInt(2 ** 47) }))
    .sort((left, right) => left.rank - right.rank)
    .map(({ item }) => item);
}
