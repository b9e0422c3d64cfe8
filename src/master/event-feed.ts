// Reads the event log from a cursor, with Salt's payloads.
import type { ControlApi } from '../client/control-api.ts';
import { readResult } from '../client/follow.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { type Dict, dict, type Value } from '../lang/values.ts';
import { decodeDict, encodeValue } from '../link/codec.ts';
import { decodeSpec, MASTER_ID, resultForEvent, shownArguments } from '../link/job.ts';
import type { ParamsOf, ResultOf } from '../link/peer.ts';
import { type EventRow, eventsAfter, firstEventSeq, lastEventSeq } from '../store/events.ts';
import { jobSpec } from '../store/jobs.ts';
import type { Db } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { answerOfEvent } from '../store/stored-answers.ts';
import { failureToDict, messageOf } from '../system/failure.ts';
import { nextNews } from './waiting.ts';

const PAGE_EVENTS = 100;
const PAGE_BYTES = 512 * 1024;
const LONGEST_POLL_MS = 5000;

export async function readEvents(
  store: Store,
  { cursor: from, tagmatch = '*', waitMs = LONGEST_POLL_MS }: ParamsOf<ControlApi, 'events.read'>,
  mayRead?: (event: EventRow) => Promise<boolean>,
): Promise<ResultOf<ControlApi, 'events.read'>> {
  const { db } = store;
  if (from === null) return { cursor: await lastEventSeq(db), events: [], isAtEnd: true };
  const news = nextNews(store, ({ hasEvents }) => hasEvents, Math.min(waitMs, LONGEST_POLL_MS));
  if ((await lastEventSeq(db)) <= from) await news.arrival;
  news.cancel();

  const [rows, events] = [
    await eventsAfter(db, from, PAGE_EVENTS),
    [] as ResultOf<ControlApi, 'events.read'>['events'],
  ];
  let [cursor, bytes] = [from, 0];
  for (const row of rows) {
    const isWanted = fnmatch(row.tag, tagmatch) && (!mayRead || (await mayRead(row)));
    const payload = isWanted ? await payloadOf(db, row) : undefined;
    const data = payload && encodeValue(payload);
    bytes += data?.length ?? 0;
    if (bytes > PAGE_BYTES && events.length > 0) break;
    if (data) events.push({ seq: row.seq, tag: row.tag, data });
    cursor = row.seq;
  }
  const isAtEnd = rows.length < PAGE_EVENTS && cursor === (rows.at(-1)?.seq ?? from);
  return { cursor, events, isAtEnd, oldest: await firstEventSeq(db) };
}

/** Undefined for the event of an answer that a later one has replaced. */
export async function payloadOf(db: Db, { seq, at, jid, data }: EventRow): Promise<Dict | undefined> {
  const payload = data ? decodeDict(data) : await answerPayload(db, jid ?? '', seq);
  return payload?.set('_stamp', `${new Date(at).toISOString().slice(0, 23)}000`);
}

/** An event holds a result one level deeper than it came. One that cannot be encoded would stop every reader at it. */
function nestable(value: Value): Value {
  try {
    encodeValue([value]);
    return value;
  } catch (error) {
    return `ERROR: an event cannot hold this: ${messageOf(error)}`;
  }
}

async function answerPayload(db: Db, jid: string, seq: number): Promise<Dict | undefined> {
  const [spec, stored] = [await jobSpec(db, jid), await answerOfEvent(db, jid, seq)];
  if (!spec || !stored) return undefined;
  const { fun, arg, user, metadata, schedule, tgt, tgtType } = decodeSpec(spec);
  const { status, value, retcode, failure, outputter } = stored.answer;
  return dict({
    ...(stored.minion === MASTER_ID ? { user } : { cmd: '_return', id: stored.minion }),
    jid,
    fun,
    fun_args: shownArguments(arg),
    return: resultForEvent(fun, nestable(readResult(value))),
    success: status === 'succeeded',
    retcode,
    status,
    failure: failure && failureToDict(failure),
    out: outputter,
    metadata: metadata ?? undefined,
    ...(schedule && { schedule, tgt, tgt_type: tgtType }),
  });
}
