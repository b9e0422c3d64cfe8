// Hands answers to the master, for as long as it takes.
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_FRAME_BYTES } from '../link/limits.ts';
import type { Requester } from '../link/peer.ts';
import type { MasterApi } from '../link/protocol.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import type { Job } from './jobs.ts';
import type { Outcome } from './supervisor.ts';

const RETRY_MS = 2000;
/** A schedule goes on while the master is away, and must not fill the disk with results for it. */
const MAX_OWN_WAITING = 200;

export class Outbox {
  /** One answer at a time in each lane bounds memory, and neither a large answer nor a backlog holds up the others. */
  readonly #lanes = { small: Promise.resolve(), large: Promise.resolve(), own: Promise.resolve() };
  #ownWaiting = 0;
  #isOverflowing = false;

  /** Without `request` there is no master. */
  constructor(
    private readonly request: Requester<MasterApi> | undefined,
    private readonly log: Logger,
  ) {}

  /** Returns once the master has committed the answer. It is loaded only when its turn has come. */
  async deliver({ jid, spec, own }: Omit<Job, 'startBy'>, { bytes, load }: Outcome): Promise<void> {
    const { request } = this;
    if (!request || own === 'unrecorded') return;
    const finish = () => request('job.finish', { jid, answer: load() });
    // An older master gives no turns, and takes the answer without one.
    const inTurn = () => request('job.turn', { bytes }).then(finish, finish);
    if (!own || !spec)
      return bytes > MAX_FRAME_BYTES ? this.#insist(jid, 'large', inTurn) : this.#insist(jid, 'small', finish);

    const wasOverflowing = this.#isOverflowing;
    this.#isOverflowing = this.#ownWaiting >= MAX_OWN_WAITING;
    if (this.#isOverflowing && !wasOverflowing)
      this.log.error(`${MAX_OWN_WAITING} results of scheduled jobs wait for the master, so later ones are not kept`);
    if (this.#isOverflowing) return;
    this.#ownWaiting++;
    await this.#insist(jid, 'own', () => request('job.record', { key: jid, spec, answer: load() }));
    this.#ownWaiting--;
  }

  async #insist(jid: string, lane: 'small' | 'large' | 'own', send: () => Promise<unknown>): Promise<void> {
    for (let attempt = 0; ; attempt++) {
      const turn = this.#lanes[lane].then(async () => void (await send()));
      this.#lanes[lane] = turn.catch(() => {});
      try {
        return await turn;
      } catch (error) {
        if (attempt === 0)
          this.log.warning(`The master did not take the answer to job ${jid}, so it is kept: ${messageOf(error)}`);
        await sleep(RETRY_MS);
      }
    }
  }
}
