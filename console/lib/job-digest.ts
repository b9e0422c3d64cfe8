// Adds up the pages of a job's digest.
import type { Reply } from './wire.ts';

type Page = Reply<'getJobDigest'>;
export type Cause = Page['causes'][number];
export type StateSum = Page['states'][number];

const SAMPLES = 3;

export interface Digest {
  readonly causes: readonly Cause[];
  readonly states: readonly StateSum[];
  readonly answers: number;
  readonly cursor: number;
  readonly hasMore: boolean;
}

export const NO_DIGEST: Digest = { causes: [], states: [], answers: 0, cursor: 0, hasMore: false };

export const causeKey = ({ code, state }: Cause) => (state === null ? code : `${code} in ${state}`);
export const stateKey = (state: StateSum) => `${state.function} ${state.id}`;

function merged<T>(items: readonly T[], keyOf: (item: T) => string, add: (known: T, more: T) => T): T[] {
  const byKey = new Map<string, T>();
  for (const item of items) {
    const known = byKey.get(keyOf(item));
    byKey.set(keyOf(item), known ? add(known, item) : item);
  }
  return [...byKey.values()];
}

function addStates(known: StateSum, more: StateSum): StateSum {
  const samples = merged(
    [...known.samples, ...more.samples],
    ({ changes }) => JSON.stringify(changes),
    (first) => first,
  );
  return {
    ...known,
    runs: known.runs + more.runs,
    failed: known.failed + more.failed,
    changed: known.changed + more.changed,
    start_ms: known.start_ms + more.start_ms,
    duration_ms: known.duration_ms + more.duration_ms,
    slowest: more.slowest.duration_ms > known.slowest.duration_ms ? more.slowest : known.slowest,
    samples: samples.slice(0, SAMPLES),
  };
}

export function advanceDigest(digest: Digest, page: Page): Digest {
  if (page.minions.length === 0 && !digest.hasMore) return digest;
  // A late result takes the place of `lost`.
  const answered = new Set(page.minions);
  const earlier = digest.causes.map((cause) => ({
    ...cause,
    minions: cause.minions.filter((id) => !answered.has(id)),
  }));
  return {
    causes: merged([...earlier, ...page.causes], causeKey, (known, more) => ({
      ...known,
      minions: [...known.minions, ...more.minions],
    })),
    states: merged([...digest.states, ...page.states], stateKey, addStates),
    answers: digest.answers + page.minions.length,
    cursor: page.cursor,
    hasMore: page.has_more,
  };
}
