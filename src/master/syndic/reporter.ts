// Tells the upper master what happens here, for as long as one connection lasts. The event log is the outbox.
import * as z from 'zod/mini';
import { progressSchema } from '../../link/job.ts';
import { MAX_JOB_BYTES, MAX_RESULT_BYTES } from '../../link/limits.ts';
import type { Requester } from '../../link/peer.ts';
import type { MasterApi } from '../../link/protocol.ts';
import { type AnswerReport, MAX_RELAYED_EVENT_BYTES, type Report, type RunningReport } from '../../link/syndic.ts';
import { lost } from '../../store/assignments.ts';
import { type EventRow, eventsAfter } from '../../store/events.ts';
import { jobRow } from '../../store/jobs.ts';
import { ownJobPrefix } from '../../store/own-jobs.ts';
import { answerEventsOf, runningRelayed } from '../../store/relayed-jobs.ts';
import type { Store } from '../../store/store.ts';
import { answerOfEvent } from '../../store/stored-answers.ts';
import { minionsByJob } from '../../store/syndic-jobs.ts';
import { inBatches } from './batches.ts';
import { isAboutMinion } from './claims.ts';
import type { RosterSender } from './roster-sender.ts';

const PAGE_EVENTS = 200;
const PROGRESS_MS = 400;

const storedProgress = z.extend(progressSchema, { since: z.optional(z.number()) });

function bytesOf(report: Report): number {
  if (report.kind === 'running') return 0;
  return report.kind === 'event'
    ? report.data.length
    : report.answer.value.length + ('spec' in report ? report.spec.length : 0);
}

export class Reporter {
  #running = new Map<string, string>();
  #runningAt = -Infinity;
  #isSquared = false;

  /** `place.seq` is the last event that the upper master has committed. */
  constructor(
    private readonly store: Store,
    private readonly request: Requester<MasterApi>,
    readonly roster: RosterSender,
    private readonly place: { seq: number },
  ) {}

  async sendNews(): Promise<void> {
    for (let hasMore = true; hasMore;) {
      // The roster is read after the page and sent before it, so a result never overtakes the grains that its job changed.
      const page = await eventsAfter(this.store.db, this.place.seq, PAGE_EVENTS);
      const haveSomeGone = await this.roster.sendChanges();
      await this.#send(this.#reportsOf(page));
      this.place.seq = Math.max(this.place.seq, page.at(-1)?.seq ?? 0);
      // Their last words may have come after the page was read.
      hasMore = page.length === PAGE_EVENTS || haveSomeGone;
      await this.#sendRunning();
    }
    if (!this.#isSquared) await this.#send(this.#missedAnswers());
    this.#isSquared = true;
    await this.roster.sendRemovals();
  }

  async #send(reports: AsyncIterable<Report> | Iterable<Report>): Promise<void> {
    for await (const batch of inBatches(reports, bytesOf)) await this.request('syndic.report', batch);
  }

  async *#reportsOf(events: readonly EventRow[]): AsyncGenerator<Report> {
    const { db } = this.store;
    let job: Awaited<ReturnType<typeof jobRow>>;
    for (const { seq, at, tag, minion, jid, data } of events) {
      if (minion === null) continue;
      if (data && data.length <= MAX_RELAYED_EVENT_BYTES && isAboutMinion(minion, tag))
        yield { kind: 'event', minion, key: `${at}/${seq}`, tag, data, jid };
      if (data || jid === null) continue;

      if (job?.jid !== jid) job = await jobRow(db, jid);
      if (job?.is_relayed) yield* this.#answerAt(jid, seq);
      else if (job?.idempotency_key?.startsWith(ownJobPrefix(minion))) {
        const { spec } = job;
        for await (const { answer } of this.#answerAt(jid, seq))
          if (spec.length <= MAX_JOB_BYTES && spec.length + answer.value.length <= MAX_RESULT_BYTES)
            yield { kind: 'record', jid, minion, spec, answer };
      }
    }
  }

  /** Nothing, if a later answer has replaced it. */
  async *#answerAt(jid: string, seq: number): AsyncGenerator<AnswerReport> {
    const stored = await answerOfEvent(this.store.db, jid, seq);
    if (!stored) return;
    this.#running.delete(`${jid}/${stored.minion}`);
    yield { kind: 'answer', jid, minion: stored.minion, answer: stored.answer, hasStarted: stored.startedAt !== null };
  }

  /** Whatever the upper master still waits for and the log will not bring, as after a time without `syndic_master`. */
  async *#missedAnswers(): AsyncGenerator<Report> {
    const answer = lost('Its syndic has no record of the job.');
    for (const [jid, minions] of minionsByJob(await this.request('syndic.owed', null))) {
      const events = await answerEventsOf(this.store.db, jid);
      for (const minion of minions) {
        const seq = events.get(minion);
        if (seq === undefined) yield { kind: 'answer', jid, minion, answer, hasStarted: false };
        else if (seq !== null) yield* this.#answerAt(jid, seq);
      }
    }
  }

  /** Starts and progress leave no events, so they are found by comparing rows. */
  async #sendRunning(): Promise<void> {
    if (performance.now() - this.#runningAt < PROGRESS_MS) return;
    const [running, reports] = [new Map<string, string>(), [] as RunningReport[]];
    for (const { jid, minion, pid, progress: stored, left_at } of await runningRelayed(this.store.db)) {
      // A minion's return takes the job out of `lost` above, where it may have been given up sooner than here.
      const [name, state] = [`${jid}/${minion}`, `${left_at} ${stored}`];
      running.set(name, state);
      if (this.#running.get(name) === state) continue;
      const progress = stored === null ? undefined : storedProgress.parse(JSON.parse(stored));
      if (progress)
        progress.stepMs = Math.min(2 ** 48, Math.max(0, Math.round(this.store.now() - (progress.since ?? Infinity))));
      reports.push({ kind: 'running', jid, minion, pid, progress });
    }
    await this.#send(reports);
    [this.#running, this.#runningAt] = [running, performance.now()];
  }
}
