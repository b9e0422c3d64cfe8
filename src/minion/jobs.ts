// The daemon's side of a job, from its delivery to the master's receipt for its answer.
import { type Answer, decodeSpec, explanation, type ProgressReport } from '../link/job.ts';
import type { ParamsOf } from '../link/peer.ts';
import type { MinionApi } from '../link/protocol.ts';
import { failureCodeOf, messageOf } from '../system/failure.ts';
import { newJid } from '../system/jid.ts';
import type { Track } from '../system/stalls.ts';
import type { JournalEntry } from './journal.ts';
import { type Outcome, outcomeOf, Supervisor, type SupervisorParts } from './supervisor.ts';
import { adoptWorker, type Worker } from './worker-process.ts';

export type Delivery = ParamsOf<MinionApi, 'job.start'>;

/** A job as the desk knows it. `own` is set for one that the minion began itself. A torn record has no `spec`. */
export interface Job extends Pick<JournalEntry, 'startBy' | 'own'> {
  readonly jid: string;
  readonly spec: Uint8Array | undefined;
}

export interface JobDeskParts extends SupervisorParts {
  readonly track: Track;
  /** Not positive for no limit. */
  readonly maxWorkers: number;
  /** The latest that the master's clock can read. */
  masterNow(): number;
  /** For a job that is read-only, the way to run it in this process. */
  inProcess(jid: string, spec: Uint8Array): Promise<(() => Promise<Answer>) | undefined>;
  isResumable(spec: Uint8Array): Promise<boolean>;
  /** Called for a job that has run here, before `deliver`. */
  onResult(job: Job, outcome: Outcome): void;
  /** Returns once the master has committed the answer. */
  deliver(job: Job, outcome: Outcome): Promise<void>;
  onHasWork(hasWork: boolean): void;
}

type Waiting = Job & Pick<Delivery, 'spec' | 'now'>;

interface Held {
  readonly job: Job;
  isRunning: boolean;
  isWithdrawn?: boolean;
  /** Set once it is in the journal. */
  supervisor?: Supervisor;
}

/** Ids are kept a little past their start-by time, in case a repeated delivery is still on its way. */
const KEEP_ID_MS = 600_000;
const UNKNOWN_START_BY_MS = 7 * 86_400_000;

const neverStarted = (why: string) =>
  outcomeOf(explanation('expired', 'job.expired', `Minion did not return. [Expired] ${why}`));
const WITHDRAWN = neverStarted('The job was cancelled, and was not started.');

export class JobDesk {
  /** Jobs whose answers the master has not committed. */
  readonly #held = new Map<string, Held>();
  readonly #done: Map<string, number>;
  /** Deliveries that wait for `process_count_max`. They are not acknowledged, so they can still expire. */
  readonly #deferred = new Map<string, Waiting>();
  #workers = 0;

  constructor(private readonly parts: JobDeskParts) {
    this.#done = parts.journal.doneJobs();
  }

  /** Picks up the jobs that an earlier daemon left, running or finished. */
  recover(): void {
    for (const jid of this.parts.journal.openJids()) {
      const entry = this.parts.journal.entry(jid);
      const { spec, own, worker, startBy = Date.now() + UNKNOWN_START_BY_MS } = entry ?? {};
      this.#workers++;
      this.#hold({ jid, spec, own, startBy }, (held) => this.#supervise(held, entry, adoptWorker(worker)));
    }
  }

  /** The master's jobs that were started here and still owe it an answer. */
  heldJids(): string[] {
    return [...this.#held.values()].flatMap(({ job, supervisor }) => (supervisor && !job.own ? [job.jid] : []));
  }

  /** The journal is consulted before the time: a job that has started is never called expired. */
  accept(job: Waiting): void {
    const { jid } = job;
    const held = this.#held.get(jid);
    if (held) return held.supervisor && this.parts.onStarted(jid);
    this.#deferred.delete(jid);
    // Usually this crossed with the answer, and the master ignores the reply. If not, the master has lost its record.
    const repeat = explanation('lost', 'job.lost', 'The minion has already answered this job, and keeps no copy.');
    this.#hold(job, (own) =>
      this.#done.has(jid) ? this.parts.deliver(job, outcomeOf(repeat)) : this.#start(job, own),
    );
  }

  /** Starts a job of the minion's own, and returns its id. */
  begin(spec: Uint8Array, own: NonNullable<Job['own']>): string {
    const jid = newJid();
    this.accept({ jid, spec, own, startBy: 0, now: 0 });
    return jid;
  }

  cancel(jid: string, startBy: number): void {
    const held = this.#held.get(jid);
    if (held) {
      held.isWithdrawn = true;
      return held.supervisor?.stop('cancel');
    }
    this.#deferred.delete(jid);
    const job = { jid, startBy, spec: undefined };
    if (!this.#done.has(jid)) this.#hold(job, () => this.parts.deliver(job, WITHDRAWN));
  }

  /** Returns whether the master knows the job. */
  hear(jid: string, progress: ProgressReport): boolean {
    const held = this.#held.get(jid);
    held?.supervisor?.hear(progress);
    return !held?.job.own;
  }

  /** How many jobs of one entry of the schedule are running, or waiting to. */
  countScheduled(name: string): number {
    const running = [...this.#held.values()].flatMap(({ job, isRunning }) => (isRunning ? [job] : []));
    return [...running, ...this.#deferred.values()].filter(
      ({ own, spec }) => own && spec && decodeSpec(spec).schedule === name,
    ).length;
  }

  forgetOldIds(): void {
    for (const [jid, startBy] of this.#done) {
      if (this.parts.masterNow() < startBy + KEEP_ID_MS) continue;
      this.parts.journal.forget(jid, startBy);
      this.#done.delete(jid);
    }
  }

  #hold(job: Job, work: (held: Held) => Promise<Waiting | void>): void {
    const { journal, log, onHasWork } = this.parts;
    const { jid, startBy, own } = job;
    const held: Held = { job, isRunning: true };
    this.#held.set(jid, held);
    if (!own) onHasWork(true);
    const settle = (deferred: Waiting | void) => {
      if (deferred) return void this.#deferred.set(jid, deferred);
      if (!own) this.#done.set(jid, startBy);
      if (held.supervisor) journal.markDone(jid, startBy);
      if (held.supervisor && own) journal.forget(jid, startBy);
    };
    work(held)
      .then(settle)
      .catch((error) => log.error(`Job ${jid}: ${messageOf(error)}`))
      .finally(() => {
        this.#held.delete(jid);
        onHasWork([...this.#held.values()].some((each) => !each.job.own));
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

  /** Returns the job if it has to wait. */
  async #start(job: Waiting, held: Held): Promise<Waiting | void> {
    const { jid, startBy, spec, now, own } = job;
    const { journal, log } = this.parts;
    let worker: Worker | undefined;
    let [order, entry]: [Uint8Array?, JournalEntry?] = [];
    let hasSlot = false;
    try {
      const runHere = await this.parts.inProcess(jid, spec);
      if (held.isWithdrawn) return this.parts.deliver(job, WITHDRAWN);
      if (!own && Math.max(now, this.parts.masterNow()) > startBy) {
        log.warning(`Job ${jid} arrived after its start-by time, so it was not started`);
        return this.parts.deliver(job, neverStarted('The job reached it too late, and was not started.'));
      }
      if (runHere) return this.#finish(held, outcomeOf(await runHere()));
      if (this.#isFull) return job;
      this.#workers++;
      hasSlot = true;
      const isResumable = await this.parts.isResumable(spec);
      order = this.parts.workOrder({ jid, spec, resume: isResumable ? { isResumed: false } : undefined });
      // The process comes first so that the journal can name it, and its start-up hides the sync.
      worker = await this.parts.startWorker(jid);
      const begun = (entry = { startBy, spec, own, worker: worker.identity, resumes: 0, startedAt: Date.now() });
      await this.parts.track(`syncing job ${jid} to the journal`, () => journal.begin(jid, begun, { isResumable }));
    } catch (error) {
      worker?.release();
      if (hasSlot) this.#workers--;
      log.error(`Job ${jid} was not started: ${messageOf(error)}`);
      const why = `The job was not started: ${messageOf(error)}`;
      return this.#finish(held, outcomeOf(explanation('failed', failureCodeOf(error), why)));
    }
    if (!own) this.parts.onStarted(jid, worker.identity.pid);
    worker.release(order);
    return this.#supervise(held, entry, worker.ended);
  }

  async #supervise(held: Held, entry: JournalEntry | undefined, ended: Promise<string>): Promise<void> {
    held.supervisor = new Supervisor(this.parts, held.job.jid, entry);
    if (held.isWithdrawn) held.supervisor.stop('cancel');
    const outcome = await held.supervisor.outcome(ended);
    this.#workers--;
    this.#startDeferred();
    return this.#finish(held, outcome);
  }

  #finish(held: Held, outcome: Outcome): Promise<void> {
    held.isRunning = false;
    this.parts.onResult(held.job, outcome);
    return this.parts.deliver(held.job, outcome);
  }
}
