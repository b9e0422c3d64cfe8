// A new connection, from its handshake to its acceptance or refusal, and its end.
import type { TLSSocket } from 'node:tls';
import { setting } from '../config/settings.ts';
import { dict } from '../lang/values.ts';
import { HEARTBEAT } from '../link/heartbeat.ts';
import { peerKeyOf, type PublicKey } from '../link/identity.ts';
import { MAX_GREETING_BYTES, MAX_MESSAGE_BYTES } from '../link/limits.ts';
import { type ParamsOf, Peer, type ResultOf } from '../link/peer.ts';
import { idProblem, type MasterApi, masterApi, minionApi, OLDEST_PROTOCOL, PROTOCOL } from '../link/protocol.ts';
import { appendEvent } from '../store/events.ts';
import { offerKey } from '../store/keys.ts';
import { recordArrival, recordDeparture } from '../store/minions.ts';
import { messageOf } from '../system/failure.ts';
import { keyPolicy } from './key-policy.ts';
import { daemonHandlers, jobHandlers, type Serving } from './minion-requests.ts';
import type { MinionPeer, Visitor } from './sessions.ts';
import { Throttle } from './throttle.ts';

type Hello = ParamsOf<MasterApi, 'hello'>;

const GREETING_MS = 10_000;

const REFUSALS = {
  pending: (id: string) => `its key is waiting to be accepted: run 'brine-key -a ${id}' on the master`,
  rejected: () => 'its key has been rejected',
  denied: (id: string) =>
    `another key already holds the id '${id}': compare them with 'brine-key -f ${id}' on the master`,
  full: () => 'the master holds too many keys that nobody has accepted',
};

export function plainAddress(socket: { remoteAddress?: string | undefined }): string {
  return socket.remoteAddress?.replace(/^::ffff:(?=\d+\.)/, '') ?? 'an unknown address';
}

export class Admission {
  readonly #throttle = new Throttle();
  #isStopping = false;

  constructor(private readonly serving: Serving) {}

  /** The minions stay marked as connected: the next start of the master records why they were not. */
  stop(reason: string): void {
    this.#isStopping = true;
    this.serving.sessions.closeAll(reason);
  }

  admit(socket: TLSSocket): void {
    const address = plainAddress(socket);
    const key = peerKeyOf(socket);
    let visitor: Visitor | undefined;
    const timer = setTimeout(() => peer.close(`it did not say who it is within ${GREETING_MS / 1000} s`), GREETING_MS);
    const hello = async (greeting: Hello): Promise<ResultOf<MasterApi, 'hello'>> => {
      clearTimeout(timer);
      peer.handlers = {};
      visitor = { id: greeting.id, fingerprint: key?.fingerprint ?? '', address, peer };
      this.serving.sessions.add(visitor);
      const outcome = await this.#greet(visitor, key, greeting).catch((error) => ({ refusal: messageOf(error) }));
      if ('refusal' in outcome) this.#refuse(visitor, outcome.refusal);
      return { hasData: false, ...outcome, now: this.serving.store.now() };
    };
    const peer: MinionPeer = new Peer(socket, {
      local: masterApi,
      remote: minionApi,
      handlers: { hello },
      maxMessageBytes: MAX_GREETING_BYTES,
      heartbeat: HEARTBEAT,
      onBug: (method, error) =>
        this.serving.log.error(`Handling '${method}' from ${address} failed: ${messageOf(error)}`),
      onClose: (reason) => {
        clearTimeout(timer);
        if (visitor) this.#part(visitor, reason);
        else this.#warnOnce(`A connection from ${address} ended before it was identified: ${reason}`);
      },
    });
  }

  async #greet(
    visitor: Visitor,
    key: PublicKey | undefined,
    hello: Hello,
  ): Promise<{ refusal: string } | { hasData: boolean }> {
    const { config, store, sessions, log } = this.serving;
    const { id, address, peer } = visitor;
    const problem = idProblem(id);
    const limit = setting(config.opts, 'max_minions');
    if (!key) return { refusal: 'it showed no key' };
    if (problem) return { refusal: `its id cannot be used: ${problem}` };
    if (hello.protocol < OLDEST_PROTOCOL || hello.protocol > PROTOCOL) {
      return {
        refusal: `it speaks protocol ${hello.protocol} and this master ${OLDEST_PROTOCOL} to ${PROTOCOL}: upgrade masters first`,
      };
    }
    if (limit && sessions.countDaemons(id) >= limit) return { refusal: `the master has its max_minions of ${limit}` };

    const policy = keyPolicy(config, id, (message) => this.#warnOnce(message));
    const { state, replaced, arrival } = await store.write(async (transaction) => {
      const offer = await offerKey(transaction, {
        id,
        key,
        address,
        policy,
        isOpen: setting(config.opts, 'open_mode'),
      });
      const isDaemon = offer.state === 'accepted' && hello.role === 'minion';
      const details = { address, version: hello.version, journal: hello.journal };
      return { ...offer, arrival: isDaemon ? await recordArrival(transaction, id, details) : undefined };
    });
    if (state !== 'accepted') return { refusal: REFUSALS[state](id) };
    if (replaced) {
      log.warning(`open_mode let a new key from ${address} take over the id ${id}`);
      sessions.cutOff(id, 'its key was replaced', key.fingerprint);
    }
    peer.allowMessagesUpTo(MAX_MESSAGE_BYTES);
    peer.handlers = jobHandlers(this.serving, visitor);
    if (!arrival) return { hasData: true };

    const daemon = { epoch: arrival.epoch, instance: hello.instance };
    this.#supersede(visitor, daemon.instance);
    visitor.daemon = daemon;
    peer.handlers = { ...peer.handlers, ...daemonHandlers(this.serving, visitor, daemon) };
    log.info(`Minion ${id} connected from ${address}`);
    // It may have gone while its arrival was being committed.
    if (peer.closedFor !== undefined) this.#part(visitor, peer.closedFor);
    return { hasData: arrival.hasData };
  }

  #supersede({ id, address }: Visitor, instance: string): void {
    for (const earlier of this.serving.sessions.visitors(id)) {
      if (!earlier.daemon) continue;
      if (earlier.daemon.instance !== instance && earlier.address !== address) {
        this.#warnOnce(`Two machines may share the id and key of ${id}: ${earlier.address} and ${address}`);
      }
      earlier.peer.close(`a newer connection from ${address} took its place`);
    }
  }

  #refuse({ id, address, peer }: Visitor, refusal: string): void {
    // The reply has to leave first.
    setImmediate(() => peer.close(refusal));
    const isNew = this.#warnOnce(`Refused ${JSON.stringify(id.slice(0, 255))} from ${address}: ${refusal}`);
    if (!isNew) return;
    const data = dict({ id, address, reason: refusal });
    const about = { minion: idProblem(id) ? null : id };
    this.#record(this.serving.store.write((transaction) => appendEvent(transaction, 'brine/refused', data, about)));
  }

  #part(visitor: Visitor, reason: string): void {
    const { id, daemon, peer, address } = visitor;
    const { sessions, store, log } = this.serving;
    sessions.remove(visitor);
    if (!daemon) return log.debug(`A connection of ${id} from ${address} ended: ${reason}`);
    if (this.#isStopping) return;
    log.warning(`Minion ${id} at ${address} left: ${reason}`);
    this.#record(
      store.write((transaction) => recordDeparture(transaction, { id, ...daemon }, reason, peer.lastHeardAt)),
    );
  }

  #record(write: Promise<unknown>): void {
    write.catch((error) => this.#warnOnce(`A minion's coming or going was not stored: ${messageOf(error)}`));
  }

  #warnOnce(message: string): boolean {
    const isNew = this.#throttle.allows(message);
    if (isNew) this.serving.log.warning(message);
    return isNew;
  }
}
