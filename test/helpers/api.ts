// A master with its API on, and requests to it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { startFleet } from './fleet.ts';
import { freePort } from './processes.ts';
import { needProgram } from './servers.ts';

export const PASSWORD = 'open-sesame';
export const EVERYTHING = ['.*', '@runner', '@wheel', '@jobs'];

/** The settings for an API without TLS, at which each of `users` logs in with the shared secret. */
export async function apiSettings(users = { ops: EVERYTHING }, server = {}) {
  return {
    rest_cherrypy: { host: '127.0.0.1', port: await freePort(), disable_ssl: true, ...server },
    sharedsecret: PASSWORD,
    external_auth: { sharedsecret: users },
  };
}

export function makeCertificate(test, fleet) {
  const [cert, key] = [fleet.path('api.crt'), fleet.path('api.key')];
  const subject = '-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1';
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject}`.split(' ');
  execFileSync(needProgram(test, 'openssl'), [...request, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  return { file: cert, pem: readFileSync(cert, 'utf8'), settings: { disable_ssl: false, ssl_crt: cert, ssl_key: key } };
}

export class Api {
  constructor(master, token) {
    const { port, disable_ssl } = master.settings.rest_cherrypy;
    Object.assign(this, { master, token, url: `${disable_ssl ? 'http' : 'https'}://127.0.0.1:${port}` });
  }

  /** A body that is not text or bytes is sent as JSON. */
  open(method, path, body, headers = {}) {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const own = { 'content-type': 'application/json', ...(this.token && { authorization: `Bearer ${this.token}` }) };
    return fetch(this.url + path, {
      method,
      headers: { ...own, ...headers },
      body: isRaw ? body : JSON.stringify(body),
    });
  }

  async send(...request) {
    const response = await this.open(...request);
    const [{ status, headers }, text] = [response, await response.text()];
    return {
      status,
      headers,
      text,
      body: headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined,
    };
  }

  /** The body of a reply that must be a success. */
  async ok(...request) {
    const { status, text, body } = await this.send(...request);
    if (status >= 300) throw new Error(`${request[0]} ${request[1]} gave ${status}: ${text}`);
    return body ?? text;
  }

  async as(username, password = PASSWORD, eauth = 'sharedsecret') {
    return new Api(this.master, (await this.ok('POST', '/api/v1/login', { username, password, eauth })).token);
  }

  /** Submits a job and waits until it is over. Returns its id. */
  async run(job) {
    const { jid } = await this.ok('POST', '/api/v1/jobs', job);
    while (!(await this.ok('GET', `/api/v1/jobs/${jid}?wait=20`)).is_over);
    return jid;
  }

  /** Collects the messages of a stream as they come. */
  async listen(test, path, headers) {
    const response = await this.open('GET', path, undefined, headers);
    const stream = { messages: [], isOver: false };
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const read = async () => {
      for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
        const blocks = (rest + chunk.value).split('\n\n');
        rest = blocks.pop();
        for (const block of blocks)
          stream.messages.push(Object.fromEntries(block.split('\n').map((line) => line.split(/: (.*)/s, 2))));
      }
    };
    void read()
      .catch(() => {})
      .finally(() => (stream.isOver = true));
    const close = () => reader.cancel().catch(() => {});
    test.onTestFinished(close);
    const events = () =>
      stream.messages.filter(({ event, data }) => data && !event).map(({ data }) => JSON.parse(data));
    return Object.assign(stream, { close, events, tags: () => events().map(({ tag }) => tag) });
  }
}

/** `api` has no token. */
export async function startApi(test, { users, server, master = {}, ...rest } = {}) {
  const started = await startFleet(test, { ...rest, master: { ...(await apiSettings(users, server)), ...master } });
  return { ...started, api: new Api(started.master) };
}
