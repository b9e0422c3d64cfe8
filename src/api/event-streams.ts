// Sends the event log to a reader, no faster than it reads: as server-sent events, or over a WebSocket.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { InvalidField } from '../client/job-request.ts';
import { dict } from '../lang/values.ts';
import { decodeValue } from '../link/codec.ts';
import { failureCodeOf, messageOf } from '../system/failure.ts';
import { toJson } from './bodies.ts';
import type { Entrance } from './entrance.ts';
import { HttpProblem, problemOf } from './problems.ts';

/** A reader that takes in nothing for this long is dropped. The log keeps what it missed. */
const STALLED_MS = 10_000;
const QUIET_MS = 4000;
const PIECE_BYTES = 64 * 1024;
const MAX_STREAMS_PER_USER = 100;

interface Sink {
  /** Calls `done` when the bytes have left. */
  write(bytes: Buffer, isLast: boolean, done: () => void): void;
  event(event: { seq: number; tag: string; json: string }): string;
  /** Events have been pruned since the reader's cursor, or the cursor is not of this log. */
  readonly gap: string;
  /** Keeps proxies from closing a quiet stream, and moves the cursor past what is not for this reader. */
  quiet(cursor: number): string;
  readonly stream: { readonly destroyed: boolean; destroy(): void };
}

export interface Wish {
  readonly token: string;
  readonly tagmatch?: string | undefined;
  readonly cursor?: string | undefined;
}

export class EventStreams {
  readonly #counts = new Map<string, number>();
  readonly #sockets = new WebSocketServer({ noServer: true, maxPayload: 4096 });

  constructor(private readonly entrance: Entrance) {}

  /** In Salt's dialect a `tag` line comes first, and nothing but events is sent. */
  async sendAsText(
    request: IncomingMessage,
    wish: Wish,
    dialect: 'salt' | 'v1',
    begin: () => ServerResponse,
  ): Promise<void> {
    const run = await this.#prepare(request, {
      ...wish,
      cursor: String(request.headers['last-event-id'] ?? '') || wish.cursor,
    });
    const response = begin().writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
    const isSalt = dialect === 'salt';
    response.write(`retry: 400\n${isSalt ? '' : '\n'}`);
    await run({
      stream: request.socket,
      write: (bytes, _, done) => response.write(bytes, done),
      event: ({ seq, tag, json }) =>
        `${isSalt ? `tag: ${tag.replace(/[\r\n]/g, ' ')}\n` : ''}data: ${json}\nid: ${seq}\n\n`,
      gap: isSalt ? '' : 'event: gap\ndata: {}\n\n',
      quiet: (cursor) => (isSalt ? '' : `event: cursor\ndata: ${cursor}\nid: ${cursor}\n\n`),
    });
  }

  /** `/ws` frames an event as rest_cherrypy does, and `/all_events` as rest_tornado does. */
  async sendOverWebSocket(request: IncomingMessage, socket: Duplex, head: Buffer, path: string): Promise<void> {
    socket.on('error', () => {});
    try {
      this.entrance.requireAuthorizedAddress(request);
      const [, route, inPath, search] = /^\/(ws|all_events)(?:\/([^/?]*))?(?:\?(.*))?$/.exec(path) ?? [];
      if (!route) throw new HttpProblem(404, 'there is no WebSocket here');
      const query = new URLSearchParams(search);
      const token = this.entrance.tokenOf(
        request,
        inPath || (query.get('token') ?? query.get('salt_token') ?? undefined),
      );
      const run = await this.#prepare(request, { token, cursor: query.get('cursor') ?? undefined });
      if (query.has('format_events')) throw new InvalidField('format_events', 'it is not supported');
      this.#sockets.handleUpgrade(request, socket, head, (websocket) => {
        websocket.on('error', () => {});
        void run({
          stream: socket,
          write: (bytes, fin, done) => websocket.send(bytes, { binary: false, fin }, done),
          event: ({ json }) => (route === 'ws' ? `data: ${json}\n\n` : json),
          gap: '',
          quiet: () => (websocket.ping(), ''),
        });
      });
    } catch (error) {
      const { status, error: body } = problemOf(error);
      socket.end(
        `HTTP/1.1 ${status} Refused\r\nConnection: close\r\nContent-Type: application/json\r\n\r\n${JSON.stringify({ error: body })}`,
        () => socket.destroy(),
      );
    }
  }

  close(): void {
    for (const websocket of this.#sockets.clients) websocket.terminate();
  }

  /** Throws what can be a status. The reader hears of everything that happens from then on. */
  async #prepare(
    request: IncomingMessage,
    { token, tagmatch, cursor: given }: Wish,
  ): Promise<(sink: Sink) => Promise<void>> {
    const {
      control,
      permissions: { login },
    } = await this.entrance.byToken(request, token);
    if (given !== undefined && !/^\d{1,15}$/.test(given))
      throw new InvalidField('Last-Event-ID', "expected an event's id");
    const count = (change: number) => {
      const now = (this.#counts.get(login) ?? 0) + change;
      if (now > 0) this.#counts.set(login, now);
      else this.#counts.delete(login);
      return now;
    };
    const { cursor: last } = await control('events.read', { cursor: null });
    // Nothing is waited for from here until the stream is counted.
    if (count(0) >= MAX_STREAMS_PER_USER)
      throw new HttpProblem(429, `a user may have ${MAX_STREAMS_PER_USER} streams open`, 'limit.exceeded');

    return async (sink) => {
      const { log } = this.entrance.services;
      let [cursor, spokeAt] = [Math.min(Number(given ?? last), last), 0];
      const send = async (text: string) => {
        const bytes = Buffer.from(text);
        for (let start = 0; start < bytes.length && !sink.stream.destroyed; start += PIECE_BYTES) {
          await new Promise<void>((resolve, reject) => {
            const timer = setTimeout(() => reject(new HttpProblem(408, 'it stopped reading')), STALLED_MS);
            const end = start + PIECE_BYTES;
            sink.write(bytes.subarray(start, end), end >= bytes.length, () => resolve(clearTimeout(timer)));
          });
        }
        spokeAt = performance.now();
      };
      count(1);
      try {
        await send((Number(given) > last ? sink.gap : '') + sink.quiet(cursor));
        while (!sink.stream.destroyed) {
          const page = await control('events.read', { cursor, tagmatch });
          // Before anything is sent, since the token may have been revoked during the wait.
          await this.entrance.byToken(request, token);
          if (cursor > 0 && (page.oldest ?? 0) > cursor + 1 && page.cursor > cursor) await send(sink.gap);
          for (const { seq, tag, data } of page.events)
            await send(sink.event({ seq, tag, json: toJson(dict({ tag, data: decodeValue(data), id: seq })) }));
          cursor = page.cursor;
          if (performance.now() - spokeAt > QUIET_MS) await send(sink.quiet(cursor));
          await new Promise(setImmediate);
        }
      } catch (error) {
        const level = failureCodeOf(error) === 'internal' ? 'error' : 'info';
        log.log(level, `The event stream of ${login} was ended at event ${cursor}: ${messageOf(error)}`);
      } finally {
        count(-1);
        sink.stream.destroy();
      }
    };
  }
}
