// One end of a connection: validated requests and notes in both directions, heartbeats, and a reason for every close.
import type { Duplex } from 'node:stream';
import * as z from 'zod/mini';
import type { MaybePromise } from '../lang/values.ts';
import { BrineError, errorCode, FAILURES, type FailureCode, failureCodeOf, messageOf } from '../system/failure.ts';
import { decodeMessage, encodeMessage } from './codec.ts';
import { FrameReader, FrameWriter } from './frames.ts';
import { Heartbeat, type HeartbeatTimes } from './heartbeat.ts';
import { describeBytes, MAX_MESSAGE_BYTES } from './limits.ts';

/** What one side offers. A method without a `result` is a note, which gets no reply. */
export type Api = Readonly<Record<string, { readonly params: z.ZodMiniType; readonly result?: z.ZodMiniType }>>;
export type ParamsOf<A extends Api, M extends keyof A> = z.output<A[M]['params']>;
export type ResultOf<A extends Api, M extends keyof A> = A[M] extends { result: infer R } ? z.output<R> : void;
export type Handlers<A extends Api> = {
  readonly [M in keyof A]?: (params: ParamsOf<A, M>) => MaybePromise<ResultOf<A, M>>;
};
export type Requester<A extends Api> = <M extends keyof A & string>(
  method: M,
  params: ParamsOf<A, M>,
) => Promise<ResultOf<A, M>>;

/** Handlers that pass each of an API's requests on as it is. */
export function forwardTo<A extends Api>(api: A, request: Requester<A>): Handlers<A> {
  return Object.fromEntries(
    Object.keys(api).map((method) => [method, (params: never) => request(method, params)]),
  ) as Handlers<A>;
}

/** The connection ended before the reply came: the request may or may not have been carried out. */
export class LinkClosed extends BrineError {
  constructor(reason: string) {
    super('master.unreachable', reason);
  }
}

export interface PeerOptions<Local extends Api, Remote extends Api> {
  readonly local: Local;
  readonly remote: Remote;
  readonly handlers: Handlers<Local>;
  readonly maxMessageBytes?: number;
  /** Left out on local sockets, where the kernel reports the end of the other process. */
  readonly heartbeat?: HeartbeatTimes;
  /** The time to give the other side, if not this host's own. */
  readonly now?: () => number;
  /** Runs each handler. */
  readonly around?: (method: string, work: () => unknown) => unknown;
  /** Called with the time on the other side's clock, and with when it was asked for and received on `os.uptime()`. */
  readonly onClock?: (remoteMs: number, askedAt: number, receivedAt: number) => void;
  readonly onClose?: (reason: string) => void;
  /** A handler threw something that was not meant for the user. */
  readonly onBug?: (method: string, error: unknown) => void;
}

const envelope = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), id: z.optional(z.int()), method: z.string(), params: z.unknown() }),
  z.object({ type: z.literal('reply'), id: z.int(), result: z.unknown() }),
  z.object({ type: z.literal('error'), id: z.int(), code: z.string(), message: z.string() }),
  z.object({ type: z.literal('bye'), reason: z.string(), isDismissal: z.optional(z.boolean()) }),
]);
type Envelope = z.output<typeof envelope>;

interface OpenRequest {
  readonly result: z.ZodMiniType;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

// Together these bound the memory that a peer which asks without reading can cost.
const MAX_ACTIVE_CALLS = 16;
const MAX_WAITING_CALLS = 4096;
const PAUSE_AT_QUEUED_BYTES = 4 << 20;
const FAREWELL_MS = 1000;

export class Peer<Local extends Api, Remote extends Api> {
  /** Replace these to change what the other side may ask for. A function is asked for them at each call. */
  handlers: Handlers<Local> | ((method: string) => Handlers<Local>);
  closedFor: string | undefined;
  /** The other side ended it because this one is no longer wanted. */
  wasDismissed = false;
  readonly #reader: FrameReader;
  readonly #writer: FrameWriter;
  readonly #heartbeat: Heartbeat | undefined;
  readonly #open = new Map<number, OpenRequest>();
  readonly #waiting: { bytes: number; run(): Promise<void> }[] = [];
  #waitingBytes = 0;
  #activeCalls = 0;
  #lastId = 0;
  #hasWork = false;

  constructor(
    private readonly stream: Duplex,
    private readonly options: PeerOptions<Local, Remote>,
  ) {
    this.handlers = options.handlers;
    this.#writer = new FrameWriter(stream, () => this.#serve());
    this.#heartbeat =
      options.heartbeat &&
      new Heartbeat(options.heartbeat, this.#writer, (reason) => this.close(reason), options.onClock);
    this.#reader = new FrameReader(options.maxMessageBytes ?? MAX_MESSAGE_BYTES, {
      message: (bytes) => this.#receive(bytes),
      ping: (payload) => this.#heartbeat?.answer(payload, options.now?.() ?? Date.now()),
      pong: (payload) => this.#heartbeat?.readAnswer(payload),
    });
    stream.on('data', (chunk: Buffer) => {
      this.#heartbeat?.heard(chunk.length);
      try {
        if (this.closedFor === undefined) this.#reader.push(chunk);
      } catch (error) {
        this.close(`protocol error: ${messageOf(error).slice(0, 200)}`);
      }
    });
    stream.on('error', (error) => this.#end(`the connection failed (${errorCode(error) ?? error.message})`));
    const onEnd = () => this.#end('the other side closed the connection');
    stream.on('end', onEnd).on('close', onEnd);
  }

  /** How long ago anything last arrived. */
  get silentMs(): number {
    return this.#heartbeat?.silentMs ?? 0;
  }

  get isBackedUp(): boolean {
    return this.#writer.queuedBytes > 0;
  }

  allowMessagesUpTo(bytes: number): void {
    this.#reader.maxMessageBytes = bytes;
  }

  /** While there is work, or an open request, a dead link is noticed in seconds. */
  setHasWork(hasWork: boolean): void {
    this.#hasWork = hasWork;
    this.#updatePace();
  }

  readonly request: Requester<Remote> = (method, params) =>
    new Promise((resolve, reject) => {
      if (this.closedFor !== undefined) return reject(new LinkClosed(this.closedFor));
      const id = ++this.#lastId;
      this.#send({ type: 'call', id, method, params });
      const result = this.options.remote[method]?.result ?? z.unknown();
      this.#open.set(id, { result, resolve: resolve as (result: unknown) => void, reject });
      this.#updatePace();
    });

  notify<M extends keyof Remote & string>(method: M, params: ParamsOf<Remote, M>): void {
    this.#send({ type: 'call', method, params });
  }

  /** Tells the other side why, so that both can log the same reason. */
  close(reason: string, { isDismissal = false } = {}): void {
    if (this.closedFor !== undefined) return;
    this.#send({ type: 'bye', reason, isDismissal });
    this.#end(reason, FAREWELL_MS);
  }

  #end(reason: string, lingerMs = 0): void {
    if (this.closedFor !== undefined) return;
    this.closedFor = reason;
    this.#heartbeat?.stop();
    this.#waiting.length = 0;
    if (lingerMs) {
      this.stream.end();
      setTimeout(() => this.stream.destroy(), lingerMs).unref();
    } else {
      this.stream.destroy();
    }
    for (const request of this.#open.values()) request.reject(new LinkClosed(reason));
    this.#open.clear();
    this.options.onClose?.(reason);
  }

  #updatePace(): void {
    this.#heartbeat?.setBusy(this.#hasWork || this.#open.size > 0);
  }

  #send(message: Envelope): void {
    if (this.closedFor !== undefined) return;
    const bytes = encodeMessage(message);
    if (bytes.length > MAX_MESSAGE_BYTES) {
      const sizes = `${describeBytes(bytes.length)} is over the limit of ${describeBytes(MAX_MESSAGE_BYTES)}`;
      throw new BrineError('limit.exceeded', `a message of ${sizes}`);
    }
    this.#writer.send(bytes);
  }

  #receive(bytes: Buffer): void {
    if (this.closedFor !== undefined) return;
    const message = checked(envelope, decodeMessage(bytes), 'a message');
    if (message.type === 'bye') {
      this.wasDismissed = message.isDismissal === true;
      return this.#end(message.reason.slice(0, 500));
    }
    if (message.type === 'call') return this.#accept(message, bytes.length);
    const request = this.#open.get(message.id);
    if (!request) throw new Error('a reply came to no request');
    if (message.type === 'reply') request.resolve(checked(request.result, message.result, 'a reply'));
    else
      request.reject(new BrineError(isFailureCode(message.code) ? message.code : 'function.failed', message.message));
    this.#open.delete(message.id);
    this.#updatePace();
  }

  #accept({ id, method, params }: Extract<Envelope, { type: 'call' }>, bytes: number): void {
    const declared = Object.hasOwn(this.options.local, method) ? this.options.local[method] : undefined;
    const handlers = typeof this.handlers === 'function' ? this.handlers(method) : this.handlers;
    const handler = (declared && handlers[method]) as ((params: unknown) => unknown) | undefined;
    const valid = declared && checked(declared.params, params, `a '${method}' message`);
    const run = async () => {
      try {
        // A newer peer may ask for what this release lacks; that is no reason to part.
        if (!handler)
          throw new BrineError('unsupported', `'${method.slice(0, 100)}' is not available on this connection`);
        const { around = (_, work) => work() } = this.options;
        const result = await around(method, () => handler(valid));
        if (id !== undefined) this.#send({ type: 'reply', id, result: result ?? null });
      } catch (error) {
        const code = failureCodeOf(error);
        if (code === 'internal') this.options.onBug?.(method, error);
        if (id !== undefined) this.#send({ type: 'error', id, code, message: messageOf(error) });
      }
    };
    this.#waiting.push({ bytes, run });
    this.#waitingBytes += bytes;
    this.#serve();
    if (this.#waiting.length > MAX_WAITING_CALLS || this.#waitingBytes > 2 * MAX_MESSAGE_BYTES) {
      throw new Error('too many requests are waiting');
    }
  }

  #serve(): void {
    // Only a peer across the network is rationed: a local one may hold many long requests open.
    const isRationed = this.#heartbeat !== undefined;
    while (!isRationed || (this.#activeCalls < MAX_ACTIVE_CALLS && this.#writer.queuedBytes < PAUSE_AT_QUEUED_BYTES)) {
      const call = this.#waiting.shift();
      if (!call) return;
      this.#activeCalls++;
      void call.run().then(() => {
        this.#activeCalls--;
        this.#waitingBytes -= call.bytes;
        this.#serve();
      });
    }
  }
}

function checked<Schema extends z.ZodMiniType>(schema: Schema, data: unknown, what: string): z.output<Schema> {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join('.');
  throw new Error(`${what} is malformed${field ? ` at '${field}'` : ''}`);
}

function isFailureCode(code: string): code is FailureCode {
  return Object.hasOwn(FAILURES, code);
}
