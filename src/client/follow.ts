// Waits for a job. The master decides who should answer and when it is over; this only reads along.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Value } from '../lang/values.ts';
import { decodeValue } from '../link/codec.ts';
import type { JobStatus } from '../link/job.ts';
import { type Failure, failureCodeOf, messageOf } from '../system/failure.ts';
import type { Away, Control } from './control-api.ts';

export interface MinionAnswer {
  readonly minion: string;
  readonly status: JobStatus;
  /** If not, `value` is a sentence that says why. */
  readonly didReturn: boolean;
  readonly value: Value;
  readonly retcode: number;
  readonly failure?: Failure | undefined;
  readonly outputter?: string | undefined;
}

const STORE_RETRY_MS = 500;
const UNACKNOWLEDGED = 'The job was sent but never acknowledged: it may have started, and can no longer start.';

/** One minion's malformed result must not hide the others'. */
export function readResult(bytes: Uint8Array): Value {
  try {
    return decodeValue(bytes);
  } catch (error) {
    return `ERROR: the minion's result cannot be read: ${messageOf(error)}`;
  }
}

/** The job goes on while the store is away, and so does the wait for it. */
export async function patiently<T>(read: () => Promise<T>, onOutage?: (message: string) => void): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      if (failureCodeOf(error) !== 'store.unavailable') throw error;
      if (attempt === 0) onOutage?.(messageOf(error));
      await sleep(STORE_RETRY_MS);
    }
  }
}

/** Yields an answer for every targeted minion. A second one follows only where a late result replaces `lost`. */
export async function* followJob(
  control: Control,
  jid: string,
  onAway?: (away: Away[]) => void,
  onOutage?: (message: string) => void,
): AsyncGenerator<MinionAnswer> {
  for (let position = { cursor: 0, awayDigest: '' }; ;) {
    const { answers, away, isOver, ...next } = await patiently(
      () => control('job.follow', { jid, ...position }),
      onOutage,
    );
    for (const { answer, ...about } of answers) yield { ...about, ...answer, value: readResult(answer.value) };
    if (isOver) {
      for (const { minion, status, absence } of away) {
        yield {
          minion,
          status,
          didReturn: false,
          retcode: 1,
          value: `Minion did not return. [No response] ${absence} ${UNACKNOWLEDGED}`,
        };
      }
      return;
    }
    if (next.awayDigest !== position.awayDigest) onAway?.(away);
    position = next;
  }
}

export interface EventWishes {
  readonly tagmatch?: string | undefined;
  /** Events between the cursor and this one have been pruned. */
  onGap(oldest: number): void;
  readonly onOutage?: (message: string) => void;
}

/** Never ends of itself. A cursor of 0 asks for all that is kept. */
export async function* followEvents(control: Control, from: number, { tagmatch, onGap, onOutage }: EventWishes) {
  for (let cursor = from; ;) {
    const page = await patiently(() => control('events.read', { cursor, tagmatch }), onOutage);
    if (cursor > 0 && (page.oldest ?? 0) > cursor + 1 && page.cursor > cursor) onGap(page.oldest ?? 0);
    yield* page.events;
    cursor = page.cursor;
  }
}
