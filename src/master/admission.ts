// A new connection, from its handshake to its acceptance or refusal, and its end.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import { setting } from '../config/settings.ts';
import { dict } from '../lang/values.ts';
import { HEARTBEAT } from '../link/heartbeat.ts';
import { peerKeyOf, type PublicKey } from '../link/identity.ts';
import { MAX_GREETING_BYTES, MAX_MESSAGE_BYTES } from '../link/limits.ts';
import { type ParamsOf, Peer, type ResultOf } from '../link/peer.ts';
import { idProblem, type MasterApi, masterApi, minionApi, OLDEST_PROTOCOL, PROTOCOL } from '../link/protocol.ts';
import { StoreUnavailable } from '../store/engine.ts';
import { appendEvent } from '../store/events.ts';
import { offerKeyAndToken } from '../store/join-tokens.ts';
import { holdsLease } from '../store/masters.ts';
import { type Arrival, CLONE_ADVICE, recordArrival, recordDeparture, type Welcome } from '../store/presence.ts';
import { inChunks, type Transaction } from '../store/store.ts';
import { enrolDirectly } from '../store/syndic-minions.ts';
import { recordSyndicArrival, recordSyndicDeparture } from '../store/syndic-presence.ts';
import { messageOf } from '../system/failure.ts';
import { keyPolicy } from './key-policy.ts';
import { daemonHandlers, jobHandlers, type Serving } from './minion-requests.ts';
import type { MinionPeer, Visitor } from './sessions.ts';
import { superseded } from './standings.ts';
import { Throttle } from './throttle.ts';

type Hello = ParamsOf<MasterApi, 'hello'>;
type Verdict = Partial<Omit<ResultOf<MasterApi, 'hello'>, 'now'>>;

const GREETING_MS = 10_000;
/** The other masters admit about this many in that time. */
const DRAIN_STEP = { minions: 16, ms: 100 };
const LONGEST_DRAIN_MS = 20_000;

const REFUSALS = {
  pending: (id: string) => `its key is waiting to be accepted: run 'brine-key -a ${id}' on the master`,
  rejected: () => 'its key has been rejected',
  denied: (id: string) =>
    `another key already holds the id '${id}': compare them with 'brine-key -f ${id}' on the master`,
  full: () => 'the master holds too many keys that nobody has accepted',
};

async function arrive(transaction: Transaction, { id, role }: Hello, arrival: Arrival): Promise<Welcome | undefined> {
  if (role === 'call') return undefined;
  if (role === 'syndic') return { hasData: false, ...(await recordSyndicArrival(transaction, id, arrival)) };
  // Until now only a syndic may have used the key.
  await enrolDirectly(transaction, id);
  return recordArrival(transaction, id, arrival);
}

export class Admission {
  readonly #throttle = new Throttle();
  #stoppingFor: string | undefined;

  constructor(private readonly serving: Serving) {}

  /** Lets every minion go. With `gradually`, at a pace that the other masters can take them in. */
  async drain(reason: string, { gradually }: { gradually: boolean }): Promise<void> {
    const { sessions } = this.serving;
    this.#stoppingFor = reason;
    const ids = gradually ? sessions.ids() : [];
    const size = Math.max(DRAIN_STEP.minions, Math.ceil((ids.length * DRAIN_STEP.ms) / LONGEST_DRAIN_MS));
    for (const group of inChunks(ids, size)) {
      for (const id of group) sessions.cutOff(id, reason);
      await sleep(DRAIN_STEP.ms);
    }
    sessions.closeAll(reason);
  }

  admit(socket: TLSSocket, address: string): void {
    const { store, sessions, log, track } = this.serving;
    const key = peerKeyOf(socket);
    let visitor: Visitor | undefined;
    const timer = setTimeout(() => peer.close(`it did not say who it is within ${GREETING_MS / 1000} s`), GREETING_MS);
    const hello = async (greeting: Hello): Promise<ResultOf<MasterApi, 'hello'>> => {
      clearTimeout(timer);
      peer.handlers = {};
      visitor = { id: greeting.id, fingerprint: key?.fingerprint ?? '', address, peer };
      sessions.add(visitor);
      const verdict = await this.#greet(visitor, key, greeting).catch((error) => this.#apologise(error));
      if (verdict.refusal !== undefined) this.#refuse(visitor, verdict.refusal, verdict.isTemporary);
      return { hasData: false, ...verdict, now: store.now() };
    };
    const peer: MinionPeer = new Peer(socket, {
      local: masterApi,
      remote: minionApi,
      handlers: { hello },
      maxMessageBytes: MAX_GREETING_BYTES,
      heartbeat: HEARTBEAT,
      now: () => store.now(),
      around: (method, work) => track(`answering ${method} from ${visitor?.id ?? address}`, work),
      onBug: (method, error) => log.error(`Handling '${method}' from ${address} failed: ${messageOf(error)}`),
      onClose: (reason) => {
        clearTimeout(timer);
        if (visitor) this.#part(visitor, reason);
        else this.#warnOnce(`A connection from ${address} ended before it was identified: ${reason}`);
      },
    });
  }

  /** Whoever is asking has shown no accepted key, so the details stay in the log. */
  #apologise(error: unknown): Verdict {
    if (error instanceof StoreUnavailable)
      return { refusal: "the master's database is unavailable", isTemporary: true };
    this.#warnOnce(`A key could not be checked: ${messageOf(error)}`);
    return { refusal: "the master could not check its key; the master's log says why", isTemporary: true };
  }

  #objection(id: string, { protocol, role }: Hello): string | undefined {
    const { config, sessions } = this.serving;
    const [problem, limit] = [idProblem(id), setting(config.opts, 'max_minions')];
    if (problem) return `its id cannot be used: ${problem}`;
    if (protocol < OLDEST_PROTOCOL || protocol > PROTOCOL) {
      return `it speaks protocol ${protocol} and this master ${OLDEST_PROTOCOL} to ${PROTOCOL}: upgrade masters first`;
    }
    return limit && role !== 'syndic' && sessions.countDaemons(id) >= limit
      ? `the master has its max_minions of ${limit}`
      : undefined;
  }

  async #greet(visitor: Visitor, key: PublicKey | undefined, hello: Hello): Promise<Verdict> {
    const { config, store, sessions, lease, log } = this.serving;
    const { id, address, peer } = visitor;
    if (this.#stoppingFor !== undefined) return { refusal: this.#stoppingFor, isTemporary: true };
    if (!key) return { refusal: 'it showed no key' };
    const syndics = hello.role === 'syndic' ? await import('./syndic/greeting.ts') : undefined;
    const objection =
      this.#objection(id, hello) ?? (await syndics?.objectionToSyndic(this.serving, id, hello.masterFingerprint));
    if (objection) return { refusal: objection };

    const policy = keyPolicy(config, hello, (message) => this.#warnOnce(message));
    const { version, journal, instance: run, attempt, isReturning } = hello;
    const arrival = { master: lease.id, address, version, journal, run, attempt, isReturning };
    const outcome = await store.write(async (transaction) => {
      if (!(await holdsLease(transaction.db, arrival.master))) return undefined;
      const applicant = { id, key, address, policy, isOpen: setting(config.opts, 'open_mode') };
      const offer = await offerKeyAndToken(transaction, applicant, hello.joinSecret);
      if ('refusal' in offer) return offer;
      const welcome = offer.state === 'accepted' ? await arrive(transaction, hello, arrival) : undefined;
      return { ...offer, welcome };
    });
    if (!outcome) return { refusal: 'the master is renewing its lease', isTemporary: true };
    if ('refusal' in outcome) return outcome;
    const { state, replaced, welcome } = outcome;
    if (state !== 'accepted') return { refusal: REFUSALS[state](id) };
    if (replaced) {
      log.warning(`open_mode let a new key from ${address} take over the id ${id}`);
      sessions.dismiss(id, 'its key was replaced', key.fingerprint);
    }
    if (welcome && 'refusal' in welcome) return welcome;
    visitor.isAdmitted = true;
    peer.allowMessagesUpTo(MAX_MESSAGE_BYTES);
    if (syndics && welcome) {
      const { masterFingerprint = '' } = hello;
      const syndic = { id, journal, masterFingerprint, epoch: welcome.epoch, master: arrival.master };
      visitor.relay = new syndics.SyndicSession(this.serving, syndic, peer);
      peer.handlers = visitor.relay.handlers;
      log.info(`Syndic ${id} connected from ${address}`);
      if (peer.closedFor !== undefined) this.#part(visitor, peer.closedFor);
      return {};
    }
    // These are made for each request. Kept for each connection, they would be a quarter of the master's heap.
    const forJobs = () => jobHandlers(this.serving, visitor);
    peer.handlers = forJobs;
    if (!welcome) return { hasData: true };

    if (welcome.clone !== undefined) {
      log.error(`Two machines, at ${address} and ${welcome.clone}, have the id and key of ${id}. ${CLONE_ADVICE}`);
    }
    for (const earlier of sessions.visitors(id)) if (earlier.daemon) earlier.peer.close(superseded(address));
    const daemon = { epoch: welcome.epoch, instance: run, journal };
    sessions.setDaemon(visitor, daemon);
    const own = daemonHandlers(this.serving, visitor, daemon);
    peer.handlers = (method) => (Object.hasOwn(own, method) ? own : forJobs());
    log.info(`Minion ${id} connected from ${address}`);
    // It may have gone while its arrival was being committed.
    if (peer.closedFor !== undefined) this.#part(visitor, peer.closedFor);
    return { hasData: welcome.hasData };
  }

  #refuse({ id, address, peer }: Visitor, refusal: string, isTemporary = false): void {
    // The reply has to leave first.
    setImmediate(() => peer.close(refusal));
    const isNew = this.#warnOnce(`Refused ${JSON.stringify(id.slice(0, 255))} from ${address}: ${refusal}`);
    if (!isNew || isTemporary) return;
    const data = dict({ id, address, reason: refusal });
    const about = { minion: idProblem(id) ? null : id };
    this.#record((transaction) => appendEvent(transaction, 'brine/refused', data, about));
  }

  #part(visitor: Visitor, reason: string): void {
    const { id, daemon, relay, peer, address } = visitor;
    const { sessions, store, log } = this.serving;
    sessions.remove(visitor);
    this.serving.dispatcher.turns.end(peer);
    relay?.stop();
    if (!daemon && !relay) return log.debug(`A connection of ${id} from ${address} ended: ${reason}`);
    const byMaster = reason === this.#stoppingFor;
    log.log(byMaster ? 'info' : 'warning', `${relay ? 'Syndic' : 'Minion'} ${id} at ${address} left: ${reason}`);
    const departure = { reason, address, byMaster, lastSeen: store.now() - Math.round(peer.silentMs) };
    if (relay) this.#record((transaction) => recordSyndicDeparture(transaction, relay.syndic, departure));
    if (daemon) this.#record((transaction) => recordDeparture(transaction, { id, ...daemon }, departure));
  }

  #record(work: (transaction: Transaction) => Promise<unknown>): void {
    const complain = (error: unknown) =>
      this.#warnOnce(`A minion's coming or going was not stored: ${messageOf(error)}`);
    this.serving.store.insist(work).catch(complain);
  }

  #warnOnce(message: string): boolean {
    const isNew = this.#throttle.allows(message);
    if (isNew) this.serving.log.warning(message);
    return isNew;
  }
}
