// Records the answers that arrive together. The usual ones take three statements in all, and not four each.
import { sql } from 'kysely';
import type { Answer } from '../link/job.ts';
import { type AssignmentKey, recordAnswer } from './assignments.ts';
import { lastEventSeq } from './events.ts';
import { prepared } from './prepared.ts';
import { isCurrent } from './presence.ts';
import { blobType, given, largeNumberAt, numberAt, ofConnected, textAt } from './sets.ts';
import type { Transaction } from './store.ts';

export interface ArrivedAnswer extends AssignmentKey {
  /** Of the connection that it came on. */
  readonly epoch: number;
  readonly answer: Answer;
}

export type Receipt = 'recorded' | 'not open' | 'superseded';

/** Their values are joined into one parameter. */
const MAX_JOINED_BYTES = 16_384;

function isSimple({ status, value, outputter = '' }: Answer): boolean {
  return (
    status !== 'expired' &&
    status !== 'lost' &&
    value.length > 0 &&
    value.length <= MAX_JOINED_BYTES &&
    /^\w*$/.test(outputter)
  );
}

export async function recordAnswers(transaction: Transaction, arrived: readonly ArrivedAnswer[]): Promise<Receipt[]> {
  const receipts: Receipt[] = arrived.map(() => 'recorded');
  const unusual = await findUnusual(transaction, arrived);
  let from = 0;
  for (const index of unusual) {
    await recordUsual(transaction, arrived.slice(from, index));
    const { jid, minion, epoch, answer } = arrived[index]!;
    if (!(await isCurrent(transaction.db, { id: minion, epoch }))) receipts[index] = 'superseded';
    else if (!(await recordAnswer(transaction, { jid, minion }, answer))) receipts[index] = 'not open';
    from = index + 1;
  }
  await recordUsual(transaction, arrived.slice(from));
  return receipts;
}

const selectUnusual = prepared(
  (db, { keys }: { keys: string }) => sql<{ place: number }>`
    select ${numberAt(0)} as place from ${given(db, keys)} where (
      (select status in ('sent', 'running') from assignments where jid = ${textAt(1)} and minion = ${textAt(2)})
      and (select batch_size is null from jobs where jid = ${textAt(1)})
      and ${ofConnected(db, textAt(2), 'epoch')} = ${largeNumberAt(3)}
    ) is not true`,
);

/** The places, in order, of all but the first results on a current connection to an open job without batches. */
async function findUnusual({ db }: Transaction, arrived: readonly ArrivedAnswer[]): Promise<number[]> {
  const seen = new Set<string>();
  const keys = arrived.map(({ jid, minion, epoch, answer }, index) => {
    const isFirst = seen.size < seen.add(jid + minion).size;
    return [index, jid, minion, isFirst && isSimple(answer) ? epoch : null];
  });
  const rows = await selectUnusual(db, { keys: JSON.stringify(keys) });
  return rows.map(({ place }) => place).sort((left, right) => left - right);
}

const insertEvents = prepared(
  (db, { table, now }: { table: string; now: number }) => sql`
    insert into events (tag, at, jid, minion)
    select 'salt/job/' || ${textAt(1)} || '/ret/' || ${textAt(2)}, cast(${now} as bigint), ${textAt(1)}, ${textAt(2)}
    from ${given(db, table)}`,
);

const storeAnswers = prepared(
  (db, { table, now, values, first }: { table: string; now: number; values: Buffer; first: number }) => sql`
    update assignments set
      status = ${textAt(3)}, retcode = ${numberAt(4)}, failure = ${textAt(5)}, outputter = ${textAt(6)},
      value = substr(cast(${values} as ${blobType(db)}), ${numberAt(7)}, ${numberAt(8)}), value_bytes = ${numberAt(8)},
      started_at = coalesce(started_at, sent_at, ${now}), finished_at = ${now}, journal = null,
      event_seq = cast(${first} as bigint) + ${numberAt(0)}
    from ${given(db, table)} where jid = ${textAt(1)} and minion = ${textAt(2)}`,
);

/** Does for each what `settle` would. Writers take turns, so their events get consecutive numbers. */
async function recordUsual({ db, now, news }: Transaction, arrived: readonly ArrivedAnswer[]): Promise<void> {
  if (arrived.length === 0) return;
  let offset = 1;
  const rows = arrived.map(({ jid, minion, answer: { status, retcode, failure, outputter = null, value } }, index) => {
    const start = (offset += value.length) - value.length;
    news.jobs.add(jid);
    return [
      index,
      jid,
      minion,
      status,
      retcode,
      failure ? JSON.stringify(failure) : null,
      outputter,
      start,
      value.length,
    ];
  });
  const [table, values] = [JSON.stringify(rows), Buffer.concat(arrived.map(({ answer }) => answer.value))];
  await insertEvents(db, { table, now });
  await storeAnswers(db, { table, now, values, first: (await lastEventSeq(db)) - arrived.length + 1 });
  news.hasEvents = true;
}
