// Runs the stored jobs whose target is the master, and takes over those of a master that has died.
import { type Control, controlApi } from '../../client/control-api.ts';
import { readResult } from '../../client/follow.ts';
import { encodeValue } from '../../link/codec.ts';
import { type Answer, explanation, MASTER_ID } from '../../link/job.ts';
import { forwardTo, type Handlers } from '../../link/peer.ts';
import { recordProgress } from '../../store/assignments.ts';
import * as runs from '../../store/runs.ts';
import type { Transaction } from '../../store/store.ts';
import { BrineError, failure, failureCodeOf, messageOf } from '../../system/failure.ts';
import { removeScratchOf } from '../../system/scratch.ts';
import { revealSecrets } from '../access/secret-arguments.ts';
import type { Chores } from '../chores.ts';
import type { Lease } from '../lease.ts';
import { isOwnRunner } from '../runners/index.ts';
import type { Services } from '../services.ts';
import { sharingExtensions } from '../shared-extensions.ts';
import { isOrchestration, needsProcess, type RunMasterApi } from './api.ts';
import { runMarker, startRunProcess } from './process.ts';

const POLL_MS = 1000;
/** On each master. The steps of an orchestration are let through beyond these, since it waits for them. */
const MAX_PROCESSES = 16;
const MAX_RUNNERS = 200;
const MAX_ATTEMPTS = 10;
/** Calling one of these twice comes to the same as calling it once: what they submit or send has the run's key. */
const REPEATABLE =
  /^(runner\.(event\.send|salt\.execute|(cache|cluster|doc|fileserver|jobs|manage|mine|pillar|reactor|saltutil|test)\..*)|wheel\.key\..*)$/;

export class RunService {
  readonly #running = new Map<string, { hasProcess: boolean; kill(): void }>();
  #look = () => {};

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
    private readonly control: Control,
    private readonly script: URL,
  ) {}

  start(chores: Chores): void {
    const look = (this.#look = chores.every(POLL_MS, 'starting its own jobs', () => this.#catchUp()));
    chores.onStop(() => this.#running.forEach(({ kill }) => kill()));
    chores.onStop(
      this.services.store.onNews(
        ({ deliveries, cancellations, isVague }) =>
          (isVague || deliveries.has(MASTER_ID) || cancellations.has(MASTER_ID)) && look(),
      ),
    );
    look();
  }

  async #catchUp(): Promise<void> {
    const [{ store }, lease] = [this.services, this.lease.id];
    const before = [...this.#running];
    const held = await runs.heldRuns(store.db, lease);
    for (const [jid, { kill }] of before) if (held.get(jid) !== false) kill();
    // A claim whose commit broke off may have gone through without this master's knowing.
    const unattended = [...held.keys()].filter((jid) => !before.some(([each]) => each === jid));
    if (unattended.length === 0 && !(await runs.hasUnclaimedRuns(store.db))) return;

    const claimed = await store.write(async (transaction) => {
      const stillHeld = await runs.heldRuns(transaction.db, lease);
      for (const jid of unattended) if (stillHeld.has(jid)) await runs.releaseRun(transaction, jid);
      return runs.claimRuns(transaction, lease, { mayRepeat, hasRoomFor: this.#room() });
    });
    for (const run of claimed) void this.#carryOut(run, lease);
  }

  #room(): runs.RunPolicy['hasRoomFor'] {
    let processes = [...this.#running.values()].filter(({ hasProcess }) => hasProcess).length;
    let runners = this.#running.size - processes;
    return ({ spec }, isStep) =>
      (this.#needsProcess(String(spec.fun)) ? processes++ < MAX_PROCESSES : runners++ < MAX_RUNNERS) || isStep;
  }

  #needsProcess(fun: string): boolean {
    return needsProcess(fun) || isOwnRunner(this.services.config, fun);
  }

  async #carryOut(stored: runs.Run, lease: string): Promise<void> {
    const run = { ...stored, spec: revealSecrets(stored.spec) };
    const { store, config, log } = this.services;
    const { jid, spec } = run;
    const fun = String(spec.fun);
    /** A master that has lost the run changes nothing of it. */
    const write = (work: (transaction: Transaction) => Promise<unknown>) =>
      store.insist(async (transaction) => {
        const isHeld = (await runs.heldRuns(transaction.db, lease, jid)).has(jid);
        if (isHeld) await work(transaction);
        return isHeld;
      });
    log.log(run.attempts > 0 ? 'warning' : 'info', `Job ${jid}: ${fun} ${run.attempts > 0 ? 'resumes' : 'starts'}`);
    try {
      const share = sharingExtensions(config);
      const child = this.#needsProcess(fun) && startRunProcess(this.script, config, run, this.#handlers(jid, write));
      this.#running.set(jid, { hasProcess: Boolean(child), kill: child ? child.kill : () => {} });
      const answer = await (child ? child.answer : this.#callRunner(run)).catch((error) =>
        explanation('failed', failureCodeOf(error), `ERROR: ${messageOf(error)}`),
      );
      if (child && !answer) removeScratchOf(runMarker(config, jid), log);
      const wasHeld = await write(async (transaction) => {
        if (child) await share(transaction);
        await (answer ? runs.finishRun(transaction, jid, answer) : runs.releaseRun(transaction, jid));
      });
      // Nobody waits for a reaction or a scheduled job, so the log is where its failure is noticed.
      if (wasHeld && answer && answer.status !== 'succeeded')
        log.warning(`Job ${jid}: ${fun}, for ${spec.user}, failed: ${whyFailed(answer)}`);
    } catch (error) {
      log.error(`Job ${jid} was not recorded as finished: ${messageOf(error)}`);
    } finally {
      this.#running.delete(jid);
      this.#look();
    }
  }

  async #callRunner({ jid, spec }: runs.Run): Promise<Answer> {
    const [, kind, fun = ''] = /^(\w+)\.(.*)$/s.exec(String(spec.fun)) ?? [];
    const call = { fun, arg: encodeValue(spec.arg), user: spec.user, key: `run/${jid}`, cause: jid, isStored: true };
    const {
      isFailure,
      jid: _,
      ...result
    } = await this.control('runner.call', {
      ...call,
      kind: kind === 'wheel' ? kind : 'runner',
    });
    if (!isFailure) return { ...result, status: 'succeeded', retcode: 0 };
    return { ...result, status: 'failed', retcode: 1, failure: failure('function.failed') };
  }

  #handlers(
    jid: string,
    write: (work: (transaction: Transaction) => Promise<unknown>) => Promise<boolean>,
  ): Handlers<RunMasterApi> {
    const { store } = this.services;
    return {
      ...forwardTo(controlApi, this.control),
      'checkpoint.read': async (seq) => (await runs.checkpointAt(store.db, jid, seq)) ?? null,
      async 'checkpoint.save'({ seq, notes }) {
        if (await write((transaction) => runs.saveCheckpoint(transaction, jid, seq, notes))) return null;
        throw new BrineError('interrupted', 'another master has taken the job over');
      },
      'run.progress': (progress) =>
        store.write((transaction) => recordProgress(transaction, { jid, minion: MASTER_ID }, progress)),
    };
  }
}

/** Never the result itself, which may hold secrets, unless that is an error's message. */
function whyFailed({ value, failure: cause, status }: Answer): string {
  const result = readResult(value);
  return typeof result === 'string' && result.startsWith('ERROR: ')
    ? result.slice('ERROR: '.length).split('\n', 1)[0]!
    : `${cause?.code ?? status}. jobs.lookup_jid has its result`;
}

function mayRepeat({ spec, attempts }: runs.Run): boolean {
  return attempts < MAX_ATTEMPTS && (isOrchestration(String(spec.fun)) || REPEATABLE.test(String(spec.fun)));
}
