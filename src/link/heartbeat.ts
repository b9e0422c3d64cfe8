// Keeps a connection alive, notices when it is dead, and reads the other side's clock.
import { uptime } from 'node:os';
import { timerMs } from '../system/timers.ts';
import type { FrameWriter } from './frames.ts';

export interface Pace {
  readonly everyMs: number;
  /** How long after a ping the other side may stay silent. */
  readonly patienceMs: number;
}

export interface HeartbeatTimes {
  readonly idle: Pace;
  readonly busy: Pace;
  /** How long the other side may refuse to read. */
  readonly stallMs: number;
}

export const HEARTBEAT: HeartbeatTimes = {
  idle: { everyMs: 20_000, patienceMs: 10_000 },
  busy: { everyMs: 1000, patienceMs: 3000 },
  stallMs: 30_000,
};

/** Milliseconds on a clock that is never set and that counts through suspend. */
export function steadyNow(): number {
  return uptime() * 1000;
}

const LATE_TIMER_MS = 500;
const BULK_BYTES = 8192;

export class Heartbeat {
  #heardAt = performance.now();
  #isBusy = false;
  #pingedAt = performance.now();
  /** The first ping since anything was heard. */
  #unansweredSince: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #isStopped = false;

  constructor(
    private readonly times: HeartbeatTimes,
    private readonly writer: FrameWriter,
    private readonly onDead: (reason: string) => void,
    private readonly onClock?: (remoteMs: number, askedAt: number, receivedAt: number) => void,
  ) {
    this.#schedule();
  }

  get silentMs(): number {
    return performance.now() - this.#heardAt;
  }

  get #pace(): Pace {
    return this.#isBusy ? this.times.busy : this.times.idle;
  }

  /**
   * Whatever is heard does a ping's work, except that the side which follows the clock sends the slow one in any case. The
   * other waits a beat longer, so an idle link has one ping and its answer each period, and not two.
   */
  get #pingDueAt(): number {
    const { idle, busy } = this.times;
    const quietSince = Math.max(this.#pingedAt, this.#heardAt);
    const slow = idle.everyMs + (this.onClock ? this.#pingedAt : quietSince + busy.everyMs);
    return this.#isBusy ? Math.min(slow, quietSince + busy.everyMs) : slow;
  }

  heard(bytes: number): void {
    this.#heardAt = performance.now();
    this.#unansweredSince = undefined;
    // On a slow link the sender's own pings are stuck behind its data, so the receiver speaks up.
    if (bytes >= BULK_BYTES && performance.now() - this.#pingedAt >= this.times.busy.everyMs) this.#ping();
  }

  setBusy(isBusy: boolean): void {
    if (isBusy === this.#isBusy) return;
    this.#isBusy = isBusy;
    if (isBusy) this.#schedule(true);
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  /** A pong is the ping's payload and then this side's time. */
  answer(ping: Buffer, now: number): void {
    const pong = Buffer.alloc(16);
    ping.copy(pong, 0, 0, 8);
    pong.writeDoubleBE(now, 8);
    this.writer.heartbeat('pong', pong);
  }

  readAnswer(pong: Buffer): void {
    this.onClock?.(pong.readDoubleBE(8), pong.readDoubleBE(0), steadyNow());
  }

  #schedule(isFresh = false): void {
    const now = performance.now();
    const deadline = (this.#unansweredSince ?? Infinity) + this.#pace.patienceMs;
    // Work that ends within one beat, as most does, costs no ping at all.
    const nextPing = Math.max(this.#pingDueAt, isFresh ? now + this.times.busy.everyMs : now);
    const dueAt = Math.min(nextPing, deadline);
    if (this.#isStopped || dueAt >= this.#dueAt) return;
    clearTimeout(this.#timer);
    this.#dueAt = dueAt;
    this.#timer = setTimeout(() => this.#tick(), timerMs(Math.ceil(dueAt - now) + 1)).unref();
  }

  #tick(): void {
    const now = performance.now();
    // If this process was itself held up, the answer may be waiting unread: that is not the other side's silence.
    if (now - this.#dueAt > LATE_TIMER_MS) this.#unansweredSince &&= now;
    this.#dueAt = Infinity;
    if (now - (this.#unansweredSince ?? now) >= this.#pace.patienceMs) {
      return this.onDead(`no answer to heartbeats for ${Math.round(this.silentMs / 1000)} s`);
    }
    if (now - (this.writer.blockedSince ?? now) >= this.times.stallMs) {
      return this.onDead(`the other side stopped reading for ${this.times.stallMs / 1000} s`);
    }
    if (now >= this.#pingDueAt) this.#ping();
    this.#schedule();
  }

  #ping(): void {
    const payload = Buffer.alloc(8);
    if (this.onClock) payload.writeDoubleBE(steadyNow());
    this.writer.heartbeat('ping', payload);
    this.#pingedAt = performance.now();
    this.#unansweredSince ??= this.#pingedAt;
  }
}
