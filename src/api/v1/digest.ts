// Sums up many minions' results: why they failed, what changed, and which states took the time.
import * as z from 'zod/mini';
import { about, anyValue } from '../../client/job-request.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, equals, type Value } from '../../lang/values.ts';
import type { failureSchema } from './answers.ts';
import { Excerpt } from './excerpt.ts';
import { type TimedState, timedStates } from './state-runs.ts';

const SAMPLES = 3;
const SAMPLE_CHARACTERS = 4000;
const MESSAGE_CHARACTERS = 1000;
const NAME_CHARACTERS = 300;
const MAX_STATES = 2000;

export const causeSchema = z.object({
  code: z.string(),
  state: about('Null where the job failed as a whole.', z.nullable(z.string())),
  hint: z.string(),
  retryable: z.boolean(),
  message: z.string(),
  message_from: about('The one minion that the message is from.', z.string()),
  minions: z.array(z.string()),
});

export const stateSumSchema = z.object({
  id: z.string(),
  function: z.string(),
  runs: z.int(),
  failed: about('Without those that only follow from a failed requisite.', z.int()),
  changed: about('With the changes that a dry run predicts.', z.int()),
  start_ms: about('The sum over its runs, each from the start of the first state.', z.number()),
  duration_ms: about('The sum over its runs.', z.number()),
  slowest: z.object({ minion: z.string(), duration_ms: z.number() }),
  samples: about(
    `Up to ${SAMPLES} of its changes that differ.`,
    z.array(z.object({ minion: z.string(), comment: z.string(), changes: anyValue })),
  ),
});

type Failure = z.output<typeof failureSchema>;

const short = (text: string, length: number) => (text.length > length ? new Excerpt(length).text(text) : text);

/** A state that failed only because another did is no cause, as in the summary that `brine` prints. */
const isRootFailure = ({ result, failure }: TimedState) => result === false && failure?.code !== 'requisite.failed';

function messageOf(value: Value): string {
  const stderr = value instanceof Dict && value.get('stderr');
  const said = asList(new Excerpt(MESSAGE_CHARACTERS).value(stderr || value));
  return said.map(str).join('\n');
}

export class Digest {
  readonly #causes = new Map<string, z.output<typeof causeSchema>>();
  readonly #states = new Map<string, z.output<typeof stateSumSchema>>();

  get sums() {
    return { causes: [...this.#causes.values()], states: [...this.#states.values()] };
  }

  addFailure(minion: string, value: Value, failure: Failure): void {
    const roots = (timedStates(value) ?? []).filter(isRootFailure);
    for (const { id, comment, changes, failure: own } of roots) {
      const stderr = changes instanceof Dict && changes.get('stderr');
      const message = () => messageOf(stderr ? `${comment}\n${str(stderr)}` : comment);
      this.#blame(minion, short(id, NAME_CHARACTERS), own, 'state.failed', message);
    }
    if (roots.length === 0) this.#blame(minion, null, failure, 'job.lost', () => messageOf(value));
  }

  addStates(minion: string, value: Value): void {
    for (const state of timedStates(value) ?? []) this.#count(minion, state);
  }

  #blame(minion: string, state: string | null, failure: Failure, usual: string, message: () => string): void {
    const { code = usual, hint = '', retryable = false } = failure ?? {};
    const key = JSON.stringify([code, state]);
    const known = this.#causes.get(key);
    if (known && known.minions.at(-1) !== minion) known.minions.push(minion);
    if (!known && this.#causes.size < MAX_STATES)
      this.#causes.set(key, {
        code,
        state,
        hint,
        retryable,
        message: message(),
        message_from: minion,
        minions: [minion],
      });
  }

  #count(minion: string, state: TimedState): void {
    const [id, fun] = [short(state.id, NAME_CHARACTERS), short(`${state.module}.${state.fun}`, NAME_CHARACTERS)];
    const key = `${fun}\n${id}`;
    let sum = this.#states.get(key);
    if (!sum) {
      if (this.#states.size >= MAX_STATES) return;
      const zeros = { runs: 0, failed: 0, changed: 0, start_ms: 0, duration_ms: 0 };
      this.#states.set(key, (sum = { id, function: fun, ...zeros, slowest: { minion, duration_ms: 0 }, samples: [] }));
    }
    sum.runs++;
    sum.start_ms += state.startMs;
    sum.duration_ms += state.durationMs;
    if (isRootFailure(state)) sum.failed++;
    if (state.durationMs > sum.slowest.duration_ms) sum.slowest = { minion, duration_ms: state.durationMs };
    if (!state.changed && state.result !== null) return;
    sum.changed++;
    if (sum.samples.length >= SAMPLES) return;
    const changes = state.changed ? new Excerpt(SAMPLE_CHARACTERS).value(state.changes) : null;
    if (!sum.samples.some((sample) => equals(sample.changes, changes)))
      sum.samples.push({ minion, comment: short(state.comment, MESSAGE_CHARACTERS), changes });
  }
}
