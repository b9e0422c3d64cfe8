// The way to a master through its API, which goes on with another master when one is lost.
import { Agent, request as plainRequest } from 'node:http';
import { Agent as SecureAgent, request as secureRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { decodeMessage, encodeMessage } from '../link/codec.ts';
import { BrineError, FAILURES, type FailureCode, failureCodeOf, messageOf } from '../system/failure.ts';
import type { ConnectionOptions } from './connection.ts';
import { type Control, controlApi, type OnToken, type Proof } from './control-api.ts';

export const CONTROL_TYPE = 'application/x-brine-control';

const RETRY_MS = 250;
const CONNECT_MS = 5000;
/** A poll is answered within 20 s, so a longer silence means that the master is frozen or cut off. */
const SILENCE_MS = 30_000;

const sessionSchema = z.object({ token: z.string(), created_at: z.string(), expires_at: z.string() });
const problemSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export interface HttpOptions extends Pick<ConnectionOptions, 'patienceMs' | 'onLost' | 'signal'> {
  readonly urls: readonly string[];
  readonly proof: Proof;
  readonly onToken: OnToken | undefined;
  readonly ca: string | undefined;
  readonly silenceMs?: number;
}

function readUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text.replace(/\/*$/, '/')) : undefined;
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw new BrineError('argument.invalid', `'${text}' is not a URL such as https://master.example.com:8000`);
}

function problemOf(url: URL, status: number, body: Buffer): BrineError {
  try {
    const { code, message } = problemSchema.parse(JSON.parse(body.toString())).error;
    return new BrineError(Object.hasOwn(FAILURES, code) ? (code as FailureCode) : 'function.failed', message);
  } catch {
    // A balancer speaks for a master that is down.
    if (status >= 500) return new BrineError('master.unreachable', `${url.origin} answered ${status}`);
    return new BrineError('config.invalid', `${url.origin} answered ${status}, and not as a Brine master would`);
  }
}

/** Fails at once if no master lets the caller in. From then on, calls wait for one to be there. */
export async function connectOverHttp({
  urls,
  proof,
  onToken,
  ca,
  patienceMs,
  onLost,
  signal,
  silenceMs: longestSilenceMs = SILENCE_MS,
}: HttpOptions): Promise<Control> {
  const bases = urls.map(readUrl);
  const agents = {
    plain: new Agent({ keepAlive: true }),
    secure: new SecureAgent({ keepAlive: true, ...(ca && { ca }) }),
  };
  signal?.addEventListener('abort', () => Object.values(agents).forEach((agent) => agent.destroy()));
  let [token, turn] = ['token' in proof ? proof.token.trim() : '', 0];
  if (!/^[!-~]*$/.test(token)) throw new BrineError('login.failed', 'the token holds characters that no token has');

  const exchange = (url: URL, type: string, body: Uint8Array | undefined, silenceMs: number) =>
    new Promise<{ status: number; content: Buffer }>((resolve, reject) => {
      const isSecure = url.protocol === 'https:';
      const headers = { ...(body && { 'content-type': type }), ...(token && { authorization: `Bearer ${token}` }) };
      const options = {
        method: body ? 'POST' : 'GET',
        headers,
        timeout: CONNECT_MS,
        agent: isSecure ? agents.secure : agents.plain,
      };
      const request = (isSecure ? secureRequest : plainRequest)(url, options, (response) =>
        buffer(response).then((content) => resolve({ status: response.statusCode ?? 0, content }), reject),
      );
      // This takes the place of the time for connecting once there is a connection.
      request.setTimeout(silenceMs).setSocketKeepAlive(true, CONNECT_MS);
      request
        .on('timeout', () => request.destroy(new Error('it did not answer in time')))
        .on('error', reject)
        .end(body);
    });

  const send = async (path: string, type: string, body: Uint8Array | undefined, silenceMs: number, waitMs: number) => {
    let deadline: number | undefined;
    for (let failures = 1; ; failures++) {
      if (signal?.aborted) throw new BrineError('master.unreachable', 'the client has been closed');
      const index = turn;
      const url = new URL(`api/v1/${path}`, bases[index % bases.length]);
      const outcome = await exchange(url, type, body, silenceMs).then(
        ({ status, content }) => (status === 200 ? content : problemOf(url, status, content)),
        (error: unknown) => new BrineError('master.unreachable', `cannot reach ${url.origin}: ${messageOf(error)}`),
      );
      if (!(outcome instanceof Error)) return outcome;
      // A submission that was cut short may have been stored, which only the database can tell.
      const code = failureCodeOf(outcome);
      if (code !== 'master.unreachable' && !(code === 'store.unavailable' && failures > 1)) throw outcome;
      turn = index + 1;
      deadline ??= performance.now() + waitMs;
      if (failures % bases.length !== 0) continue;
      if (performance.now() >= deadline) throw outcome;
      if (failures === bases.length && !signal?.aborted) onLost?.();
      await sleep(RETRY_MS);
    }
  };

  const logIn = async (waitMs: number) => {
    // A login backend has its own 30 s.
    const session = await send(
      'login',
      'application/json',
      Buffer.from(JSON.stringify(proof)),
      2 * longestSilenceMs,
      waitMs,
    );
    const given = sessionSchema.parse(JSON.parse(session.toString()));
    token = given.token;
    onToken?.(token, Date.parse(given.expires_at) - Date.parse(given.created_at));
  };
  await ('token' in proof ? send('session', '', undefined, longestSilenceMs, 0) : logIn(0));
  let renewal: Promise<void> | undefined;
  const control = async (method: keyof typeof controlApi, params: unknown) => {
    // Only a runner may take any time.
    const silenceMs = method === 'runner.call' ? 0 : longestSilenceMs;
    const call = () => send(`control/${method}`, CONTROL_TYPE, encodeMessage(params), silenceMs, patienceMs);
    const reply = await call().catch(async (error: unknown) => {
      // A program, or a wait for a job, may outlast its session.
      if ('token' in proof || failureCodeOf(error) !== 'login.failed') throw error;
      await (renewal ??= logIn(patienceMs).finally(() => (renewal = undefined)));
      return call();
    });
    return controlApi[method].result.parse(decodeMessage(reply));
  };
  return control as Control;
}
