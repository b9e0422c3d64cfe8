// The job state machine, given random sequences of everything that can happen to it, on both databases.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { encodeValue } from '../../src/link/codec.ts';
import { recordAnswers } from '../../src/store/answers.ts';
import * as machine from '../../src/store/assignments.ts';
import { appendEvent, eventsAfter } from '../../src/store/events.ts';
import { createJob } from '../../src/store/jobs.ts';
import { pruneHistory } from '../../src/store/pruning.ts';
import { enrolMinion } from '../../src/store/minions.ts';
import { recordArrival, recordDeparture } from '../../src/store/presence.ts';
import { toValue } from '../helpers/context.ts';
import { DATABASES, openStore } from '../helpers/stores.ts';

const IDS = ['a', 'b', 'c'];
const [TTL, LOST_AFTER] = [1000, 5000];
const SPEC = { fun: 'test.ping', arg: [], tgt: '*', tgtType: 'glob', user: 'test', metadata: null };
const NEXT = {
  queued: ['sent', 'expired'],
  sent: ['running', 'succeeded', 'expired', 'lost'],
  running: ['succeeded', 'lost'],
  lost: ['sent', 'running', 'succeeded', 'expired'],
};
const answer = (status) => ({ status, retcode: 0, value: encodeValue(status) });

/** The store, and minions that keep to the protocol over a network that does not. */
class World {
  now = 1e12;
  /** How often each job was started, by `jid minion`. */
  starts = new Map();
  statuses = new Map();
  minions = IDS.map((id) => ({ id, journal: 0, attempt: 0, epochs: [], inbox: [], held: new Map(), done: new Set() }));

  constructor(transaction) {
    this.at = () => ({ ...transaction, now: this.now });
  }

  async submit(_, size) {
    const batch = size ? { size, wait: 0, failhard: false } : undefined;
    const jid = await createJob(this.at(), { spec: SPEC, minions: IDS, ttl: TTL, batch });
    if (batch) await machine.advanceBatch(this.at(), jid);
    await this.check();
  }

  async connect(minion) {
    const { id, journal } = minion;
    const arrival = {
      master: 'm',
      address: '',
      version: '',
      journal: `${journal}`,
      run: 'r',
      attempt: ++minion.attempt,
    };
    const { epoch } = await recordArrival(this.at(), id, { ...arrival, isReturning: false });
    minion.epochs.push((minion.epoch = epoch));
    const held = [...minion.held].flatMap(([jid, status]) => (status === 'succeeded' ? [jid] : []));
    minion.inbox = (await machine.reconcile(this.at(), minion, new Set(held))).resend;
  }

  async disconnect(minion) {
    if (minion.epoch)
      await recordDeparture(this.at(), minion, { reason: '', address: '', lastSeen: 0, byMaster: false });
    Object.assign(minion, { epoch: undefined, inbox: [] });
  }

  async wipe(minion) {
    await this.disconnect(minion);
    Object.assign(minion, { journal: minion.journal + 1, held: new Map(), done: new Set() });
  }

  async deliver(minion) {
    if (minion.epoch) minion.inbox.push(...(await machine.claimDeliveries(this.at(), [minion])));
  }

  async deliverFromStaleMaster({ id, epoch, epochs }) {
    const stale = epochs.filter((each) => each !== epoch).map((each) => ({ id, epoch: each }));
    for (const holder of stale) assert.deepEqual(await machine.claimDeliveries(this.at(), [holder]), []);
  }

  async receive({ id, inbox, held, done }, acknowledges) {
    for (const { jid, start_by: startBy } of inbox.splice(0)) {
      if (held.has(jid) || done.has(jid)) continue;
      held.set(jid, this.now > startBy ? 'expired' : 'succeeded');
      if (this.now > startBy) continue;
      this.starts.set(`${jid} ${id}`, (this.starts.get(`${jid} ${id}`) ?? 0) + 1);
      if (acknowledges) await machine.markRunning(this.at(), { jid, minion: id });
    }
  }

  async finish({ id, epoch, held, done }, losesReceipt) {
    for (const [jid, status] of epoch ? held : []) {
      await recordAnswers(this.at(), [{ jid, minion: id, epoch, answer: answer(status) }]);
      if (!losesReceipt) done.add(held.delete(jid) && jid);
    }
  }

  async wait(_, length) {
    this.now += [TTL / 3, TTL + 1, LOST_AFTER + 1][length];
    await machine.expireOverdue(this.at());
    await machine.loseAbsent(this.at(), LOST_AFTER);
  }

  async check() {
    const { db } = this.at();
    const rows = await db
      .selectFrom('assignments')
      .innerJoin('jobs', 'jobs.jid', 'assignments.jid')
      .selectAll()
      .execute();
    const isOpen = ({ status }) => ['queued', 'sent', 'running'].includes(status);
    for (const row of rows) {
      const key = `${row.jid} ${row.minion}`;
      const [before = 'queued', starts = 0] = [this.statuses.get(key), this.starts.get(key)];
      assert([before, ...(NEXT[before] ?? [])].includes(row.status), `${key} went from ${before} to ${row.status}`);
      assert(
        starts <= (['queued', 'expired'].includes(row.status) ? 0 : 1),
        `${key} is ${row.status} after ${starts} starts`,
      );
      if (['running', 'succeeded'].includes(row.status)) assert.equal(starts, 1);
      assert.equal(row.event_seq === null, isOpen(row));
      this.statuses.set(key, row.status);
    }
    return rows.filter(isOpen);
  }

  /** With everyone back, nothing stays open. */
  async heal() {
    for (const step of ['connect', ...IDS.flatMap(() => ['deliver', 'receive', 'finish'])]) {
      for (const minion of this.minions) await this[step](minion, 0).then(() => this.check());
    }
    await this.wait(undefined, 1);
    assert.deepEqual(await this.check(), []);
  }
}

const STEPS =
  'submit connect connect disconnect wipe deliver deliver deliverFromStaleMaster receive receive finish wait';
const step = fc.tuple(fc.constantFrom(...STEPS.split(' ')), fc.nat(1), fc.nat(2));

describe.for(Object.keys(DATABASES))('on %s', (name) => {
  test('no job starts twice, every status is true, and every job ends', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const seen = new Set();
    const holds = (steps) =>
      store.write(async (transaction) => {
        for (const table of ['jobs', 'minions']) await transaction.db.deleteFrom(table).execute();
        const world = new World(transaction);
        for (const id of IDS) await enrolMinion(world.at(), id);
        for (const [action, minion, variant] of steps) {
          await world[action](world.minions[minion], variant);
          await world.check();
          for (const status of world.statuses.values()) seen.add(status);
        }
        await world.heal();
      });
    const numRuns = name === 'SQLite' ? 150 : 30;
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 70 }), holds), { seed: 7, numRuns });
    expect([...seen].sort()).toEqual(['expired', 'lost', 'queued', 'running', 'sent', 'succeeded']);
  });

  test('a job that was lost with a key is not sent again when the same host is accepted once more', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    await store.write(async (transaction) => {
      const world = new World(transaction);
      const [minion] = world.minions;
      await enrolMinion(world.at(), minion.id);
      for (const action of ['connect', 'submit', 'deliver', 'disconnect']) await world[action](minion, 0);
      await machine.abandonJobs(world.at(), minion.id, 'Its key was deleted.');
      await world.connect(minion);
      expect(minion.inbox).toEqual([]);
    });
  });

  test('one bad write fails alone, and pruning spares an unfinished job', async (t) => {
    const store = await openStore(t, (await DATABASES[name](t))());
    const create = (idempotencyKey) =>
      store.write((each) => createJob(each, { spec: SPEC, minions: ['a'], ttl: 1, idempotencyKey }));
    const [first, repeat, second] = await Promise.allSettled(['one', 'one', 'two'].map(create));
    expect(repeat.reason.code).toBe('store.failed');
    await store.write((each) => machine.settle(each, { jid: first.value, minion: 'a' }, answer('expired'), ['queued']));
    await store.write((each) => pruneHistory(each, each.now + 1000));
    expect(await store.db.selectFrom('jobs').select('jid').execute()).toEqual([{ jid: second.value }]);
  });
});

test('an event cursor skips nothing while several masters write', async (t) => {
  const engine = await DATABASES.PostgreSQL(t);
  const stores = await Promise.all([1, 2, 3].map(() => openStore(t, engine())));
  const writing = stores.map(async (store) => {
    for (let count = 0; count < 100; count++) await store.write((each) => appendEvent(each, 'tag', toValue({})));
  });
  let [isDone, cursor, read] = [false, 0, 0];
  void Promise.all(writing).then(() => (isDone = true));
  for (let isLast = false; !isLast;) {
    isLast = isDone;
    for (const { seq } of await eventsAfter(stores[0].db, cursor, 1000)) [cursor, read] = [seq, read + 1];
  }
  expect(read).toBe(300);
});
