// Sends jobs to connected minions, and moves on the jobs that time has overtaken.
import { setting } from '../config/settings.ts';
import type { Dict } from '../lang/values.ts';
import { claimDeliveries, type Delivery, dueDeliveries, expireOverdue, loseAbsent } from '../store/assignments.ts';
import { setFact } from '../store/facts.ts';
import { jobSpec, pruneHistory } from '../store/jobs.ts';
import type { Store } from '../store/store.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { REJOIN_MS } from './job-service.ts';
import type { Session, Sessions } from './sessions.ts';

const SWEEP_MS = 500;
const POLL_MS = 1000;
const REDELIVER_MS = 10_000;
const ALIVE_MS = 30_000;
const PRUNE_MS = 60_000;

export class Dispatcher {
  readonly #stops: (() => void)[] = [];
  #lastComplaint = '';

  constructor(
    private readonly store: Store,
    private readonly sessions: Sessions,
    private readonly opts: Dict,
    private readonly log: Logger,
  ) {}

  start(): void {
    const { store, opts } = this;
    const startedAt = store.now();
    const lostAfterMs = setting(opts, 'job_lost_seconds') * 1000;
    let redeliveredAt = startedAt;
    this.#stops.push(
      store.onNews(({ deliveries }) => void this.#guard('Delivering jobs', () => this.deliver(deliveries))),
    );
    this.#every(SWEEP_MS, 'Expiring jobs', () =>
      store.write(async (transaction) => {
        await expireOverdue(transaction);
        if (transaction.now - startedAt >= Math.min(REJOIN_MS, lostAfterMs)) await loseAbsent(transaction, lostAfterMs);
      }),
    );
    this.#every(POLL_MS, 'Delivering jobs', async () => {
      const { due, unacknowledged } = await store.write((transaction) => dueDeliveries(transaction, REDELIVER_MS));
      await this.deliver(new Set(due.map(({ minion }) => minion)));
      if (store.now() - redeliveredAt < REDELIVER_MS) return;
      redeliveredAt = store.now();
      const idle = (id: string) => (this.sessions.ready(id)?.peer.isBackedUp ? undefined : this.sessions.ready(id));
      await this.send(unacknowledged, idle);
    });
    this.#every(ALIVE_MS, 'Writing to the database', () =>
      store.write((each) => setFact(each, 'master_alive_at', String(each.now))),
    );
    this.#every(PRUNE_MS, 'Pruning old jobs', async () => {
      const keepMs = setting(opts, 'keep_jobs_seconds') * 1000;
      for (let hasMore = keepMs > 0; hasMore;)
        hasMore = await store.write((each) => pruneHistory(each, each.now - keepMs));
    });
  }

  stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }

  async deliver(ids: ReadonlySet<string>): Promise<void> {
    const holders = new Map(
      [...ids].flatMap((id) => this.sessions.ready(id) ?? []).map((session) => [session.id, session]),
    );
    if (holders.size === 0) return;
    const claimed = await this.store.write((transaction) => claimDeliveries(transaction, [...holders.values()]));
    await this.send(claimed, (id) => holders.get(id));
  }

  /** A job goes only to the connection that it was claimed for: the next one may come with another journal. */
  async send(deliveries: readonly Delivery[], sessionOf: (id: string) => Session | undefined): Promise<void> {
    const addressed = deliveries.map((delivery) => ({ ...delivery, session: sessionOf(delivery.minion) }));
    const specs = new Map<string, Uint8Array | undefined>();
    for (const { jid, start_by: startBy, session } of addressed) {
      if (!specs.has(jid)) specs.set(jid, await jobSpec(this.store.db, jid));
      const spec = specs.get(jid);
      if (!session || !spec || startBy === null) continue;
      session.setOpen(jid, true);
      session.peer.notify('job.start', { jid, spec, startBy, now: this.store.now() });
    }
  }

  #every(ms: number, what: string, work: () => Promise<void>): void {
    let isBusy = false;
    const timer = setInterval(async () => {
      if (isBusy) return;
      isBusy = true;
      await this.#guard(what, work);
      isBusy = false;
    }, ms);
    this.#stops.push(() => clearInterval(timer));
  }

  /** Whatever fails here is found again by the next poll. */
  async #guard(what: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (messageOf(error) !== this.#lastComplaint) this.log.error(`${what} failed: ${messageOf(error)}`);
      this.#lastComplaint = messageOf(error);
    }
  }
}
