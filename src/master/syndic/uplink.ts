// Makes a master a syndic. Of a cluster, the master that holds the cursor keeps the link to the upper master.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { publicKeyOf } from '../../link/identity.ts';
import { decodeSpec } from '../../link/job.ts';
import type { Handlers } from '../../link/peer.ts';
import type { MinionApi } from '../../link/protocol.ts';
import { masterAddresses, MasterLink, type MasterPeer } from '../../minion/master-link.ts';
import { advanceCursor, holdCursor } from '../../store/cursors.ts';
import { cancelRelayed, syndicJournal, takeRelayedJob } from '../../store/relayed-jobs.ts';
import { UPLINK_CURSOR } from '../../store/syndics.ts';
import type { Chores } from '../chores.ts';
import type { Lease } from '../lease.ts';
import type { Services } from '../services.ts';
import { type Credentials, dialling, syndicCredentials } from './credentials.ts';
import { storeAncestors } from './lineage.ts';
import { Reporter } from './reporter.ts';
import { RosterSender } from './roster-sender.ts';
import { storeUplinkState } from './uplink-state.ts';

const HOLD_MS = 1000;
const REPORT_MS = 500;

/** One spell of holding the cursor. */
interface Term {
  readonly lease: string;
  readonly link: MasterLink;
  readonly place: { seq: number };
  savedSeq: number;
  savedTrouble?: string | null;
  connection?: { readonly peer: MasterPeer; readonly reporter: Reporter };
}

/** Await it before the port opens, so that a new cursor begins before the first minion's events. */
export async function startUplink(services: Services, lease: Lease, chores: Chores): Promise<void> {
  const { config, store } = services;
  masterAddresses(dialling(config));
  mkdirSync(join(config.folders.data, 'pki'), { recursive: true, mode: 0o700 });
  const journal = await store.write((transaction) => syndicJournal(transaction, lease.id));
  await new Uplink(services, lease, { ...(await syndicCredentials(services)), journal }).start(chores);
}

class Uplink {
  #term: Term | undefined;
  #isStopped = false;
  #report = () => {};
  #hold = () => {};

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
    private readonly self: Credentials & { journal: string },
  ) {}

  async start(chores: Chores): Promise<void> {
    await this.#keepTerm();
    this.#report = chores.every(REPORT_MS, 'reporting to the upper master', () => this.#sendNews());
    this.#hold = chores.every(HOLD_MS, 'keeping the link to the upper master', () => this.#keepTerm());
    chores.onStop(this.services.store.onNews(({ hasEvents, isVague }) => (hasEvents || isVague) && this.#report()));
    chores.onStop(() => {
      this.#isStopped = true;
      this.#endTerm('the lower master was stopped');
    });
  }

  async #sendNews(): Promise<void> {
    // Without its store it can take no job, so its minions had better count as away above. One that is only busy stays.
    if (this.lease.problem !== undefined) return this.#endTerm("the lower master's database is unavailable");
    const { peer, reporter } = this.#term?.connection ?? {};
    try {
      if (peer?.closedFor === undefined) await reporter?.sendNews();
    } catch (error) {
      if (peer?.closedFor === undefined) throw error;
    }
  }

  async #keepTerm(): Promise<void> {
    const { store } = this.services;
    if (this.#term && this.#term.lease !== this.lease.id) this.#endTerm('the lower master lost its lease');
    if (!this.#term && this.lease.problem === undefined) {
      const lease = this.lease.id;
      const seq = await store.write((transaction) => holdCursor(transaction, UPLINK_CURSOR, lease));
      if (seq !== undefined && !this.#isStopped) this.#beginTerm(lease, seq);
    }
    const term = this.#term;
    if (!term) return;
    const [move, trouble] = [{ from: term.savedSeq, to: term.place.seq }, term.link.trouble?.why ?? null];
    if (move.from === move.to && trouble === term.savedTrouble) return;
    const isHeld = await store.write(async (transaction) => {
      // After a commit that broke off, only the store knows where the cursor is.
      const from = await holdCursor(transaction, UPLINK_CURSOR, term.lease);
      if (from === undefined) return false;
      await storeUplinkState(transaction, { id: this.self.id, lease: term.lease, trouble });
      return advanceCursor(transaction, UPLINK_CURSOR, term.lease, { from, to: move.to });
    });
    if (isHeld) [term.savedSeq, term.savedTrouble] = [move.to, trouble];
    else this.#endTerm('another master of its cluster keeps the link');
  }

  #beginTerm(lease: string, seq: number): void {
    const { config, store, log, track, identity } = this.services;
    const link: MasterLink = new MasterLink({
      ...this.self,
      config: dialling(config),
      log,
      track,
      role: 'syndic',
      masterFingerprint: publicKeyOf(identity).fingerprint,
      handlers: this.#handlers(() => link.clock.now()),
      onAccepted: async (peer) => {
        const { ancestors, known } = await peer.request('syndic.join', null);
        await store.write((transaction) => storeAncestors(transaction, config, ancestors));
        const roster = new RosterSender(store, peer.request, known);
        term.connection = { peer, reporter: new Reporter(store, peer.request, roster, term.place) };
        this.#report();
        this.#hold();
      },
    });
    const term: Term = (this.#term = { lease, link, place: { seq }, savedSeq: seq });
    link.setHasWork(true);
    void link.run();
  }

  #endTerm(reason: string): void {
    this.#term?.link.stop(reason);
    this.#term = undefined;
  }

  /** `upperNow` errs on the late side, so a start-by time can only come sooner here. */
  #handlers(upperNow: () => number): Handlers<MinionApi> {
    const { config, store } = this.services;
    return {
      'syndic.jobs': ({ jobs, now }) => {
        const offset = Math.floor(store.now() - Math.max(now, upperNow()));
        const incoming = jobs.map(({ spec, turns, ...job }) => ({
          ...job,
          spec: decodeSpec(spec),
          turns: turns.map((turn) => ({ ...turn, startBy: turn.startBy + offset })),
        }));
        return store.write(async (transaction) => {
          const refused = [];
          for (const job of incoming) if (!(await takeRelayedJob(transaction, job))) refused.push(job.jid);
          return refused;
        });
      },
      'syndic.cancel': (keys) => store.write((transaction) => cancelRelayed(transaction, keys)).then(() => null),
      'syndic.wanted': (ids) => this.#term?.connection?.reporter.roster.want(ids),
      'syndic.ancestors': (ancestors) =>
        store.write((transaction) => storeAncestors(transaction, config, ancestors)).then(() => null),
    };
  }
}
