// The shortcuts that a large fleet needs, each held to what the plain way gives.
import fc from 'fast-check';
import { Kysely } from 'kysely';
import { describe, expect, test, vi } from 'vitest';
import { Dict } from '../../src/lang/values.ts';
import { encodeValue } from '../../src/link/codec.ts';
import { resolveTarget } from '../../src/master/targeting.ts';
import { recordAnswers } from '../../src/store/answers.ts';
import * as machine from '../../src/store/assignments.ts';
import { countUnanswered, createJob, unansweredAway } from '../../src/store/jobs.ts';
import { latestJobs } from '../../src/store/listings.ts';
import { migrate } from '../../src/store/migrations.ts';
import { absentAmong, enrolMinion, storeMinionData } from '../../src/store/minions.ts';
import { minionsWithTurns, unacknowledgedDeliveries } from '../../src/store/polls.ts';
import { isCurrent } from '../../src/store/presence.ts';
import { touchRoster } from '../../src/store/roster.ts';
import { hasUnclaimedRuns } from '../../src/store/runs.ts';
import { allAnswers } from '../../src/store/stored-answers.ts';
import { toValue } from '../helpers/context.ts';
import { DATABASES, openStore } from '../helpers/stores.ts';

const IDS = ['a', 'b "é', 'c', 'd', '10'];
const JID = '20260101000000000000';
const SPEC = { fun: 'state.apply', arg: [], tgt: '*', tgtType: 'glob', user: 'test', metadata: null };
const holders = IDS.map((id) => ({ id, epoch: 1 }));

async function sendJob(transaction, batch) {
  const { db } = transaction;
  for (const table of ['jobs', 'minions', 'events']) await db.deleteFrom(table).execute();
  for (const id of IDS) await enrolMinion(transaction, id);
  await db.updateTable('minions').set({ epoch: 1, left_at: null, journal: 'j', master: 'm' }).execute();
  await createJob(transaction, { jid: JID, spec: SPEC, minions: IDS, ttl: 1000, batch });
  if (batch) await machine.advanceBatch(transaction, JID);
  await machine.claimDeliveries(transaction, holders);
  await machine.markRunning(transaction, { jid: JID, minion: 'a' });
}

const arrival = fc.record({
  jid: fc.constant(JID),
  minion: fc.constantFrom(...IDS, 'stranger'),
  epoch: fc.constantFrom(1, 1, 1, 2),
  answer: fc.record({
    status: fc.constantFrom('succeeded', 'succeeded', 'failed', 'cancelled', 'expired', 'lost'),
    retcode: fc.integer(),
    value: fc.oneof(fc.uint8Array({ minLength: 1 }), fc.constant(new Uint8Array(20_000))),
    outputter: fc.constantFrom(undefined, 'highstate', 'it\'s "odd"'),
    failure: fc.constantFrom(undefined, { code: 'x', retryable: true, hint: 'a\0"\\\ud800' }),
  }),
});

async function oneByOne(transaction, arrivals) {
  const receipts = [];
  for (const { jid, minion, epoch, answer } of arrivals) {
    if (!(await isCurrent(transaction.db, { id: minion, epoch }))) receipts.push('superseded');
    else receipts.push((await machine.recordAnswer(transaction, { jid, minion }, answer)) ? 'recorded' : 'not open');
  }
  return receipts;
}

describe.for(Object.keys(DATABASES))('on %s', (name) => {
  test('answers that are recorded together leave the same rows as one by one', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const holds = (arrivals, isBatch) =>
      store.write(async (transaction) => {
        const outcomes = [];
        for (const record of [recordAnswers, oneByOne]) {
          await sendJob(transaction, isBatch ? { size: 2, wait: 0, failhard: false } : undefined);
          const receipts = await record(transaction, arrivals);
          const read = (table, order) => transaction.db.selectFrom(table).selectAll().orderBy(order).execute();
          const events = await read('events', 'seq');
          const place = (seq) => events.findIndex((event) => event.seq === seq);
          const rows = (await read('assignments', 'minion')).map((row) => ({
            ...row,
            value: row.value?.toString('hex'),
            event_seq: place(row.event_seq),
          }));
          const answers = [];
          for await (const { minion, answer } of allAnswers(transaction.db, JID))
            answers.push([minion, answer.value.length]);
          expect(answers.map(([, length]) => length).sort()).toEqual(
            rows.flatMap((row) => row.value_bytes ?? []).sort(),
          );
          outcomes.push({ receipts, rows, answers, events: events.map((event) => ({ ...event, seq: 0 })) });
        }
        expect(outcomes[0]).toEqual(outcomes[1]);
      });
    const cases = fc.asyncProperty(fc.array(arrival, { minLength: 3 }), fc.constantFrom(false, false, true), holds);
    await fc.assert(cases, { seed: 3, numRuns: 25 });
  });

  test('a target follows every change of keys and grains', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const resolve = (tgt, tgtType) => resolveTarget(store.db, new Dict(), { tgt, tgtType });
    const setRole = (id, role) =>
      store.write(async (each) => {
        await enrolMinion(each, id);
        if (role) await storeMinionData(each, id, { grains: encodeValue(toValue({ os: 'x', site: { role } })) });
      });
    await setRole('b', 'web');
    expect((await resolve('*', 'glob')).minions).toEqual(['b']);
    await Promise.all([setRole('a', 'web'), setRole('c')]);
    expect(await resolve('site:role:web', 'grain')).toMatchObject({ minions: ['a', 'b'], undecided: ['c'] });
    await Promise.all([setRole('a', 'db'), setRole('c', 'web'), setRole('B', 'web')]);
    expect((await resolve('G@*:role:web', 'compound')).minions).toEqual(['B', 'b', 'c']);
    await store.write(async (each) => {
      await each.db.deleteFrom('minions').where('id', '=', 'b').execute();
      await touchRoster(each, ['b']);
    });
    expect((await resolve('G@os:x and not G@site:role:db', 'compound')).minions).toEqual(['B', 'c']);
  });

  test('state runs from before the index of them are still the latest', async (t) => {
    const engine = (await DATABASES[name](t))();
    const db = new Kysely({ dialect: engine.dialect });
    t.onTestFinished(() => db.destroy());
    await migrate(db, engine, 6);
    const job = { jid: JID, fun: 'state.apply', created_at: 1, ttl: 1, batch_wait: 0, failhard: 0, spec: Buffer.of(0) };
    await db.insertInto('jobs').values(job).execute();
    await db.insertInto('assignments').values({ jid: JID, minion: 'a', status: 'failed', position: 0 }).execute();
    await migrate(db, engine);
    expect(await latestJobs(db, ['a'], ['state.apply'])).toMatchObject([{ jid: JID, status: 'failed' }]);
  });
});

test("PostgreSQL reads a fan-out's connections once, though it has no statistics of the job", async (t) => {
  const store = await openStore(t, (await DATABASES.PostgreSQL(t))());
  const { prototype } = Object.getPrototypeOf(store.db.getExecutor().constructor);
  const { executeQuery } = prototype;
  const many = Array.from({ length: 1000 }, (_, index) => ({ id: `m${index}`, epoch: 1 }));
  const plan = await store.write(async (transaction) => {
    await transaction.db.insertInto('minions').values(many).execute();
    await createJob(transaction, { spec: SPEC, minions: many.map(({ id }) => id), ttl: 1000 });
    vi.spyOn(prototype, 'executeQuery').mockImplementationOnce(function (query) {
      return executeQuery.call(this, { ...query, sql: `explain analyze ${query.sql}` });
    });
    return machine.claimDeliveries(transaction, many).finally(() => vi.restoreAllMocks());
  });
  expect(JSON.stringify(plan)).toMatch(/Function Scan[^"]* rows=1000 loops=1\)/);
});

test('no query of a job or a connection reads the whole history or backlog', async (t) => {
  const store = await openStore(t, (await DATABASES.SQLite(t))());
  const queries = [];
  const { prototype } = Object.getPrototypeOf(store.db.getExecutor().constructor);
  const { executeQuery } = prototype;
  await store.write(async (transaction) => {
    await sendJob(transaction);
    vi.spyOn(prototype, 'executeQuery').mockImplementation(function (query) {
      queries.push(query);
      return executeQuery.call(this, query);
    });
    const { db } = transaction;
    const answer = { status: 'succeeded', retcode: 0, value: encodeValue(true) };
    await absentAmong(db, IDS);
    await machine.claimDeliveries(transaction, holders);
    await recordAnswers(transaction, [{ jid: JID, minion: 'a', epoch: 1, answer }]);
    await Promise.all([countUnanswered(db, JID, 9), unansweredAway(db, JID), allAnswers(db, JID).next()]);
    await Promise.all([minionsWithTurns(db, 'm', 0), unacknowledgedDeliveries(db, 'm', 0)]);
    await Promise.all([hasUnclaimedRuns(db), latestJobs(db, IDS, ['x'])]);
    await machine.reconcile(transaction, holders[2], new Set());
    await machine.abandonJobs(transaction, 'd', '');
    vi.restoreAllMocks();
  });
  const steps = [];
  for (const query of queries) {
    const { rows } = await store.db.executeQuery({ ...query, sql: `explain query plan ${query.sql}` });
    steps.push(...rows.map(({ detail }) => `${detail} in ${query.sql}`));
  }
  expect(steps.length).toBeGreaterThan(20);
  expect(
    steps.filter((step) => /^(SCAN (assignments|jobs|minions)|SEARCH \w+ USING (AUTO|.*_by_deadline))/.test(step)),
  ).toEqual([]);
});
