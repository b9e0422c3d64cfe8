// Reads the event log from a cursor, with Salt's payloads.
import type { ControlApi } from '../client/control-api.ts';
import { readResult } from '../client/follow.ts';
import { type Dict, dict } from '../lang/values.ts';
import { decodeDict, encodeValue } from '../link/codec.ts';
import { decodeSpec } from '../link/job.ts';
import type { ResultOf } from '../link/peer.ts';
import { eventsAfter, lastEventSeq } from '../store/events.ts';
import { answerOfEvent, jobSpec } from '../store/jobs.ts';
import type { Db } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { failureToDict } from '../system/failure.ts';
import { nextNews } from './waiting.ts';

const PAGE_EVENTS = 100;
const PAGE_BYTES = 512 * 1024;
const LONGEST_POLL_MS = 5000;

export async function readEvents(store: Store, from: number | null): Promise<ResultOf<ControlApi, 'events.read'>> {
  if (from === null) return { cursor: await lastEventSeq(store.db), events: [] };
  const news = nextNews(store, ({ hasEvents }) => hasEvents, LONGEST_POLL_MS);
  if ((await lastEventSeq(store.db)) <= from) await news.arrival;
  news.cancel();

  const events = [];
  let [cursor, bytes] = [from, 0];
  for (const { seq, tag, at, jid, data } of await eventsAfter(store.db, from, PAGE_EVENTS)) {
    const payload = data ? decodeDict(data) : await answerPayload(store.db, jid ?? '', seq);
    const encoded = payload && encodeValue(payload.set('_stamp', `${new Date(at).toISOString().slice(0, 23)}000`));
    bytes += encoded?.length ?? 0;
    if (bytes > PAGE_BYTES && events.length > 0) break;
    if (encoded) events.push({ tag, data: encoded });
    cursor = seq;
  }
  return { cursor, events };
}

async function answerPayload(db: Db, jid: string, seq: number): Promise<Dict | undefined> {
  const [spec, stored] = [await jobSpec(db, jid), await answerOfEvent(db, jid, seq)];
  if (!spec || !stored) return undefined;
  const { fun, arg } = decodeSpec(spec);
  const { status, value, retcode, failure, outputter } = stored.answer;
  const outcome = { success: status === 'succeeded', retcode, status, failure: failure && failureToDict(failure) };
  return dict({
    cmd: '_return',
    id: stored.minion,
    jid,
    fun,
    fun_args: arg,
    return: readResult(value),
    ...outcome,
    out: outputter,
  });
}
