// A master's own work on a large fleet comes in bounded pieces, and none of it is left for later.
import { describe, expect, test } from 'vitest';
import { Dict } from '../../src/lang/values.ts';
import { encodeValue } from '../../src/link/codec.ts';
import { resolveTarget } from '../../src/master/targeting.ts';
import { expireOverdue, loseAbsent } from '../../src/store/assignments.ts';
import { createJob } from '../../src/store/jobs.ts';
import { pruneHistory } from '../../src/store/pruning.ts';
import { toValue } from '../helpers/context.ts';
import { DATABASES, openStore } from '../helpers/stores.ts';

const SPEC = { fun: 'test.ping', arg: [], tgt: '*', tgtType: 'glob', user: 'test', metadata: null };
const idsUpTo = (count) => Array.from({ length: count }, (_, index) => `m${String(index).padStart(4, '0')}`);

function addJob(store, size, columns) {
  return store.write(async (transaction) => {
    const jid = await createJob(transaction, { spec: SPEC, minions: idsUpTo(size), ttl: 1000 });
    await transaction.db.updateTable('assignments').set(columns).where('jid', '=', jid).execute();
  });
}

describe.for(Object.keys(DATABASES))('on %s', (name) => {
  test('a batch of pruning takes whole jobs, and ends after one that is wide or has large results', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const over = { status: 'succeeded', finished_at: 1, value_bytes: 1 };
    await addJob(store, 1, { status: 'running' });
    for (const size of [1, 1, 3000, 3000]) await addJob(store, size, over);
    for (const size of [2, 2]) await addJob(store, size, { ...over, value_bytes: 64 << 20 });
    const left = [];
    for (let hasMore = true; hasMore;) {
      hasMore = await store.write((each) => pruneHistory(each, each.now + 1000));
      left.push((await store.db.selectFrom('assignments').select('minion').execute()).length);
    }
    expect(left).toEqual([3005, 5, 3, 1, 1]);
  });

  test('a sweep that is full says that there may be more', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const absent = idsUpTo(501).map((id) => ({ id, epoch: 1, left_at: 1, left_reason: 'it left' }));
    await store.write(({ db }) => db.insertInto('minions').values(absent).execute());
    await addJob(store, 501, { status: 'running' });
    await addJob(store, 501, { start_by: 1 });
    for (const sweep of [expireOverdue, (each) => loseAbsent(each, 1000)])
      expect([await store.write(sweep), await store.write(sweep)]).toEqual([true, false]);
    const statuses = await store.db.selectFrom('assignments').select('status').distinct().orderBy('status').execute();
    expect(statuses).toEqual([{ status: 'expired' }, { status: 'lost' }]);
  });

  test('a target by pillar reads the fleet a part at a time, and lets other work in between', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const ids = idsUpTo(1201);
    const pillarOf = (index) => (index % 3 === 0 ? null : encodeValue(toValue({ rest: index % 3 })));
    const rows = ids.map((id, index) => ({ id, epoch: 1, pillar: pillarOf(index) }));
    await store.write(({ db }) => db.insertInto('minions').values(rows).execute());
    let [mostRows, hasYielded] = [0, false];
    const db = store.db.withPlugin({
      transformQuery: ({ node }) => node,
      async transformResult({ result }) {
        mostRows = Math.max(mostRows, result.rows.length);
        return result;
      },
    });
    setImmediate(() => (hasYielded = true));
    const { minions, undecided } = await resolveTarget(db, new Dict(), { tgt: 'rest:1', tgtType: 'pillar' });
    expect(minions).toEqual(ids.filter((_, index) => index % 3 === 1));
    expect(undecided).toEqual(ids.filter((_, index) => index % 3 === 0));
    expect(mostRows).toBeLessThanOrEqual(500);
    expect(hasYielded).toBe(true);
  });
});
