// Turns a job's steps and output into reports at a bounded rate, however chatty it is.
import type { Progress } from '../contract/context.ts';
import { MAX_PROGRESS_TEXT, type ProgressReport } from '../link/job.ts';

const EVERY_MS = 500;

export class ProgressReporter {
  #step: Progress;
  #stepBegan = performance.now();
  #output = '';
  #isDue = false;

  constructor(
    fun: string,
    private readonly report: (progress: ProgressReport) => void,
  ) {
    this.#step = { step: fun, done: 0, total: 1 };
  }

  readonly progress = (step: Progress): void => {
    [this.#step, this.#stepBegan, this.#output] = [step, performance.now(), ''];
    this.stir();
  };

  readonly output = (chunk: Buffer): void => {
    this.#output = (this.#output + chunk.subarray(-MAX_PROGRESS_TEXT).toString()).slice(-MAX_PROGRESS_TEXT);
    this.stir();
  };

  /** Shows that the job is alive. One that ends within the first interval reports nothing. */
  readonly stir = (): void => {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      const step = this.#step.step.slice(0, MAX_PROGRESS_TEXT);
      const stepMs = Math.round(performance.now() - this.#stepBegan);
      this.report({ ...this.#step, step, stepMs, ...(this.#output && { output: this.#output }) });
    }, EVERY_MS);
  };
}
