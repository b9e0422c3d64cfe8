// The filters that look at the host or the network, and `json_query`, whose library is loaded only with them.
import { isUtf8 } from 'node:buffer';
import { lookup } from 'node:dns/promises';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Context } from '../contract/context.ts';
import { callFunction } from '../contract/registry.ts';
import { queryJson } from '../lang/json-query.ts';
import { asText, method, table, takes } from '../lang/python/arguments.ts';
import { checkItemCount } from '../lang/python/limits.ts';
import { str } from '../lang/repr.ts';
import { isTruthy, type Value } from '../lang/values.ts';
import { findUser } from '../system/accounts.ts';
import { readChunks } from '../system/atomic.ts';
import { BrineError } from '../system/failure.ts';
import { hashFile } from '../system/hashes.ts';
import { which } from '../system/which.ts';

const CONNECT_TIMEOUT_MS = 2000;

/** Judged by its first bytes. Undefined if it is not a file that can be read. */
function holdsText(path: string, length: number, mayBeLegacy: boolean): boolean | undefined {
  if (!existsSync(path) || !statSync(path).isFile()) return undefined;
  const [first = Buffer.alloc(0)] = readChunks(path);
  const start = first.subarray(0, length);
  if (start.includes(0)) return false;
  // The cut may fall inside a character.
  if ([0, 1, 2, 3].some((spare) => isUtf8(first.subarray(0, length + spare)))) return true;
  return mayBeLegacy && start.toString('latin1').replace(/[ -~\b\t\n\f\r]/g, '').length <= 0.3 * start.length;
}

function listFiles(folder: string, found: string[] = [folder]): string[] {
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    checkItemCount(found.push(join(folder, entry.name)));
    if (entry.isDirectory()) listFiles(join(folder, entry.name), found);
  }
  return found;
}

function accepts(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, timeout: CONNECT_TIMEOUT_MS });
    const finish = (isOpen: boolean) => () => (socket.destroy(), resolve(isOpen));
    socket.on('connect', finish(true)).on('error', finish(false)).on('timeout', finish(false));
  });
}

/** The first address of a name that accepts a connection on the port, or else simply the first. */
async function dnsCheck(name: Value, port: Value, _safe?: Value, ipv6: Value = null): Promise<string> {
  const resolve = (family: number) => lookup(asText(name), { all: true, family }).catch(() => []);
  let found = await resolve(ipv6 === null ? 0 : isTruthy(ipv6) ? 6 : 4);
  if (found.length === 0 && isTruthy(ipv6)) found = await resolve(4);
  if (found.length === 0) throw new BrineError('function.failed', 'the name does not resolve');
  const open = await Promise.all(found.map(({ address }) => accepts(address, Number(str(port)))));
  const { address, family } = found[Math.max(0, open.indexOf(true))]!;
  return family === 6 ? `[${address}]` : address;
}

const isBinary = takes('path', (path) => holdsText(asText(path), 2048, false) === false);
const isEmpty = takes('filename', (path) => existsSync(asText(path)) && statSync(asText(path)).size === 0);

export const HOST_FILTERS = table<Context>({
  dns_check: takes('addr port safe? ipv6?', dnsCheck),
  file_hashsum: takes('path form? chunk_size?', (path, form = 'sha256') => hashFile(asText(path), asText(form))),
  get_uid: takes('user', (user) => (user === null ? process.geteuid?.() : findUser(asText(user))?.uid) ?? null),
  http_query: (context, args, kwargs) => callFunction(context, 'http.query', args, kwargs),
  is_bin_file: isBinary,
  is_binary_file: isBinary,
  is_empty: isEmpty,
  is_empty_file: isEmpty,
  is_text_file: takes('fp_', (path) => holdsText(asText(path), 512, true) === true),
  json_query: takes('data expr', (data, expression) => queryJson(data, asText(expression))),
  list_files: takes('directory', (folder) => listFiles(asText(folder)).sort()),
  which: method('exe', ({ environment }, program) =>
    isTruthy(program) ? (which(asText(program), environment.PATH) ?? null) : null,
  ),
});
