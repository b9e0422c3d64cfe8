// Frames on a byte stream: a 4-byte length, a kind, and a payload of bounded size.
import type { Duplex } from 'node:stream';
import { describeBytes, MAX_FRAME_BYTES } from './limits.ts';

/** A message is one `whole` frame, or `part` frames and then a `last` one. Only one message is in parts at a time. */
const KIND = { whole: 1, part: 2, last: 3, ping: 4, pong: 5 } as const;
const HEADER_BYTES = 5;
const MAX_HEARTBEAT_BYTES = 16;
const NOTHING: Buffer = Buffer.alloc(0);

export interface FrameHandlers {
  message(bytes: Buffer): void;
  ping(payload: Buffer): void;
  pong(payload: Buffer): void;
}

export class FrameReader {
  #unread = NOTHING;
  #parts: Buffer[] = [];
  #partBytes = 0;

  constructor(
    public maxMessageBytes: number,
    private readonly handlers: FrameHandlers,
  ) {}

  /** Throws on a malformed frame, after which the stream is unusable. */
  push(chunk: Buffer): void {
    this.#unread = this.#unread.length ? Buffer.concat([this.#unread, chunk]) : chunk;
    while (this.#unread.length >= HEADER_BYTES) {
      const [length, kind] = [this.#unread.readUInt32BE(0), this.#unread.readUInt8(4)];
      this.#checkHeader(kind, length);
      if (this.#unread.length < HEADER_BYTES + length) return;
      const payload = this.#unread.subarray(HEADER_BYTES, HEADER_BYTES + length);
      // An empty part of the chunk would keep all of it in memory.
      this.#unread =
        this.#unread.length > HEADER_BYTES + length ? this.#unread.subarray(HEADER_BYTES + length) : NOTHING;
      this.#take(kind, payload);
    }
  }

  #checkHeader(kind: number, length: number): void {
    if (kind < KIND.whole || kind > KIND.pong) throw new Error(`a frame has the unknown kind ${kind}`);
    const limit = kind >= KIND.ping ? MAX_HEARTBEAT_BYTES : MAX_FRAME_BYTES;
    if (length > limit) throw new Error(`a frame of ${length} bytes is over the limit of ${limit}`);
    // Tiny parts would cost far more memory than their bytes count for.
    if (kind === KIND.part && length < limit) throw new Error('a part of a message is short');
    if (kind < KIND.ping && length + (kind === KIND.whole ? 0 : this.#partBytes) > this.maxMessageBytes) {
      throw new Error(`a message is over the limit of ${describeBytes(this.maxMessageBytes)}`);
    }
  }

  #take(kind: number, payload: Buffer): void {
    if (kind === KIND.ping) return this.handlers.ping(payload);
    if (kind === KIND.pong) return this.handlers.pong(payload);
    if (kind === KIND.whole) return this.handlers.message(payload);
    this.#parts.push(payload);
    this.#partBytes += payload.length;
    if (kind === KIND.part) return;
    const message = Buffer.concat(this.#parts);
    [this.#parts, this.#partBytes] = [[], 0];
    this.handlers.message(message);
  }
}

/** Writes no faster than the stream takes it. Heartbeats go first, then small messages, then parts of large ones. */
export class FrameWriter {
  readonly #small: Buffer[] = [];
  readonly #large: Buffer[] = [];
  readonly #heartbeats = new Map<number, Buffer>();
  #queuedBytes = 0;
  /** When the stream last refused to take more, if it has not taken more since. */
  blockedSince: number | undefined;

  constructor(
    private readonly stream: Duplex,
    onProgress: () => void,
  ) {
    stream.on('drain', () => {
      this.blockedSince = undefined;
      this.#flush();
      onProgress();
    });
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  send(message: Buffer): void {
    (message.length > MAX_FRAME_BYTES ? this.#large : this.#small).push(message);
    this.#queuedBytes += message.length;
    this.#flush();
  }

  /** Replaces a heartbeat of the same kind that is still waiting. */
  heartbeat(kind: 'ping' | 'pong', payload: Buffer): void {
    this.#heartbeats.set(KIND[kind], payload);
    this.#flush();
  }

  #flush(): void {
    while (this.blockedSince === undefined && this.stream.writable) {
      const next = this.#next();
      if (!next) return;
      const [kind, payload] = next;
      const frame = Buffer.allocUnsafe(HEADER_BYTES + payload.length);
      frame.writeUInt8(kind, frame.writeUInt32BE(payload.length));
      payload.copy(frame, HEADER_BYTES);
      if (kind < KIND.ping) this.#queuedBytes -= payload.length;
      if (!this.stream.write(frame)) this.blockedSince = performance.now();
    }
  }

  #next(): readonly [kind: number, payload: Buffer] | undefined {
    const [heartbeat] = this.#heartbeats;
    if (heartbeat && this.#heartbeats.delete(heartbeat[0])) return heartbeat;
    const small = this.#small.shift();
    if (small) return [KIND.whole, small];
    const large = this.#large.shift();
    if (!large) return undefined;
    if (large.length <= MAX_FRAME_BYTES) return [KIND.last, large];
    this.#large.unshift(large.subarray(MAX_FRAME_BYTES));
    return [KIND.part, large.subarray(0, MAX_FRAME_BYTES)];
  }
}
