// Lets the answers to one fan-out share a commit: a commit costs as much as dozens of answers.
import { type ArrivedAnswer, type Receipt, recordAnswers } from '../store/answers.ts';
import type { Store } from '../store/store.ts';

/** The longest that an answer waits for others. */
const LINGER_MS = 8;
/** Whoever has not answered by now is running something slow, and is not waited for. */
const QUICK_MS = 100;

export class AnswerDesk {
  #awaited = 0;
  #heardAt = -Infinity;
  #held: (() => void)[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly store: Store) {}

  expect(count: number): void {
    this.#awaited = this.#stillAwaited() + count;
  }

  record(answer: ArrivedAnswer): Promise<Receipt> {
    return new Promise((resolve) => {
      this.#held.push(() => resolve(this.store.writeJointly(recordAnswers, answer)));
      this.#awaited = Math.max(0, this.#stillAwaited() - 1);
      if (this.#awaited === 0) this.#release();
      else this.#timer ??= setTimeout(() => this.#release(), LINGER_MS);
    });
  }

  #stillAwaited(): number {
    const [before, now] = [this.#heardAt, performance.now()];
    this.#heardAt = now;
    return now - before < QUICK_MS ? this.#awaited : 0;
  }

  #release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const write of this.#held.splice(0)) write();
  }
}
