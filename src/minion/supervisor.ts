// One job's processes, from the first worker to the answer: its time limits, a request to stop, and resuming.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, decodeSpec, explanation, type ProgressReport } from '../link/job.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { finishOff, type ProcessIdentity, signalTree, type Tree } from '../system/processes.ts';
import { removeScratchOf } from '../system/scratch.ts';
import { describeDuration } from '../system/time.ts';
import type { WorkOrder } from './daemon-api.ts';
import type { Journal, JournalEntry, StopReason } from './journal.ts';
import { judgeResume, type ResumeLimits } from './resume.ts';
import type { Worker } from './worker-process.ts';

export interface SupervisorParts {
  readonly journal: Journal;
  readonly log: Logger;
  readonly resumeLimits: ResumeLimits;
  startWorker(jid: string): Promise<Worker>;
  workOrder(job: Pick<WorkOrder, 'jid' | 'spec' | 'resume'>): Uint8Array;
  /** Keeps new state runs from getting ahead of one that is about to resume in this process. */
  reserveTurn(jid: string, spec: Uint8Array, worker: ProcessIdentity): Promise<void>;
  treeOf(jid: string, worker: ProcessIdentity | undefined): Tree;
  /** Resolves once a master has had its chance to cancel what this minion holds. */
  readonly hasJoined: Promise<unknown>;
  onStarted(jid: string, pid?: number): void;
}

/** An answer that may be large, and is read only when its turn to be sent has come. */
export interface Outcome {
  readonly bytes: number;
  load(): Answer;
}

export const outcomeOf = (answer: Answer): Outcome => ({ bytes: answer.value.length, load: () => answer });

/** If a shutdown is what ended the job's process, it reaches the daemon within this time. */
const RESUME_PAUSE_MS = 1000;
/** A run may be the very one that brings the network back, so it does not wait for a master for long. */
const JOIN_PATIENCE_MS = 5000;
const LIMITS_POLL_MS = 100;
/** A worker's reports are this far behind what it does. */
const REPORT_LAG_MS = 600;

export class Supervisor {
  #entry: JournalEntry | undefined;
  #progress: ProgressReport | undefined;
  #stirredAt = performance.now();
  #stopping: Promise<void> | undefined;

  constructor(
    private readonly parts: SupervisorParts,
    private readonly jid: string,
    entry: JournalEntry | undefined,
  ) {
    this.#entry = entry;
  }

  hear(progress: ProgressReport): void {
    [this.#progress, this.#stirredAt] = [progress, performance.now()];
  }

  stop(reason: StopReason): void {
    const { journal, log } = this.parts;
    if (this.#stopping || journal.answerBytes(this.jid) !== undefined) return;
    try {
      journal.markStopped(this.jid, reason);
      signalTree(this.#tree(), 'SIGTERM');
      this.#stopping = finishOff(() => this.#tree());
    } catch (error) {
      log.error(`Job ${this.jid} could not be stopped: ${messageOf(error)}`);
    }
  }

  async outcome(firstEnded: Promise<string>): Promise<Outcome> {
    const { jid } = this;
    const { journal, log } = this.parts;
    const timer = this.#watchLimits();
    let how = await firstEnded;
    for (let next; (next = await this.#resume(how));) how = await next.ended;
    clearInterval(timer);

    const [bytes, reason] = [journal.answerBytes(jid), journal.stopReason(jid)];
    if (bytes === undefined && reason) {
      // A job is reported as stopped only when nothing of it is left, also if a child ignores the first signal.
      await (this.#stopping ?? finishOff(() => this.#tree()));
      return outcomeOf(this.#explainStop(reason));
    }
    const interrupted = () => {
      const why = bytes === undefined ? `its process ${how}` : 'its result is damaged in the journal';
      log.warning(`Job ${jid} left no result: ${why}`);
      return explanation(
        'interrupted',
        'interrupted',
        `The job was interrupted: ${why}. It may have done some of its work.`,
      );
    };
    return { bytes: bytes ?? 0, load: () => journal.answer(jid) ?? interrupted() };
  }

  #tree(): Tree {
    return this.parts.treeOf(this.jid, this.#entry?.worker);
  }

  #watchLimits(): NodeJS.Timeout | undefined {
    const { spec, startedAt = Date.now() } = this.#entry ?? {};
    const { deadlineMs = Infinity, stallMs = Infinity } = spec ? decodeSpec(spec) : {};
    if (deadlineMs === Infinity && stallMs === Infinity) return undefined;
    return setInterval(() => {
      if (Date.now() - startedAt > deadlineMs) this.stop('deadline');
      else if (performance.now() - this.#stirredAt > stallMs + REPORT_LAG_MS) this.stop('stall');
    }, LIMITS_POLL_MS);
  }

  #explainStop(reason: StopReason): Answer {
    const { step, output } = this.#progress ?? {};
    const where = `${step ? ` Its last step was '${step}'.` : ''}${output ? ` Its last output:\n${output.trimEnd()}` : ''}`;
    if (reason === 'cancel')
      return explanation('cancelled', 'job.cancelled', `The job was stopped on request.${where}`);
    const { deadlineMs = 0, stallMs = 0 } = this.#entry ? decodeSpec(this.#entry.spec) : {};
    return reason === 'deadline'
      ? explanation(
          'timed_out',
          'job.deadline',
          `The job was ended at its deadline of ${describeDuration(deadlineMs)}.${where}`,
        )
      : explanation(
          'timed_out',
          'job.stalled',
          `The job was ended after ${describeDuration(stallMs)} without progress.${where}`,
        );
  }

  /** Hands a job with checkpoints to a new process, if it is unfinished and may have one. */
  async #resume(how: string): Promise<Worker | undefined> {
    const [{ jid }, entry] = [this, this.#entry];
    const { journal, log, resumeLimits } = this.parts;
    if (journal.answerBytes(jid) !== undefined) return undefined;
    removeScratchOf(this.#tree().marker!, log);
    const aliveAt = journal.stopReason(jid) ? undefined : journal.resumableSince(jid);
    const verdict = entry && aliveAt !== undefined && judgeResume(resumeLimits, entry.resumes, Date.now() - aliveAt);
    if (!verdict) return undefined;
    let worker: Worker | undefined;
    try {
      worker = await this.parts.startWorker(jid);
      await this.parts.reserveTurn(jid, entry.spec, worker.identity);
      await Promise.all([sleep(RESUME_PAUSE_MS), Promise.race([this.parts.hasJoined, sleep(JOIN_PATIENCE_MS)])]);
      if (journal.stopReason(jid)) return void worker.release();
      log.warning(`The process of job ${jid} ${how}. It ${verdict.refusal ? `stops: ${verdict.refusal}` : 'resumes'}`);
      journal.begin(jid, (this.#entry = { ...entry, worker: worker.identity, resumes: entry.resumes + 1 }));
      this.#stirredAt = performance.now();
      this.parts.onStarted(jid, worker.identity.pid);
      worker.release(this.parts.workOrder({ jid, spec: entry.spec, resume: { ...verdict, isResumed: true } }));
      return worker;
    } catch (error) {
      worker?.release();
      log.error(`Job ${jid} could not resume: ${messageOf(error)}`);
      return undefined;
    }
  }
}
