// TLS handshakes at a bounded rate, so that a storm of redials does not stop the work under way.
import { constants } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { tlsOptions } from '../link/identity.ts';
import { errorCode } from '../system/failure.ts';

const HANDSHAKES_PER_TICK = 8;
const TICK_MS = 50;
/** A minion gives an attempt 3 s, so one that has waited this long is not worth a handshake. */
const LONGEST_WAIT_MS = 2500;
const HANDSHAKE_MS = 10_000;

export class Handshakes {
  readonly #waiting: { stream: Duplex; address: string; since: number }[] = [];
  readonly #secureContext: SecureContext;
  #allowance = HANDSHAKES_PER_TICK;
  #refill: NodeJS.Timeout | undefined;

  constructor(
    identity: string,
    private readonly warn: (message: string) => void,
    private readonly onSecure: (socket: TLSSocket, address: string) => void,
    /** Whether the store is behind. More arrivals would then only keep jobs waiting behind them. */
    private readonly isBehind = () => false,
  ) {
    // No minion resumes a session, and sealing a ticket for it would be a quarter of the cost of a handshake.
    this.#secureContext = createSecureContext({ ...tlsOptions(identity), secureOptions: constants.SSL_OP_NO_TICKET });
  }

  offer(stream: Duplex, address: string): void {
    this.#waiting.push({ stream, address, since: performance.now() });
    this.#admit();
  }

  #admit(): void {
    const waiting = this.#waiting;
    while (waiting[0] && performance.now() - waiting[0].since > LONGEST_WAIT_MS) {
      waiting.shift()?.stream.destroy();
      this.warn('More minions are connecting than can be admitted at once; the rest will try again');
    }
    if (this.isBehind()) this.#allowance = 0;
    for (; this.#allowance > 0 && waiting[0]; this.#allowance--) {
      const { stream, address } = waiting.shift()!;
      if (!stream.destroyed) this.#shake(stream, address);
    }
    if (this.#allowance === HANDSHAKES_PER_TICK || this.#refill) return;
    this.#refill = setTimeout(() => {
      [this.#allowance, this.#refill] = [HANDSHAKES_PER_TICK, undefined];
      if (waiting.length > 0) this.#admit();
    }, TICK_MS);
  }

  #shake(stream: Duplex, address: string): void {
    const options = {
      isServer: true,
      requestCert: true,
      rejectUnauthorized: false,
      secureContext: this.#secureContext,
    };
    const socket = new TLSSocket(stream, options);
    const fail = (why: string) => {
      socket.destroy();
      this.warn(`The TLS handshake with ${address} failed: ${why}`);
    };
    const onError = (error: Error) => fail(errorCode(error) ?? error.message);
    const timer = setTimeout(() => fail(`it was not finished in ${HANDSHAKE_MS / 1000} s`), HANDSHAKE_MS);
    const stopWaiting = () => clearTimeout(timer);
    socket.on('error', onError).on('close', stopWaiting);
    socket.once('secure', () => {
      stopWaiting();
      this.onSecure(socket.off('error', onError).off('close', stopWaiting), address);
    });
  }
}
