// A job's statuses in two stores, with a link between them that loses and repeats messages.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeValue } from '../../src/link/codec.ts';
import { Resolver } from '../../src/link/resolver.ts';
import * as machine from '../../src/store/assignments.ts';
import { cancelJob } from '../../src/store/cancellations.ts';
import { eventsAfter } from '../../src/store/events.ts';
import { createJob } from '../../src/store/jobs.ts';
import { enrolMinion } from '../../src/store/minions.ts';
import { postgresEngine } from '../../src/store/postgres.ts';
import { recordArrival } from '../../src/store/presence.ts';
import { cancelRelayed, runningRelayed, takeRelayedJob } from '../../src/store/relayed-jobs.ts';
import { sqliteEngine } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { answerOfEvent } from '../../src/store/stored-answers.ts';
import * as upper from '../../src/store/syndic-jobs.ts';
import { applyRoster } from '../../src/store/syndic-minions.ts';
import { recordSyndicArrival, recordSyndicDeparture } from '../../src/store/syndic-presence.ts';
import { scratch } from '../helpers/context.ts';
import { startPostgres } from '../helpers/servers.ts';

const [TTL, LOST_AFTER, SKEW] = [1000, 5000, 777_000];
const SPEC = { fun: 'cmd.run', arg: [], tgt: '*', tgtType: 'glob', user: 'test', metadata: null };
const ARRIVAL = { master: 'm', address: '', version: '', journal: 'j', run: 'r' };
const ENTRY = {
  id: 'web',
  fingerprint: '',
  away: null,
  lastSeenMs: 0,
  address: '',
  version: '',
  conflict: null,
  stamp: '',
};
const SUCCESS = { status: 'succeeded', retcode: 0, value: encodeValue(true) };

/** The minion keeps no ids, so only the two stores stand between a repeated message and a second start. */
class World {
  now = 1e12;
  syndic = { id: 'east', master: 'm', journal: '0' };
  attempt = 0;
  cursor = 0;
  starts = new Map();
  running = new Set();
  finals = new Map();

  constructor(top, lower) {
    this.top = () => ({ ...top, now: this.now });
    this.lower = () => ({ ...lower, now: this.now + SKEW });
  }

  async begin() {
    await enrolMinion(this.lower(), 'web');
    this.minion = { id: 'web', ...(await recordArrival(this.lower(), 'web', { ...ARRIVAL, attempt: 1 })) };
    await this.connect();
  }

  async submit(isPatient) {
    this.jid = await createJob(this.top(), { spec: SPEC, minions: ['web'], ttl: isPatient ? 20 * TTL : TTL });
  }

  /** Random steps alone seldom take a job this far. */
  async run() {
    for (const action of ['submit', 'relay', 'start', 'report']) await this[action](0);
  }

  async cancel() {
    if (this.jid) await cancelJob(this.top(), this.jid);
  }

  async connect() {
    await this.disconnect();
    const arrival = { ...ARRIVAL, journal: this.syndic.journal, attempt: ++this.attempt };
    this.syndic.epoch = (await recordSyndicArrival(this.top(), 'east', arrival)).epoch;
    await applyRoster(this.top(), this.syndic, [ENTRY]);
  }

  async disconnect() {
    if (this.syndic.epoch)
      await recordSyndicDeparture(this.top(), this.syndic, { reason: '', address: '', lastSeen: 0 });
    this.syndic.epoch = undefined;
  }

  async wipe() {
    await this.disconnect();
    for (const table of ['jobs', 'events']) await this.lower().db.deleteFrom(table).execute();
    this.syndic.journal += '1';
  }

  /** `fault` 1 loses the receipt, and 2 the request. */
  async relay(fault) {
    if (!this.syndic.epoch) return;
    await upper.claimForSyndic(this.top(), this.syndic);
    if (fault === 2) return;
    const rows = await upper.unconfirmed(this.top().db, this.syndic, 100);
    for (const { jid, minion, start_by, cancel_at } of rows) {
      const turns = [{ minion, startBy: start_by + SKEW, isCancelled: cancel_at !== null }];
      assert(await takeRelayedJob(this.lower(), { jid, spec: SPEC, depth: 0, turns }));
    }
    if (fault === 1) return;
    await upper.confirmRelayed(this.top(), rows);
    await cancelRelayed(this.lower(), await upper.cancelledBehind(this.top().db, this.syndic));
  }

  async start() {
    for (const key of await machine.claimDeliveries(this.lower(), [this.minion])) {
      const { start_by } = await this.top()
        .db.selectFrom('assignments')
        .selectAll()
        .where('jid', '=', key.jid)
        .executeTakeFirst();
      assert(this.now <= start_by, 'it started late');
      this.starts.set(key.jid, (this.starts.get(key.jid) ?? 0) + 1);
      this.running.add(key.jid);
      await machine.markRunning(this.lower(), key);
    }
  }

  async finish() {
    for (const jid of this.running) await machine.recordAnswer(this.lower(), { jid, minion: 'web' }, SUCCESS);
    this.running.clear();
  }

  async report(losesReceipt) {
    if (!this.syndic.epoch) return;
    const { db } = this.lower();
    const events = await eventsAfter(db, this.cursor, 1000);
    for (const { jid, minion, seq } of events.filter(({ data }) => !data)) {
      const { answer, startedAt } = await answerOfEvent(db, jid, seq);
      const report = { kind: 'answer', jid, minion, answer, hasStarted: startedAt !== null };
      assert(!(await upper.recordJobReport(this.top(), 'west', report)), 'another syndic answered');
      assert(await upper.recordJobReport(this.top(), 'east', report));
    }
    for (const row of await runningRelayed(db))
      await upper.recordJobReport(this.top(), 'east', { kind: 'running', jid: row.jid, minion: 'web' });
    if (!losesReceipt) this.cursor = events.at(-1)?.seq ?? this.cursor;
  }

  async wait(length) {
    this.now += [TTL / 4, TTL + 1, LOST_AFTER + 1][length];
    for (const side of [this.top(), this.lower()]) await machine.expireOverdue(side);
    await machine.loseAbsent(this.top(), LOST_AFTER);
  }

  /** Returns the top's statuses. */
  async check() {
    const rows = await this.top().db.selectFrom('assignments').select(['jid', 'status', 'started_at']).execute();
    for (const { jid, status, started_at } of rows) {
      const starts = this.starts.get(jid) ?? 0;
      const allowed = { sent: [0, 1], lost: [0, 1], running: [1], succeeded: [1] }[status] ?? [0];
      assert(allowed.includes(starts), `${status} after ${starts} starts`);
      assert(starts > 0 || started_at === null, `${status} counts as started`);
      assert.equal(status, this.finals.get(jid) ?? status);
      if (['succeeded', 'expired', 'cancelled'].includes(status)) this.finals.set(jid, status);
    }
    return rows.map(({ status }) => status);
  }
}

const STEPS =
  'run submit submit cancel connect connect disconnect wipe relay relay relay start start finish report report wait wait';
const step = fc.tuple(fc.constantFrom(...STEPS.split(' ')), fc.nat(2));

test.for(['upper', 'lower'])(
  'no job starts twice or late, every status is true, and every job ends (%s on PostgreSQL)',
  async (side, t) => {
    const engines = [
      await postgresEngine((await startPostgres(t)).url, new Resolver(() => {})),
      sqliteEngine(join(scratch(), 'brine.db')),
    ];
    const stores = await Promise.all(
      (side === 'upper' ? engines : engines.reverse()).map((engine) => Store.open(engine)),
    );
    t.onTestFinished(() => Promise.all(stores.map((store) => store.close())));
    const seen = new Set();
    const play = async (sides, steps) => {
      for (const { db } of sides)
        for (const table of ['jobs', 'minions', 'syndics', 'events']) await db.deleteFrom(table).execute();
      const world = new World(...sides);
      await world.begin();
      const healing = ['connect', 'relay', 'start', 'finish', 'wait', 'report'].map((action) => [action, 0]);
      for (const [action, variant] of [...steps, ...healing]) {
        await world[action](variant);
        for (const status of await world.check()) seen.add(status);
      }
      const unsettled = ['queued', 'sent', 'running', ...(world.syndic.journal === '0' ? ['lost'] : [])];
      assert.deepEqual(
        (await world.check()).filter((status) => unsettled.includes(status)),
        [],
      );
    };
    const holds = (steps) => stores[0].write((top) => stores[1].write((lower) => play([top, lower], steps)));
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 40 }), holds), {
      seed: 6,
      numRuns: 15,
    });
    expect([...seen].sort()).toEqual(['cancelled', 'expired', 'lost', 'queued', 'running', 'sent', 'succeeded']);
  },
);
