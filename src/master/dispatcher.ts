// Sends jobs to connected minions, and moves on the jobs that time has overtaken.
import { setting } from '../config/settings.ts';
import { claimDeliveries, type Delivery, dueDeliveries, expireOverdue, loseAbsent } from '../store/assignments.ts';
import { dueCancellations } from '../store/cancellations.ts';
import { jobSpec, pruneHistory } from '../store/jobs.ts';
import type { Chores } from './chores.ts';
import { REJOIN_MS } from './job-service.ts';
import type { Lease } from './lease.ts';
import type { Services } from './services.ts';
import type { Session } from './sessions.ts';

const SWEEP_MS = 500;
const POLL_MS = 1000;
const REDELIVER_MS = 10_000;
const PRUNE_MS = 60_000;

export class Dispatcher {
  #redeliveredAt = performance.now();

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
  ) {}

  start(chores: Chores): void {
    const { store, config } = this.services;
    const lostAfterMs = setting(config.opts, 'job_lost_seconds') * 1000;
    const keepMs = setting(config.opts, 'keep_jobs_seconds') * 1000;
    const poll = chores.every(POLL_MS, 'delivering jobs', () => this.#poll());
    const cancel = chores.every(REDELIVER_MS, 'cancelling jobs', () => this.#cancel());
    chores.onStop(
      store.onNews(({ deliveries, cancellations, isVague }) => {
        if (isVague || cancellations.size > 0) cancel();
        if (isVague) poll();
        else if (deliveries.size > 0) void chores.attempt('delivering jobs', () => this.deliver(deliveries));
      }),
    );
    chores.every(SWEEP_MS, 'expiring jobs', () =>
      store.write(async (transaction) => {
        await expireOverdue(transaction);
        const hasHadTime = this.lease.steadyMsAt(transaction.now) >= Math.min(REJOIN_MS, lostAfterMs);
        if (hasHadTime) await loseAbsent(transaction, lostAfterMs);
      }),
    );
    chores.every(PRUNE_MS, 'pruning old jobs', async () => {
      for (let hasMore = keepMs > 0; hasMore;)
        hasMore = await store.write((each) => pruneHistory(each, each.now - keepMs));
    });
  }

  async deliver(ids: ReadonlySet<string>): Promise<void> {
    const { store, sessions } = this.services;
    const holders = new Map([...ids].flatMap((id) => sessions.ready(id) ?? []).map((session) => [session.id, session]));
    if (holders.size === 0) return;
    const claimed = await store.write((transaction) => claimDeliveries(transaction, [...holders.values()]));
    await this.send(claimed, ({ minion }) => holders.get(minion));
  }

  /** A job goes only to the journal that it was claimed for: the next connection may come with another. */
  async send<D extends Delivery>(
    deliveries: readonly D[],
    sessionOf: (delivery: D) => Session | undefined,
  ): Promise<void> {
    const { store } = this.services;
    const addressed = deliveries.map((delivery) => ({ ...delivery, session: sessionOf(delivery) }));
    const specs = new Map<string, Uint8Array | undefined>();
    for (const { jid, start_by: startBy, session } of addressed) {
      if (!specs.has(jid)) specs.set(jid, await jobSpec(store.db, jid));
      const spec = specs.get(jid);
      if (!session || !spec || startBy === null) continue;
      session.setOpen(jid, true);
      session.peer.notify('job.start', { jid, spec, startBy, now: store.now() });
    }
  }

  async #cancel(): Promise<void> {
    const { store, sessions } = this.services;
    for (const { jid, minion, start_by, journal } of await dueCancellations(store.db, this.lease.id)) {
      const session = sessions.ready(minion);
      if (session?.journal === journal) session.peer.notify('job.cancel', { jid, startBy: start_by ?? 0 });
    }
  }

  async #poll(): Promise<void> {
    const { store, sessions } = this.services;
    const { due, unacknowledged } = await dueDeliveries(
      { db: store.db, now: store.now() },
      this.lease.id,
      REDELIVER_MS,
    );
    await this.deliver(new Set(due.map(({ minion }) => minion)));
    if (performance.now() - this.#redeliveredAt < REDELIVER_MS) return;
    this.#redeliveredAt = performance.now();
    await this.send(unacknowledged, ({ minion, journal }) => {
      const session = sessions.ready(minion);
      return session?.journal === journal && !session.peer.isBackedUp ? session : undefined;
    });
  }
}
