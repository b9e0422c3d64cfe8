// Hands answers to the master, for as long as it takes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../link/job.ts';
import { MAX_FRAME_BYTES } from '../link/limits.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';

const RETRY_MS = 2000;

export class Outbox {
  /** One answer at a time in each lane bounds memory, and a large answer does not hold up the small ones. */
  readonly #lanes = { small: Promise.resolve(), large: Promise.resolve() };

  constructor(
    private readonly send: (jid: string, answer: Answer) => Promise<unknown>,
    private readonly log: Logger,
  ) {}

  /** Returns once the master has committed the answer. `load` is called only when its turn has come. */
  async deliver(jid: string, bytes: number, load: () => Answer): Promise<void> {
    const lane = bytes > MAX_FRAME_BYTES ? 'large' : 'small';
    for (let attempt = 0; ; attempt++) {
      const turn = this.#lanes[lane].then(async () => void (await this.send(jid, load())));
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
