// The daemon's side of a job, from its delivery to the master's receipt for its answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, explanation } from '../link/job.ts';
import type { ParamsOf } from '../link/peer.ts';
import type { MinionApi } from '../link/protocol.ts';
import { failureCodeOf, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { finishOff, type ProcessIdentity, type Tree } from '../system/processes.ts';
import type { Track } from '../system/stalls.ts';
import type { WorkOrder } from './daemon-api.ts';
import type { Journal } from './journal.ts';
import type { Outbox } from './outbox.ts';
import { judgeResume, type ResumeLimits } from './resume.ts';
import { adoptWorker, type Worker } from './worker-process.ts';

export type Delivery = ParamsOf<MinionApi, 'job.start'>;

export interface JobDeskParts {
  readonly journal: Journal;
  readonly outbox: Outbox;
  readonly log: Logger;
  readonly track: Track;
  /** Not positive for no limit. */
  readonly maxWorkers: number;
  readonly resumeLimits: ResumeLimits;
  /** The latest that the master's clock can read. */
  masterNow(): number;
  /** For a job that is read-only, the way to run it in this process. */
  inProcess(delivery: Delivery): Promise<(() => Promise<Answer>) | undefined>;
  startWorker(jid: string): Promise<Worker>;
  isResumable(spec: Uint8Array): Promise<boolean>;
  workOrder(job: Pick<WorkOrder, 'jid' | 'spec' | 'resume'>): Uint8Array;
  /** Keeps new state runs from getting ahead of one that is about to resume in this process. */
  reserveTurn(jid: string, spec: Uint8Array, worker: ProcessIdentity): Promise<void>;
  treeOf(jid: string, worker: ProcessIdentity | undefined): Tree;
  onStarted(jid: string, pid?: number): void;
  onHasWork(hasWork: boolean): void;
}

/** Ids are kept a little past their start-by time, in case a repeated delivery is still on its way. */
const KEEP_ID_MS = 600_000;
const UNKNOWN_START_BY_MS = 7 * 86_400_000;
/** If a shutdown is what ended the job's process, it reaches the daemon within this time. */
const RESUME_PAUSE_MS = 1000;

export class JobDesk {
  /** Jobs whose answers the master has not committed, and whether each is in the journal. */
  readonly #held = new Map<string, { isJournaled: boolean }>();
  readonly #done: Map<string, number>;
  /** Deliveries that wait for `process_count_max`. They are not acknowledged, so they can still expire. */
  readonly #deferred = new Map<string, Delivery>();
  #workers = 0;

  constructor(private readonly parts: JobDeskParts) {
    this.#done = parts.journal.doneJobs();
  }

  /** Picks up the jobs that an earlier daemon left, running or finished. */
  recover(): void {
    for (const jid of this.parts.journal.openJids()) {
      const { worker, startBy = Date.now() + UNKNOWN_START_BY_MS } = this.parts.journal.entry(jid) ?? {};
      this.#workers++;
      this.#hold(jid, startBy, () => this.#supervise(jid, worker, adoptWorker(worker)), true);
    }
  }

  /** The jobs that were started here and still owe the master an answer. */
  heldJids(): string[] {
    return [...this.#held].flatMap(([jid, { isJournaled }]) => (isJournaled ? [jid] : []));
  }

  /** The journal is consulted before the time: a job that has started is never called expired. */
  accept(delivery: Delivery): void {
    const { jid, startBy } = delivery;
    const held = this.#held.get(jid);
    if (held) return held.isJournaled ? this.parts.onStarted(jid) : undefined;
    this.#deferred.delete(jid);
    // Usually this crossed with the answer, and the master ignores the reply. If not, the master has lost its record.
    const repeat = explanation('lost', 'job.lost', 'The minion has already answered this job, and keeps no copy.');
    this.#hold(jid, startBy, () => (this.#done.has(jid) ? this.#send(jid, repeat) : this.#start(delivery)));
  }

  forgetOldIds(): void {
    for (const [jid, startBy] of this.#done) {
      if (this.parts.masterNow() < startBy + KEEP_ID_MS) continue;
      this.parts.journal.forget(jid, startBy);
      this.#done.delete(jid);
    }
  }

  #hold(jid: string, startBy: number, work: () => Promise<Delivery | void>, isJournaled = false): void {
    const job = { isJournaled };
    this.#held.set(jid, job);
    this.parts.onHasWork(true);
    const settle = (deferred: Delivery | void) => {
      if (deferred) return void this.#deferred.set(jid, deferred);
      this.#done.set(jid, startBy);
      if (job.isJournaled) this.parts.journal.markDone(jid, startBy);
    };
    work()
      .then(settle)
      .catch((error) => this.parts.log.error(`Job ${jid}: ${messageOf(error)}`))
      .finally(() => {
        this.#held.delete(jid);
        this.parts.onHasWork(this.#held.size > 0);
        this.#startDeferred();
      });
  }

  get #isFull(): boolean {
    return this.parts.maxWorkers > 0 && this.#workers >= this.parts.maxWorkers;
  }

  #startDeferred(): void {
    const [next] = this.#deferred.values();
    if (next && !this.#isFull) this.accept(next);
  }

  /** Returns the delivery if it has to wait. */
  async #start(delivery: Delivery): Promise<Delivery | void> {
    const { jid, startBy, spec, now } = delivery;
    const { journal, log } = this.parts;
    let worker: Worker | undefined;
    let order: Uint8Array;
    let hasSlot = false;
    try {
      const runHere = await this.parts.inProcess(delivery);
      if (Math.max(now, this.parts.masterNow()) > startBy) {
        log.warning(`Job ${jid} arrived after its start-by time, so it was not started`);
        const why = 'Minion did not return. [Expired] The job reached it too late, and was not started.';
        return this.#send(jid, explanation('expired', 'job.expired', why));
      }
      if (runHere) return this.#send(jid, await runHere());
      if (this.#isFull) return delivery;
      this.#workers++;
      hasSlot = true;
      const isResumable = await this.parts.isResumable(spec);
      order = this.parts.workOrder({ jid, spec, resume: isResumable ? { isResumed: false } : undefined });
      // The process comes first so that the journal can name it, and its start-up hides the sync.
      worker = await this.parts.startWorker(jid);
      const entry = { startBy, spec, worker: worker.identity, resumes: 0 };
      await this.parts.track(`syncing job ${jid} to the journal`, () => journal.begin(jid, entry, { isResumable }));
    } catch (error) {
      worker?.release();
      if (hasSlot) this.#workers--;
      log.error(`Job ${jid} was not started: ${messageOf(error)}`);
      return this.#send(
        jid,
        explanation('failed', failureCodeOf(error), `The job was not started: ${messageOf(error)}`),
      );
    }
    this.#held.get(jid)!.isJournaled = true;
    this.parts.onStarted(jid, worker.identity.pid);
    worker.release(order);
    return this.#supervise(jid, worker.identity, worker.ended);
  }

  async #supervise(jid: string, worker: ProcessIdentity | undefined, ended: Promise<string>): Promise<void> {
    const { journal, outbox, log } = this.parts;
    const how = await ended;
    const bytes = journal.answerBytes(jid);
    const isCancelled = bytes === undefined && journal.isCancelled(jid);
    const successor = bytes === undefined && !isCancelled && (await this.#resume(jid, how));
    if (successor) return this.#supervise(jid, successor.identity, successor.ended);
    // A job is reported as cancelled only when nothing of it is left, also if a child ignores the first signal.
    if (isCancelled) await finishOff(() => this.parts.treeOf(jid, worker));
    this.#workers--;
    this.#startDeferred();
    if (isCancelled)
      return this.#send(jid, explanation('cancelled', 'job.cancelled', 'The job was stopped on request.'));
    return outbox.deliver(jid, bytes ?? 0, () => {
      const answer = journal.answer(jid);
      if (answer) return answer;
      const why = bytes === undefined ? `its process ${how}` : 'its result is damaged in the journal';
      log.warning(`Job ${jid} left no result: ${why}`);
      return explanation(
        'interrupted',
        'interrupted',
        `The job was interrupted: ${why}. It may have done some of its work.`,
      );
    });
  }

  /** Hands a job with checkpoints to a new process, if it may have one. */
  async #resume(jid: string, how: string): Promise<Worker | undefined> {
    const { journal, log, resumeLimits } = this.parts;
    const [entry, aliveAt] = [journal.entry(jid), journal.resumableSince(jid)];
    const verdict = entry && aliveAt !== undefined && judgeResume(resumeLimits, entry.resumes, Date.now() - aliveAt);
    if (!verdict) return undefined;
    const resume = { ...verdict, isResumed: true };
    let worker: Worker | undefined;
    try {
      worker = await this.parts.startWorker(jid);
      await this.parts.reserveTurn(jid, entry.spec, worker.identity);
      await sleep(RESUME_PAUSE_MS);
      log.warning(`The process of job ${jid} ${how}. It ${resume.refusal ? `stops: ${resume.refusal}` : 'resumes'}`);
      journal.begin(jid, { ...entry, worker: worker.identity, resumes: entry.resumes + 1 });
      this.parts.onStarted(jid, worker.identity.pid);
      worker.release(journal.isCancelled(jid) ? undefined : this.parts.workOrder({ jid, spec: entry.spec, resume }));
      return worker;
    } catch (error) {
      worker?.release();
      log.error(`Job ${jid} could not resume: ${messageOf(error)}`);
      return undefined;
    }
  }

  #send(jid: string, answer: Answer): Promise<void> {
    return this.parts.outbox.deliver(jid, answer.value.length, () => answer);
  }
}
