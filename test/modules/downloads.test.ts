import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { parseSource, requireSource } from '../../src/modules/cp/sources.ts';
import { scratch, testContext } from '../helpers/context.ts';

async function serve(handler, tls) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

const fetchText = async (context, url, options) =>
  String(await (await requireSource(context, parseSource(url, 'base'), options)).read());
const sha256 = (text) => ({ algorithm: 'sha256', hex: createHash('sha256').update(text).digest('hex') });
const cachedFiles = ({ folders: { cache } }) =>
  existsSync(cache) ? readdirSync(cache, { recursive: true, withFileTypes: true }).filter((each) => each.isFile()) : [];

test.each([
  ['a wrong hash', (response) => response.end('other'), 'source.hash_mismatch'],
  ['a missing file', (response) => response.writeHead(404).end(), 'source.not_found'],
  ['a server error', (response) => response.writeHead(503).end(), 'source.unreachable'],
  ['a redirect loop', (response) => response.writeHead(302, { location: '/a' }).end(), 'source.unreachable'],
  [
    'a body that is cut short',
    (response) => response.writeHead(200, { 'content-length': 100 }).write('con', () => response.destroy()),
    'source.unreachable',
  ],
])('%s fails by its cause, hides the password and leaves no file', async (_, answer, code) => {
  const { context } = testContext();
  const url = (await serve((_request, response) => answer(response))).replace('//', '//me:secret@');
  const error = await fetchText(context, `${url}/a`, { checksum: sha256('content') }).catch((thrown) => thrown);
  expect(error.code).toBe(code);
  expect(error.message).not.toContain('secret');
  expect(cachedFiles(context)).toEqual([]);
});

test('a cached file with the right hash is not fetched again, and an ETag is offered', async () => {
  const { context } = testContext();
  const offered = [];
  const url = await serve(({ headers }, response) => {
    offered.push(headers['if-none-match']);
    if (headers['if-none-match']) response.writeHead(304).end();
    else response.writeHead(200, { etag: '"1"' }).end('content');
  });
  for (const options of [{}, { checksum: sha256('content') }, { useEtag: true }])
    expect(await fetchText(context, url, options)).toBe('content');
  expect(offered).toEqual([undefined, '"1"']);
});

test('credentials do not follow a redirect to another server', async () => {
  const other = await serve(({ headers }, response) => response.end(headers.authorization ?? 'anonymous'));
  const first = await serve(({ headers }, response) =>
    response.writeHead(headers.authorization ? 302 : 401, { location: other }).end(),
  );
  expect(await fetchText(testContext().context, first.replace('//', '//me:secret@'))).toBe('anonymous');
});

test('TLS is verified unless that is turned off', async () => {
  const cwd = scratch();
  const request =
    'req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=t -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', request.split(' '), { cwd, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(`${cwd}/${name}`));
  const url = await serve((_request, response) => response.end('content'), { key, cert });
  await expect(fetchText(testContext().context, url)).rejects.toThrow(/self.signed/);
  expect(await fetchText(testContext().context, url, { verifyTls: false })).toBe('content');
  expect(await fetchText(testContext({ opts: { ca_bundle: `${cwd}/cert` } }).context, url)).toBe('content');
});
