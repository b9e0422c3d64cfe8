// The connections that this master holds, by minion.
import type { Peer } from '../link/peer.ts';
import type { MasterApi, MinionApi } from '../link/protocol.ts';
import type { Holder } from '../store/presence.ts';
import type { SyndicSession } from './syndic/syndic-session.ts';

export type MinionPeer = Peer<MasterApi, MinionApi>;

/** A daemon's connection once it has reconciled its jobs, from when on it can be sent more. */
export class Session implements Holder {
  readonly #open = new Set<string>();

  constructor(
    readonly id: string,
    readonly epoch: number,
    readonly journal: string,
    readonly peer: MinionPeer,
  ) {}

  setOpen(jid: string, isOpen: boolean): void {
    if (isOpen) this.#open.add(jid);
    else this.#open.delete(jid);
    this.peer.setHasWork(this.#open.size > 0);
  }
}

export interface Visitor {
  readonly id: string;
  readonly fingerprint: string;
  readonly address: string;
  readonly peer: MinionPeer;
  /** Set once the store has said that its key is accepted. */
  isAdmitted?: boolean;
  /** Set once the store has taken it as the id's daemon. */
  daemon?: { readonly epoch: number; readonly instance: string; readonly journal: string };
  session?: Session;
  /** Set once the store has taken it as a syndic's connection. */
  relay?: SyndicSession;
}

export class Sessions {
  readonly #byId = new Map<string, Set<Visitor>>();
  readonly #withDaemon = new Set<string>();

  /** Add a visitor before its key is looked up, so that a deletion at the same moment cannot miss it. */
  add(visitor: Visitor): void {
    this.#byId.set(visitor.id, (this.#byId.get(visitor.id) ?? new Set()).add(visitor));
  }

  /** Its connection may have ended meanwhile. */
  setDaemon(visitor: Visitor, daemon: NonNullable<Visitor['daemon']>): void {
    visitor.daemon = daemon;
    if (this.#byId.get(visitor.id)?.has(visitor)) this.#withDaemon.add(visitor.id);
  }

  remove(visitor: Visitor): void {
    const visitors = this.#byId.get(visitor.id);
    if (visitors?.delete(visitor) && visitors.size === 0) this.#byId.delete(visitor.id);
    if (!this.visitors(visitor.id).some(({ daemon }) => daemon)) this.#withDaemon.delete(visitor.id);
  }

  ids(): string[] {
    return [...this.#byId.keys()];
  }

  visitors(id: string): Visitor[] {
    return [...(this.#byId.get(id) ?? [])];
  }

  ready(id: string): Session | undefined {
    for (const { session } of this.#byId.get(id) ?? []) if (session) return session;
    return undefined;
  }

  /** How many ids other than this one have their daemon connected. */
  countDaemons(exceptId: string): number {
    return this.#withDaemon.size - Number(this.#withDaemon.has(exceptId));
  }

  cutOff(id: string, reason: string): void {
    for (const { peer } of this.visitors(id)) peer.close(reason);
  }

  /** For a key that is gone: ends every connection under its id, but for those made with the key that now holds it. */
  dismiss(id: string, reason: string, exceptFingerprint?: string): void {
    for (const { peer, fingerprint } of this.visitors(id))
      if (fingerprint !== exceptFingerprint) peer.close(reason, { isDismissal: true });
  }

  closeAll(reason: string): void {
    for (const id of this.#byId.keys()) this.cutOff(id, reason);
  }
}
