// Reads a job's answers back, in the order in which they were committed.
import { sql } from 'kysely';
import type { Answer } from '../link/job.ts';
import { MAX_RESULT_BYTES } from '../link/limits.ts';
import type { AssignmentRow } from './jobs.ts';
import { prepared } from './prepared.ts';
import type { Db } from './schema.ts';

export interface StoredAnswer {
  readonly minion: string;
  readonly seq: number;
  readonly startedAt: number | null;
  readonly finishedAt: number;
  readonly answer: Answer;
}

type AnswerRow = Pick<
  AssignmentRow,
  'minion' | 'event_seq' | 'started_at' | 'finished_at' | 'status' | 'retcode' | 'outputter' | 'failure' | 'value'
>;

const PAGE_ROWS = 1000;
const PAGE_BYTES = 4 << 20;

const selectAnswers = prepared(
  (_, page: { jid: string; cursor: number; valueBytes: number; count: number }) => sql<AnswerRow & { bytes: number }>`
    select minion, event_seq, started_at, finished_at, status, retcode, outputter, failure, value_bytes as bytes,
      case when value_bytes <= ${page.valueBytes} then value end as value
    from assignments where jid = ${page.jid} and event_seq > ${page.cursor} order by event_seq limit ${page.count}`,
);

/** The next answers in the order in which they were committed: a bounded page, but at least one if there is any. */
export async function answersAfter(
  db: Db,
  jid: string,
  cursor: number,
): Promise<{ page: StoredAnswer[]; hasMore: boolean }> {
  const read = (valueBytes: number, count: number) => selectAnswers(db, { jid, cursor, valueBytes, count });
  // Small values come at once. Large ones are read only when it is known how many of them fit.
  const rows = await read(Math.floor(PAGE_BYTES / PAGE_ROWS), PAGE_ROWS);
  let bytes = 0;
  const fitting = rows.filter((row, index) => (bytes += row.bytes) <= PAGE_BYTES || index === 0);
  const page = fitting.every(({ value }) => value !== null) ? fitting : await read(MAX_RESULT_BYTES, fitting.length);
  return { page: page.map(storedAnswer), hasMore: rows.length === PAGE_ROWS || fitting.length < rows.length };
}

export async function* allAnswers(db: Db, jid: string): AsyncGenerator<StoredAnswer> {
  for (let cursor = 0; ;) {
    const { page, hasMore } = await answersAfter(db, jid, cursor);
    yield* page;
    if (!hasMore) return;
    cursor = page.at(-1)?.seq ?? cursor;
  }
}

/** Undefined once the job is pruned, or a later answer has replaced this one. */
export async function answerOfEvent(db: Db, jid: string, seq: number): Promise<StoredAnswer | undefined> {
  const row = await db
    .selectFrom('assignments')
    .selectAll()
    .where('jid', '=', jid)
    .where('event_seq', '=', seq)
    .executeTakeFirst();
  return row && storedAnswer(row);
}

function storedAnswer(row: AnswerRow): StoredAnswer {
  const failure = row.failure === null ? undefined : (JSON.parse(row.failure) as Answer['failure']);
  const [status, value] = [row.status as Answer['status'], row.value ?? new Uint8Array()];
  const answer = { status, value, retcode: row.retcode ?? 1, failure, outputter: row.outputter ?? undefined };
  return {
    minion: row.minion,
    seq: row.event_seq ?? 0,
    startedAt: row.started_at,
    finishedAt: row.finished_at ?? 0,
    answer,
  };
}
