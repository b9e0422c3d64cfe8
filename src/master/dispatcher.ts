// Sends jobs to connected minions, and moves on the jobs that time has overtaken.
import { setting } from '../config/settings.ts';
import { claimDeliveries, type Delivery, expireOverdue, loseAbsent } from '../store/assignments.ts';
import { dueCancellations } from '../store/cancellations.ts';
import { jobSpec } from '../store/jobs.ts';
import { earliestStartBy, minionsWithTurns, unacknowledgedDeliveries } from '../store/polls.ts';
import { pruneHistory } from '../store/pruning.ts';
import type { Transaction } from '../store/store.ts';
import { AnswerDesk } from './answer-desk.ts';
import { AnswerTurns } from './answer-turns.ts';
import type { Chores } from './chores.ts';
import { REJOIN_MS } from './job-service.ts';
import type { Lease } from './lease.ts';
import type { Services } from './services.ts';
import type { Session } from './sessions.ts';

const SWEEP_MS = 500;
const SLOWEST_LOSING_MS = 5000;
const POLL_MS = 1000;
const REDELIVER_MS = 10_000;
const PRUNE_MS = 60_000;
const SLICE = 250;

/** One statement serves the many minions that join at once. One that is named twice gets its jobs on the later link. */
async function claimForEach(transaction: Transaction, groups: readonly Session[][]): Promise<Delivery[][]> {
  const latest = new Map<string, { session: Session; claimed: Delivery[] }>();
  const results = groups.map((group) => {
    const claimed: Delivery[] = [];
    for (const session of group)
      if (session.epoch >= (latest.get(session.id)?.session.epoch ?? 0)) latest.set(session.id, { session, claimed });
    return claimed;
  });
  const holders = Array.from(latest.values(), ({ session }) => session);
  for (const delivery of await claimDeliveries(transaction, holders))
    latest.get(delivery.minion)?.claimed.push(delivery);
  return results;
}

export class Dispatcher {
  readonly answers: AnswerDesk;
  readonly turns = new AnswerTurns();
  #unsent: (readonly [Delivery, Session | undefined])[] = [];
  #sending: Promise<void> | undefined;

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
  ) {
    this.answers = new AnswerDesk(services.store);
  }

  start(chores: Chores): void {
    const { store, config } = this.services;
    const lostAfterMs = setting(config.opts, 'job_lost_seconds') * 1000;
    const keepMs = setting(config.opts, 'keep_jobs_seconds') * 1000;
    const poll = chores.every(POLL_MS, 'delivering jobs', () => this.#poll());
    const cancel = chores.every(REDELIVER_MS, 'cancelling jobs', () => this.#cancel());
    // What a commit makes due to this master's own minions is claimed in that commit, which spares another.
    store.finishing = async (transaction) => {
      const holders = this.#holders(transaction.news.deliveries);
      if (holders.size === 0) return undefined;
      const claimed = await claimDeliveries(transaction, [...holders.values()]);
      for (const { minion } of claimed) transaction.news.deliveries.delete(minion);
      return () =>
        void chores.attempt('delivering jobs', () => this.send(claimed, ({ minion }) => holders.get(minion)));
    };
    chores.onStop(() => (store.finishing = undefined));
    chores.onStop(
      store.onNews(({ deliveries, cancellations, isVague }) => {
        if (isVague || cancellations.size > 0) cancel();
        if (isVague) poll();
        else if (deliveries.size > 0) void chores.attempt('delivering jobs', () => this.deliver(deliveries));
      }),
    );
    chores.every(REDELIVER_MS, 'repeating deliveries', () => this.#redeliver());
    // A full batch is followed at once by the next, or a large fleet's answers would come minutes late.
    const expire = chores.every(SWEEP_MS, 'expiring jobs', async () => {
      const isAnyOverdue = ((await earliestStartBy(store.db)) ?? Infinity) < store.now();
      if (isAnyOverdue && (await store.write(expireOverdue))) expire();
    });
    // This reads every job that is under way.
    const losingMs = Math.min(SLOWEST_LOSING_MS, Math.max(SWEEP_MS, lostAfterMs / 100));
    const lose = chores.every(losingMs, 'giving up on absent minions', async () => {
      const hasMore = await store.write(async (transaction) => {
        const hasHadTime = this.lease.steadyMsAt(transaction.now) >= Math.min(REJOIN_MS, lostAfterMs);
        return hasHadTime && loseAbsent(transaction, lostAfterMs);
      });
      if (hasMore) lose();
    });
    const prune = chores.every(PRUNE_MS, 'pruning old jobs', async () => {
      if (keepMs > 0 && (await store.write((each) => pruneHistory(each, each.now - keepMs)))) prune();
    });
  }

  async deliver(ids: ReadonlySet<string>): Promise<void> {
    const { store } = this.services;
    const holders = this.#holders(ids);
    if (holders.size === 0) return;
    const claimed = await store.writeJointly(claimForEach, [...holders.values()]);
    await this.send(claimed, ({ minion }) => holders.get(minion));
  }

  /** A job goes only to the journal that it was claimed for: the next connection may come with another. */
  async send<D extends Delivery>(
    deliveries: readonly D[],
    sessionOf: (delivery: D) => Session | undefined,
  ): Promise<void> {
    if (deliveries.length === 0) return;
    for (const delivery of deliveries) this.#unsent.push([delivery, sessionOf(delivery)]);
    this.answers.expect(deliveries.length);
    await (this.#sending ??= this.#sendInSlices());
  }

  /** Answers are taken between the slices. Otherwise each would wait so long that its link began to beat fast. */
  async #sendInSlices(): Promise<void> {
    const { store } = this.services;
    const specs = new Map<string, Uint8Array | undefined>();
    try {
      do {
        const slice = this.#unsent.splice(0, SLICE);
        for (const jid of specs.keys()) if (jid !== slice[0]?.[0].jid) specs.delete(jid);
        for (const [{ jid, start_by: startBy }, session] of slice) {
          if (!specs.has(jid)) specs.set(jid, await jobSpec(store.db, jid));
          const spec = specs.get(jid);
          if (!session || !spec || startBy === null) continue;
          session.setOpen(jid, true);
          session.peer.notify('job.start', { jid, spec, startBy, now: store.now() });
        }
        await new Promise(setImmediate);
      } while (this.#unsent.length > 0);
    } finally {
      // What a failure leaves unsent is `sent` in the store, and is delivered again from there.
      [this.#unsent, this.#sending] = [[], undefined];
    }
  }

  #holders(ids: ReadonlySet<string>): Map<string, Session> {
    const holders = new Map<string, Session>();
    for (const id of ids) {
      const session = this.services.sessions.ready(id);
      if (session) holders.set(id, session);
    }
    return holders;
  }

  async #cancel(): Promise<void> {
    const { store, sessions } = this.services;
    for (const { jid, minion, start_by, journal } of await dueCancellations(store.db, this.lease.id)) {
      const session = sessions.ready(minion);
      if (session?.journal === journal) session.peer.notify('job.cancel', { jid, startBy: start_by ?? 0 });
    }
  }

  async #poll(): Promise<void> {
    const { store } = this.services;
    if ((await earliestStartBy(store.db)) === undefined) return;
    await this.deliver(await minionsWithTurns(store.db, this.lease.id, store.now()));
  }

  async #redeliver(): Promise<void> {
    const { store, sessions } = this.services;
    const unacknowledged = await unacknowledgedDeliveries(store.db, this.lease.id, store.now() - REDELIVER_MS);
    await this.send(unacknowledged, ({ minion, journal }) => {
      const session = sessions.ready(minion);
      return session?.journal === journal && !session.peer.isBackedUp ? session : undefined;
    });
  }
}
