// A syndic's connection, on its upper master: what it may ask, and for which minions.
import { decodeSpec } from '../../link/job.ts';
import { type Handlers, LinkClosed } from '../../link/peer.ts';
import type { MasterApi } from '../../link/protocol.ts';
import type { Report } from '../../link/syndic.ts';
import { appendEvent } from '../../store/events.ts';
import { recordOwnJob } from '../../store/own-jobs.ts';
import { behindSyndic } from '../../store/roster.ts';
import type { Transaction } from '../../store/store.ts';
import { owedBy, recordJobReport } from '../../store/syndic-jobs.ts';
import { applyRoster, claimsOf, forgetMinions } from '../../store/syndic-minions.ts';
import { isCurrentSyndic } from '../../store/syndic-presence.ts';
import { Chores } from '../chores.ts';
import type { Services } from '../services.ts';
import type { MinionPeer } from '../sessions.ts';
import { Throttle } from '../throttle.ts';
import { checkedEntry, checkedEvent, printable, unlessMalformed } from './claims.ts';
import { JobFeed } from './job-feed.ts';
import { lineageOf, LOOP } from './lineage.ts';

export interface Syndic {
  readonly id: string;
  readonly epoch: number;
  readonly journal: string;
  /** The lease of the master that holds the connection. */
  readonly master: string;
  /** That of its own key as a master. */
  readonly masterFingerprint: string;
}

export class SyndicSession {
  readonly #chores: Chores;
  readonly #throttle = new Throttle();
  #feed: JobFeed | undefined;

  constructor(
    private readonly services: Services,
    readonly syndic: Syndic,
    private readonly peer: MinionPeer,
  ) {
    this.#chores = new Chores(services.log, services.track);
    // Many minions depend on this one connection, so its death must be noticed in seconds.
    peer.setHasWork(true);
  }

  stop(): void {
    this.#chores.stop();
  }

  readonly handlers: Handlers<MasterApi> = {
    'syndic.join': async () => {
      const { services, syndic, peer } = this;
      const { db } = services.store;
      const [ancestors, known] = [await lineageOf(services, db), await claimsOf(db, syndic.id)];
      if (!this.#feed && peer.closedFor === undefined) {
        this.#feed = new JobFeed(services, syndic, peer, (work) => this.#write(work));
        this.#feed.start(
          this.#chores,
          ancestors,
          known.map(([id]) => id),
        );
      }
      return { ancestors, known };
    },
    'syndic.roster': async (given) => {
      const entries = given.flatMap((entry) => checkedEntry(entry) ?? []);
      if (entries.length < given.length)
        this.#warn(`The syndic ${this.syndic.id} named a minion whose id cannot be used`);
      const { conflicts, wanted } = await this.#write((transaction) => applyRoster(transaction, this.syndic, entries));
      for (const { reason } of conflicts) this.services.log.error(reason);
      this.#feed?.include(entries.map(({ id }) => id));
      return wanted;
    },
    'syndic.forget': async (ids) => {
      await this.#write((transaction) => forgetMinions(transaction, this.syndic.id, ids.map(printable)));
      this.#feed?.exclude(ids);
      return null;
    },
    'syndic.report': async (given) => {
      const reports = given.filter(({ minion }) => minion === printable(minion));
      const dropped = await this.#write(async (transaction) => {
        const speakers = reports.flatMap(({ kind, minion }) => (kind === 'event' || kind === 'record' ? [minion] : []));
        const own = await behindSyndic(transaction.db, this.syndic.id, speakers);
        const refused = [];
        for (const report of reports) if (!(await this.#record(transaction, report, own))) refused.push(report);
        return refused;
      });
      for (const { kind, minion } of dropped.slice(0, 10))
        this.#warn(
          `Dropped a report (${kind}) of the syndic ${this.syndic.id} about ${minion}: it may not make it, or the job is unknown`,
        );
      return null;
    },
    'syndic.owed': () => owedBy(this.services.store.db, this.syndic.id),
  };

  async #record(transaction: Transaction, report: Report, own: ReadonlySet<string>): Promise<boolean> {
    const { minion, jid } = report;
    if ('answer' in report) report.answer.outputter &&= printable(report.answer.outputter);
    if (report.kind === 'answer' || report.kind === 'running')
      return recordJobReport(transaction, this.syndic.id, report);
    if (!own.has(minion)) return false;
    if (report.kind === 'record') {
      const spec = unlessMalformed(() => decodeSpec(report.spec));
      if (spec) await recordOwnJob(transaction, minion, { key: report.jid, spec, answer: report.answer });
      return spec !== undefined;
    }
    const data = checkedEvent(report);
    if (data)
      await appendEvent(transaction, report.tag, data, { minion, jid, origin: `//${this.syndic.id}/${report.key}` });
    return data !== undefined;
  }

  /** A connection that has been superseded, or has come to be part of a loop, changes nothing. */
  async #write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const { services, syndic } = this;
    const outcome = await services.store.write(async (transaction) => {
      if (!(await isCurrentSyndic(transaction.db, syndic))) return 'the store no longer counts this connection';
      if ((await lineageOf(services, transaction.db)).includes(syndic.masterFingerprint)) return LOOP;
      return { result: await work(transaction) };
    });
    if (typeof outcome !== 'string') return outcome.result;
    this.peer.close(outcome);
    throw new LinkClosed(outcome);
  }

  #warn(message: string): void {
    if (this.#throttle.allows(message)) this.services.log.warning(message);
  }
}
