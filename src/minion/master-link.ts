// Keeps a connection to a master, and carries requests across its breaks.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { type Address, dial, formatAddress, parseAddress } from '../link/dial.ts';
import { HEARTBEAT, steadyNow } from '../link/heartbeat.ts';
import { peerKeyOf } from '../link/identity.ts';
import { type Handlers, LinkClosed, Peer, type Requester } from '../link/peer.ts';
import { type MasterApi, masterApi, type MinionApi, minionApi, PROTOCOL } from '../link/protocol.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { BRINE_VERSION } from '../system/version.ts';
import { MasterClock } from './clock.ts';
import { trustMaster } from './keys.ts';

export type MasterPeer = Peer<MinionApi, MasterApi>;

export interface LinkOptions {
  readonly config: Config;
  readonly log: Logger;
  readonly id: string;
  readonly identity: string;
  readonly role: 'minion' | 'call';
  readonly journal?: string;
  readonly handlers?: Handlers<MinionApi>;
  /** Runs on each accepted connection. If it throws, the connection is made again. */
  readonly onAccepted?: (peer: MasterPeer, masterHasData: boolean) => Promise<void>;
}

/** The master was reached and said no, or is not the one to trust. */
class Refused extends Error {}

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 10_000;
/** A connection that lasted this long was healthy, and its end starts the back-off afresh. */
const HEALTHY_MS = 5000;
const REPEAT_COMPLAINT_MS = 600_000;

export class MasterLink {
  readonly clock = new MasterClock();
  readonly #instance = randomUUID();
  readonly #stopping = new AbortController();
  readonly #wakers = new Set<() => void>();
  readonly #complaints = new Map<string, number>();
  #peer: MasterPeer | undefined;
  #whyDown = 'no connection has been made yet';
  #isRefused = false;
  #hasWork = false;

  constructor(private readonly options: LinkOptions) {}

  /** Dials until `stop`. */
  async run(): Promise<void> {
    const { opts } = this.options.config;
    const addresses = setting(opts, 'master').map((text) => parseAddress(text, setting(opts, 'master_port')));
    let turn = setting(opts, 'random_master') ? Math.floor(Math.random() * addresses.length) : 0;
    for (let failures = 0; !this.#stopping.signal.aborted; failures++) {
      const address = addresses[turn++ % addresses.length]!;
      const began = performance.now();
      if ((await this.#connectOnce(address)) && performance.now() - began > HEALTHY_MS) failures = 0;
      const patience = this.#isRefused ? Math.max(1, setting(opts, 'acceptance_wait_time')) * 1000 : Infinity;
      const delay = Math.min(FIRST_DELAY_MS * 2 ** Math.floor(failures / addresses.length), LONGEST_DELAY_MS, patience);
      await sleep(delay * (0.5 + Math.random() / 2), undefined, { signal: this.#stopping.signal }).catch(() => {});
    }
  }

  stop(reason: string): void {
    this.#stopping.abort();
    this.#peer?.close(reason);
    this.#setDown(reason, true);
  }

  setHasWork(hasWork: boolean): void {
    this.#hasWork = hasWork;
    this.#peer?.setHasWork(hasWork);
  }

  /** A note is dropped while the link is down; the next handshake makes up for it. */
  readonly notify: MasterPeer['notify'] = (method, params) => this.#peer?.notify(method, params);

  /** Requests made through this are sent again on each new connection, for as long as the patience lasts. */
  requester(patienceMs: number): Requester<MasterApi> {
    return async (method, params) => {
      let deadline: number | undefined;
      for (;;) {
        try {
          if (this.#peer) return await this.#peer.request(method, params);
        } catch (error) {
          if (!(error instanceof LinkClosed)) throw error;
        }
        deadline ??= performance.now() + patienceMs;
        const isHopeless = this.#stopping.signal.aborted || (this.#isRefused && this.options.role === 'call');
        if (isHopeless || performance.now() >= deadline) throw new BrineError('master.unreachable', this.#whyDown);
        await this.#nextChange(deadline);
      }
    };
  }

  #nextChange(deadline: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#wakers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(deadline - performance.now(), LONGEST_DELAY_MS));
      this.#wakers.add(wake);
    });
  }

  /** Returns when the connection has ended: true if it had been accepted. */
  async #connectOnce(address: Address): Promise<boolean> {
    const master = `master ${formatAddress(address)}`;
    let connection;
    try {
      connection = await this.#greet(address);
    } catch (error) {
      this.#setDown(`cannot join ${master}: ${messageOf(error)}`, error instanceof Refused);
      return false;
    }
    const { peer, closed, hasData } = connection;
    this.options.log.log(this.#complaints.size ? 'warning' : 'info', `Connected to ${master}`);
    this.#complaints.clear();
    [this.#peer, this.#isRefused] = [peer, false];
    peer.setHasWork(this.#hasWork);
    for (const wake of this.#wakers) wake();
    await this.options.onAccepted?.(peer, hasData).catch((error) => peer.close(`joining failed: ${messageOf(error)}`));
    this.#setDown(`lost ${master}: ${await closed}`, false);
    return true;
  }

  async #greet(address: Address): Promise<{ peer: MasterPeer; closed: Promise<string>; hasData: boolean }> {
    const { config, id, identity, role, journal = '', handlers = {}, log } = this.options;
    const socket = await dial(address, identity, setting(config.opts, 'source_address') || undefined);
    try {
      const key = peerKeyOf(socket);
      if (!key) throw new Error('it showed no key');
      trustMaster(config, key.fingerprint);
    } catch (error) {
      socket.destroy();
      throw new Refused(messageOf(error));
    }
    let onClose: (reason: string) => void = () => {};
    const closed = new Promise<string>((resolve) => (onClose = resolve));
    const peer: MasterPeer = new Peer(socket, {
      local: minionApi,
      remote: masterApi,
      handlers,
      heartbeat: HEARTBEAT,
      onClose,
      onClock: (...reading) => this.clock.observe(...reading),
      onBug: (method, error) => log.error(`Handling '${method}' failed: ${messageOf(error)}`),
    });
    try {
      const askedAt = steadyNow();
      const hello = { protocol: PROTOCOL, version: BRINE_VERSION, id, role, journal, instance: this.#instance };
      const { refusal, now, hasData } = await peer.request('hello', hello);
      if (refusal !== undefined) throw new Refused(refusal);
      if (this.#stopping.signal.aborted) throw new Error(this.#whyDown);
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
    if (this.#stopping.signal.aborted || (isRefused && this.options.role === 'call')) return;
    if (performance.now() - (this.#complaints.get(why) ?? -Infinity) < REPEAT_COMPLAINT_MS) return;
    this.#complaints.set(why, performance.now());
    this.options.log.warning(`${why.charAt(0).toUpperCase()}${why.slice(1)}. Trying again.`);
  }
}
