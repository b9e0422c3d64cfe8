// Follows the event log from a cursor, across pauses and restarts of the master.
import { parseJson, urlOf } from './api.ts';
import type { Json } from './wire.ts';

/** How far back in the log a new stream starts. */
const LOOK_BACK = 200;
const RETRY_MS = 1000;
/** The master speaks at least every 10 s. */
const SILENCE_MS = 25_000;
const KEPT_CHARACTERS = 20_000;
const SUMMARY_FIELDS = ['fun', 'id', 'user', 'act', 'status', 'tgt', 'reason', 'address'];

export interface LoggedEvent {
  readonly id: number;
  readonly tag: string;
  readonly at: Date;
  readonly summary: string;
  /** The start of its JSON where that is too long to keep. */
  readonly data: Json;
  readonly isCut: boolean;
  readonly jid: string | undefined;
}

function readEvent(text: string): LoggedEvent {
  const { id, tag, data } = parseJson(text) as { id: number; tag: string; data: Record<string, Json> };
  const { _stamp: stamp, ...rest } = data;
  const told = SUMMARY_FIELDS.flatMap((name) => (typeof data[name] === 'string' ? `${name}=${data[name]}` : []));
  const isCut = text.length > KEPT_CHARACTERS;
  // A slice alone would keep the whole of a large text in memory.
  const start = (whole: string, length: number) => structuredClone(whole.slice(0, length));
  return {
    id,
    tag,
    at: new Date(`${String(stamp).slice(0, 23)}Z`),
    summary: start(
      told.length > 0 && /^(salt\/(job|run|wheel|auth|key)|brine\/)/.test(tag) ? told.join('  ') : JSON.stringify(rest),
      300,
    ),
    data: isCut ? start(JSON.stringify(rest), KEPT_CHARACTERS) : rest,
    isCut,
    jid: /^\w+\/(?:job|run|wheel)\/(\d{20})\//.exec(tag)?.[1],
  };
}

export interface Listener {
  event(event: LoggedEvent): void;
  /** Events were pruned before they could be read. */
  gap(): void;
  connected(isConnected: boolean): void;
}

export class EventStream {
  #cursor: number | undefined;
  #hasBegun = false;
  #source: EventSource | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly tag: string,
    private readonly listener: Listener,
  ) {}

  /** Goes on after the last event that it has seen. */
  open(): void {
    this.close();
    const source = (this.#source = new EventSource(
      urlOf('streamEvents', { tag: this.tag, cursor: this.#cursor?.toString() }),
    ));
    const openedAt = this.#cursor;
    const heard = ({ lastEventId }: MessageEvent) => {
      this.#cursor = Number(lastEventId);
      this.#hasBegun ||= this.#cursor !== openedAt;
      this.#openIn(SILENCE_MS);
    };
    source.addEventListener('cursor', (message) => {
      if (this.#cursor === undefined) {
        this.#cursor = Math.max(0, Number(message.lastEventId) - LOOK_BACK);
        return this.open();
      }
      heard(message);
      this.listener.connected(true);
    });
    source.addEventListener('message', (message: MessageEvent<string>) => {
      heard(message);
      this.listener.event(readEvent(message.data));
    });
    // Looking back may well reach past what is kept.
    source.addEventListener('gap', () => this.#hasBegun && this.listener.gap());
    // The browser would give up at a balancer's 502.
    source.addEventListener('error', () => {
      source.close();
      this.listener.connected(false);
      this.#openIn(RETRY_MS);
    });
    this.#openIn(SILENCE_MS);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  #openIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.open(), ms);
  }
}
