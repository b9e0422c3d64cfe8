// This master's place in the installation: it keeps its own lease, and ends those of masters that have gone silent.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setting } from '../config/settings.ts';
import { readFact } from '../store/facts.ts';
import {
  joinCluster,
  LEASE_MS,
  recordSurvey,
  removeMaster,
  removeSilentMasters,
  renewLease,
} from '../store/masters.ts';
import { messageOf } from '../system/failure.ts';
import { BRINE_VERSION } from '../system/version.ts';
import type { Chores } from './chores.ts';
import type { Services } from './services.ts';

const RENEW_MS = 2000;
/** A longer gap between two renewals means that the database was away, or this master was. */
const STEADY_GAP_MS = 3 * RENEW_MS;
const SURVEY_POLL_MS = 1000;

export class Lease {
  id = randomUUID();
  readonly name: string;
  /** Why the store cannot be written, while it cannot. */
  problem: string | undefined;
  #renewedAt = 0;
  #steadySince = 0;
  #surveyedFor: string | undefined;

  constructor(private readonly services: Services) {
    this.name = setting(services.config.opts, 'master_id') ?? hostname();
  }

  get isFresh(): boolean {
    return this.problem === undefined && this.services.store.now() - this.#renewedAt < LEASE_MS;
  }

  /** How long this master has been in touch with the store without a break: until then, others' silence means little. */
  steadyMsAt(now: number): number {
    return now - this.#renewedAt > STEADY_GAP_MS ? 0 : now - this.#steadySince;
  }

  async take(): Promise<void> {
    const { store } = this.services;
    const member = { id: this.id, name: this.name, version: BRINE_VERSION };
    await store.write(async (transaction) => {
      if (!store.engine.isShared) await removeSilentMasters(transaction, Number.MAX_SAFE_INTEGER);
      await joinCluster(transaction, member);
      this.#renewedAt = this.#steadySince = transaction.now;
    });
  }

  async keep(chores: Chores): Promise<void> {
    const { store } = this.services;
    const surveyWanted = () => readFact(store.db, 'survey_wanted_at');
    this.#surveyedFor = await surveyWanted();
    chores.every(RENEW_MS, 'renewing its lease', () => this.#renew());
    chores.every(SURVEY_POLL_MS, 'reading its trees for cluster.status', async () => {
      const wanted = await surveyWanted();
      if (wanted === this.#surveyedFor) return;
      this.#surveyedFor = wanted;
      const trees = JSON.stringify(await this.services.files.treeDigests());
      await store.write((transaction) => recordSurvey(transaction, this.id, trees, Number(wanted)));
    });
  }

  release(): Promise<void> {
    return this.services.store.write((transaction) => removeMaster(transaction, this.id, 'was stopped'));
  }

  async #renew(): Promise<void> {
    const { store, sessions, log } = this.services;
    try {
      const outcome = await store.write(async (transaction) => {
        const { now } = transaction;
        if (!(await renewLease(transaction, this.id))) return undefined;
        const mayJudge = store.engine.isShared && this.steadyMsAt(now) >= LEASE_MS;
        return { now, removed: mayJudge ? await removeSilentMasters(transaction, now - LEASE_MS) : [] };
      });
      if (outcome) {
        if (this.steadyMsAt(outcome.now) === 0) this.#steadySince = outcome.now;
        this.#renewedAt = outcome.now;
        for (const name of outcome.removed) log.warning(`Master ${name} has gone silent, so its minions count as away`);
      } else {
        log.warning('This master was silent for too long and lost its lease. It lets its minions go, and joins anew');
        sessions.closeAll('its master lost its lease');
        this.id = randomUUID();
        await this.take();
      }
      if (this.problem !== undefined) log.warning('The database is back');
      this.problem = undefined;
    } catch (error) {
      if (this.problem === undefined)
        log.error(`New jobs are refused, and minions keep their results: ${messageOf(error)}`);
      this.problem = messageOf(error);
    }
  }
}
