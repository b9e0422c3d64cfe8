// Keeps a connection to a master, and carries requests across its breaks.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { type Address, formatAddress, parseAddress } from '../system/address.ts';
import { RemoteClock } from '../link/clock.ts';
import { dial } from '../link/dial.ts';
import { HEARTBEAT, steadyNow } from '../link/heartbeat.ts';
import { peerKeyOf } from '../link/identity.ts';
import { watchForNewAddress, watchSource } from '../link/own-address.ts';
import { type Handlers, LinkClosed, Peer, type Requester } from '../link/peer.ts';
import { type MasterApi, masterApi, type MinionApi, minionApi, PROTOCOL } from '../link/protocol.ts';
import { Resolver } from '../link/resolver.ts';
import { trustedAuthorities } from '../system/authorities.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { type Track, untracked } from '../system/stalls.ts';
import { timerMs } from '../system/timers.ts';
import { BRINE_VERSION } from '../system/version.ts';
import { trustMaster } from './keys.ts';

export type MasterPeer = Peer<MinionApi, MasterApi>;

export interface LinkOptions {
  readonly config: Config;
  readonly log: Logger;
  readonly id: string;
  readonly identity: string;
  readonly role: 'minion' | 'call' | 'syndic';
  readonly masterFingerprint?: string;
  readonly journal?: string;
  readonly handlers?: Handlers<MinionApi>;
  readonly track?: Track;
  /** Those that may get its key accepted. */
  readonly autosignGrains?: () => Record<string, string>;
  /** Runs on each accepted connection. If it throws, the connection is made again. */
  readonly onAccepted?: (peer: MasterPeer, masterHasData: boolean) => Promise<void>;
}

/** The master was reached and said no, or is not the one to trust. */
class Refused extends Error {}

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 10_000;
/** Someone is waiting for a job's answer, and few minions have one at any moment. */
const LONGEST_DELAY_WITH_WORK_MS = 2000;
/** A connection that lasted this long was healthy, and its end starts the back-off afresh. */
const HEALTHY_MS = 5000;
/** With `auto_accept`, a minion whose key was deleted would otherwise be back before anyone could stop it. */
const AFTER_DISMISSAL_MS = 10_000;
const REPEAT_COMPLAINT_MS = 600_000;
const STORE_RETRY_MS = 1000;
const MAX_LET_DOWNS = 64;

export function masterAddresses({ opts }: Config): Address[] {
  const addresses = setting(opts, 'master').map((text) => parseAddress(text, setting(opts, 'master_port')));
  if (addresses.length === 0) throw new BrineError('config.invalid', "the setting 'master' names no master");
  return addresses;
}

/** The limit is for a whole round of the masters, so that those which are down do not delay the one that is back. */
export function redialDelay(failures: number, masters: number, longestMs: number): number {
  const grown = FIRST_DELAY_MS * 2 ** Math.floor(failures / masters);
  return Math.min(grown, Math.min(LONGEST_DELAY_MS, longestMs) / masters) * (0.5 + Math.random() / 2);
}

export class MasterLink {
  readonly clock = new RemoteClock();
  readonly #addresses: Address[];
  readonly #resolver = new Resolver((message) => this.#complain(message));
  readonly #instance = randomUUID();
  readonly #wakers = new Set<() => void>();
  readonly #complaints = new Map<string, number>();
  /** A frozen master still accepts connections, and would win every race among the addresses of one name. */
  #letDowns: string[] = [];
  /** Aborted to cut short the present attempt or the pause after it. */
  #turn = new AbortController();
  #peer: MasterPeer | undefined;
  #whyDown = 'no connection has been made yet';
  #attempts = 0;
  #failures = 0;
  #wasAccepted = false;
  #isRefused = false;
  #isClone = false;
  #isStopped = false;
  #hasWork = false;

  constructor(private readonly options: LinkOptions) {
    this.#addresses = masterAddresses(options.config);
  }

  /** Dials until `stop`. */
  async run(): Promise<void> {
    const { opts } = this.options.config;
    const addresses = this.#addresses;
    const onNewAddress = () => this.redial('this host has a new address');
    let stopWatching = watchForNewAddress(onNewAddress);
    for (
      let next = setting(opts, 'random_master') ? Math.floor(Math.random() * addresses.length) : 0;
      !this.#isStopped;
    ) {
      const { signal } = (this.#turn = new AbortController());
      const address = addresses[next % addresses.length]!;
      let reached: string | undefined;
      const connection = await this.#connect(address, signal, (ip) => (reached = ip));
      if (connection) {
        stopWatching();
        await this.#serve(address, connection);
        stopWatching = watchForNewAddress(onNewAddress);
      }
      // A connection that this host gave up says nothing against its master, and the next one may be down.
      if (!connection || !signal.aborted) {
        next++;
        if (reached) this.#letDowns = [...this.#letDowns.filter((ip) => ip !== reached), reached].slice(-MAX_LET_DOWNS);
      }
      const delay = connection?.peer.wasDismissed ? AFTER_DISMISSAL_MS : this.#nextDelay();
      await sleep(delay, undefined, { signal }).catch(() => {});
    }
    stopWatching();
  }

  /** Gives up the present connection, attempt or pause, and dials at once. */
  redial(reason: string): void {
    this.#failures = 0;
    this.#peer?.close(reason);
    this.#turn.abort(new Error(reason));
  }

  stop(reason: string): void {
    this.#isStopped = true;
    this.redial(reason);
    this.#setDown(reason, true);
  }

  /** Null while it is connected. */
  get trouble(): { why: string; isClone: boolean } | null {
    return this.#peer ? null : { why: this.#whyDown, isClone: this.#isClone };
  }

  setHasWork(hasWork: boolean): void {
    this.#hasWork = hasWork;
    this.#peer?.setHasWork(hasWork);
  }

  /** A note is dropped while the link is down; the next handshake makes up for it. */
  readonly notify: MasterPeer['notify'] = (method, params) => this.#peer?.notify(method, params);

  /** Requests made through this outlast the connection and outages of the store, for as long as the patience does. */
  requester(patienceMs: number): Requester<MasterApi> {
    return async (method, params) => {
      let deadline: number | undefined;
      for (;;) {
        let outage: unknown;
        try {
          if (this.#peer) return await this.#peer.request(method, params);
        } catch (error) {
          if (failureCodeOf(error) === 'store.unavailable') outage = error;
          else if (!(error instanceof LinkClosed)) throw error;
        }
        deadline ??= performance.now() + patienceMs;
        const isHopeless = this.#isStopped || (this.#isRefused && this.options.role === 'call');
        if (isHopeless || performance.now() >= deadline)
          throw outage ?? new BrineError('master.unreachable', this.#whyDown);
        await this.#nextChange(Math.min(deadline - performance.now(), outage ? STORE_RETRY_MS : LONGEST_DELAY_MS));
      }
    };
  }

  #nextDelay(): number {
    const whenRefused = Math.max(1, setting(this.options.config.opts, 'acceptance_wait_time')) * 1000;
    const longest = this.#isRefused ? whenRefused : this.#hasWork ? LONGEST_DELAY_WITH_WORK_MS : Infinity;
    return redialDelay(this.#failures++, this.#addresses.length, longest);
  }

  #nextChange(atMostMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#wakers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, timerMs(atMostMs));
      this.#wakers.add(wake);
    });
  }

  async #connect(
    address: Address,
    signal: AbortSignal,
    onConnected: (ip: string) => void,
  ): Promise<Connection | undefined> {
    try {
      return await this.#greet(address, signal, onConnected);
    } catch (error) {
      this.#setDown(`cannot join master ${formatAddress(address)}: ${messageOf(error)}`, error instanceof Refused);
      return undefined;
    }
  }

  /** Returns when the connection has ended. */
  async #serve(address: Address, { peer, closed, hasData }: Connection): Promise<void> {
    const [master, began] = [`master ${formatAddress(address)}`, performance.now()];
    this.options.log.log(this.#complaints.size ? 'warning' : 'info', `Connected to ${master}`);
    this.#complaints.clear();
    [this.#peer, this.#isRefused, this.#wasAccepted] = [peer, false, true];
    peer.setHasWork(this.#hasWork);
    for (const wake of this.#wakers) wake();
    await this.options.onAccepted?.(peer, hasData).catch((error) => peer.close(`joining failed: ${messageOf(error)}`));
    this.#setDown(`lost ${master}: ${await closed}`, false);
    if (performance.now() - began > HEALTHY_MS) this.#failures = 0;
  }

  async #greet(address: Address, signal: AbortSignal, onConnected: (ip: string) => void): Promise<Connection> {
    const { config, id, identity, role, journal = '', handlers = {}, log, track = untracked } = this.options;
    const { tls, tcp } = await dial(address, {
      identity,
      signal,
      onConnected,
      letDowns: this.#letDowns,
      resolver: this.#resolver,
      localAddress: setting(config.opts, 'source_address') || undefined,
      authorities: () => trustedAuthorities(config.opts),
    });
    try {
      const key = peerKeyOf(tls);
      if (!key) throw new Error('it showed no key');
      trustMaster(config, key.fingerprint);
    } catch (error) {
      tcp.destroy();
      throw new Refused(messageOf(error));
    }
    let onClose: (reason: string) => void = () => {};
    const closed = new Promise<string>((resolve) => (onClose = resolve));
    const peer: MasterPeer = new Peer(tls, {
      local: minionApi,
      remote: masterApi,
      handlers,
      heartbeat: HEARTBEAT,
      onClose,
      around: (method, work) => track(`taking the master's ${method}`, work),
      onClock: (...reading) => this.clock.observe(...reading),
      onBug: (method, error) => log.error(`Handling '${method}' failed: ${messageOf(error)}`),
    });
    const stopWatching = watchSource(tcp, (gone) => {
      peer.close(`this host's address ${gone} is gone`);
      this.redial('this host lost an address');
    });
    void closed.then(stopWatching);
    try {
      const askedAt = steadyNow();
      const about = { instance: this.#instance, attempt: ++this.#attempts, isReturning: this.#wasAccepted };
      const hello = {
        protocol: PROTOCOL,
        version: BRINE_VERSION,
        id,
        role,
        masterFingerprint: this.options.masterFingerprint,
        journal,
        ...about,
        grains: this.options.autosignGrains?.(),
      };
      const { refusal, isTemporary, isClone, now, hasData } = await peer.request('hello', hello);
      this.#isClone = isClone === true;
      if (refusal !== undefined) throw isTemporary ? new Error(refusal) : new Refused(refusal);
      if (this.#isStopped) throw new Error(this.#whyDown);
      this.clock.observe(now, askedAt, steadyNow());
      return { peer, closed, hasData };
    } catch (error) {
      peer.close(messageOf(error));
      throw error;
    }
  }

  #setDown(why: string, isRefused: boolean): void {
    [this.#peer, this.#whyDown, this.#isRefused] = [undefined, why, isRefused];
    for (const wake of this.#wakers) wake();
    // `brine-call` reports a refusal as its own error.
    if (this.#isStopped || (isRefused && this.options.role === 'call')) return;
    this.#complain(`${why.charAt(0).toUpperCase()}${why.slice(1)}. Trying again.`);
  }

  #complain(message: string): void {
    if (performance.now() - (this.#complaints.get(message) ?? -Infinity) < REPEAT_COMPLAINT_MS) return;
    this.#complaints.set(message, performance.now());
    this.options.log.warning(message);
  }
}

interface Connection {
  readonly peer: MasterPeer;
  readonly closed: Promise<string>;
  readonly hasData: boolean;
}
