// Sends a syndic its minions' jobs and cancellations, one request at a time, so that they arrive in order.
import { MAX_RELAYED_ITEMS } from '../../link/limits.ts';
import type { RelayedJob } from '../../link/syndic.ts';
import { neverStarted, settle } from '../../store/assignments.ts';
import { jobRow } from '../../store/jobs.ts';
import type { Transaction } from '../../store/store.ts';
import { cancelledBehind, claimForSyndic, confirmRelayed, hasDueJobs, unconfirmed } from '../../store/syndic-jobs.ts';
import { freedIds } from '../../store/syndic-minions.ts';
import { isCurrentSyndic } from '../../store/syndic-presence.ts';
import type { Chores } from '../chores.ts';
import type { Services } from '../services.ts';
import type { MinionPeer } from '../sessions.ts';
import { inBatches } from './batches.ts';
import { lineageOf, LOOP } from './lineage.ts';
import type { Syndic } from './syndic-session.ts';

const POLL_MS = 1000;

export class JobFeed {
  /** Only says which news is worth a look. The rows decide what is sent. */
  readonly #minions = new Set<string>();
  #cancelled = new Set<string>();
  #ancestors = '';
  #look = () => {};

  constructor(
    private readonly services: Services,
    private readonly syndic: Syndic,
    private readonly peer: MinionPeer,
    private readonly write: (work: (transaction: Transaction) => Promise<void>) => Promise<void>,
  ) {}

  start(chores: Chores, ancestors: readonly string[], minions: readonly string[]): void {
    const { id } = this.syndic;
    this.#ancestors = ancestors.join();
    // What a closed connection left undone is found by the next one.
    const whileOpen = (work: () => Promise<void>) => () =>
      work().catch((error) => (this.peer.closedFor === undefined ? Promise.reject(error) : undefined));
    const send = () => this.#deliver().then(() => this.#cancel());
    this.#look = chores.every(POLL_MS, `sending jobs to the syndic ${id}`, whileOpen(send));
    const review = chores.every(
      POLL_MS,
      `checking the syndic ${id}`,
      whileOpen(() => this.#review()),
    );
    chores.onStop(
      this.services.store.onNews(({ deliveries, cancellations, standings, isVague }) => {
        if (isVague || [...deliveries, ...cancellations].some((minion) => this.#minions.has(minion))) this.#look();
        if (standings.has(id)) review();
      }),
    );
    this.include(minions);
  }

  /** These may just have connected, and have jobs waiting. */
  include(minions: readonly string[]): void {
    for (const minion of minions) this.#minions.add(minion);
    this.#look();
  }

  exclude(minions: readonly string[]): void {
    for (const minion of minions) this.#minions.delete(minion);
  }

  async #deliver(): Promise<void> {
    const { store } = this.services;
    const { syndic } = this;
    if (await hasDueJobs(store.db, syndic.id, store.now()))
      await this.write((transaction) => claimForSyndic(transaction, syndic));
    const rows = await unconfirmed(store.db, syndic, MAX_RELAYED_ITEMS);
    for await (const jobs of inBatches(this.#jobsOf(rows), ({ spec }) => spec.length)) {
      const refused = new Set(await this.peer.request('syndic.jobs', { jobs, now: store.now() }));
      const keys = jobs.flatMap(({ jid, turns }) => turns.map(({ minion }) => ({ jid, minion })));
      const answer = neverStarted(`Its syndic ${syndic.id} has another job with this id.`);
      await this.write(async (transaction) => {
        await confirmRelayed(transaction, keys);
        for (const key of keys)
          if (refused.has(key.jid)) await settle(transaction, key, answer, ['sent'], { byMinion: true });
      });
    }
    if (rows.length === MAX_RELAYED_ITEMS) this.#look();
  }

  async *#jobsOf(rows: Awaited<ReturnType<typeof unconfirmed>>): AsyncGenerator<RelayedJob> {
    for (const jid of new Set(rows.map((row) => row.jid))) {
      const job = await jobRow(this.services.store.db, jid);
      const turns = rows
        .filter((row) => row.jid === jid)
        .map(({ minion, start_by, cancel_at }) => ({
          minion,
          startBy: start_by ?? 0,
          isCancelled: cancel_at !== null,
        }));
      if (job) yield { jid, spec: job.spec, depth: job.depth, turns };
    }
  }

  async #cancel(): Promise<void> {
    const due = await cancelledBehind(this.services.store.db, this.syndic);
    const nameOf = ({ jid, minion }: (typeof due)[number]) => `${jid}/${minion}`;
    for await (const keys of inBatches(due.filter((key) => !this.#cancelled.has(nameOf(key)))))
      await this.peer.request('syndic.cancel', keys);
    this.#cancelled = new Set(due.map(nameOf));
  }

  async #review(): Promise<void> {
    const { services, syndic, peer } = this;
    const { db } = services.store;
    if (!(await isCurrentSyndic(db, syndic))) return peer.close('the store no longer counts this connection');
    const ancestors = await lineageOf(services, db);
    if (ancestors.includes(syndic.masterFingerprint)) return peer.close(LOOP);
    if (ancestors.join() !== this.#ancestors) await peer.request('syndic.ancestors', ancestors);
    this.#ancestors = ancestors.join();
    const freed = await freedIds(db, syndic.id, MAX_RELAYED_ITEMS);
    if (freed.length > 0) peer.notify('syndic.wanted', freed);
  }
}
