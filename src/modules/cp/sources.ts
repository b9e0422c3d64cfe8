// Sources of content: `salt://`, paths on this host, and http(s) through a cache.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import type { ServedFile } from '../../files/client.ts';
import type { MaybePromise } from '../../lang/values.ts';
import { streamAtomically, writeAtomically } from '../../system/atomic.ts';
import { BrineError, errorCode, failureCodeOf, messageOf } from '../../system/failure.ts';
import { hashFile } from '../../system/hashes.ts';
import { readSystemFile } from '../../system/read.ts';

export type Source =
  | { readonly kind: 'salt'; readonly path: string; readonly saltenv: string }
  | { readonly kind: 'local'; readonly path: string }
  | { readonly kind: 'http'; readonly url: string };

export interface Checksum {
  readonly algorithm: string;
  readonly hex: string;
}

export interface FetchOptions {
  /** A download that does not match is refused, and a cached one that matches is not fetched again. */
  readonly checksum?: Checksum | undefined;
  readonly verifyTls?: boolean | undefined;
  readonly useEtag?: boolean | undefined;
  /** Without a checksum or an ETag, whether any earlier download will do. */
  readonly reuseCached?: boolean | undefined;
}

export function parseSource(address: string, saltenv: string): Source {
  const scheme = /^([a-z][a-z\d+.-]*):\/\//i.exec(address)?.[1]?.toLowerCase();
  if (scheme === undefined) return { kind: 'local', path: address };
  const rest = address.slice(scheme.length + 3);
  if (scheme === 'file') return { kind: 'local', path: rest.replace(/^localhost\//, '/') };
  if (scheme === 'salt') {
    const [, path = rest, named] = /^(.*?)\?saltenv=(.*)$/s.exec(rest) ?? [];
    return { kind: 'salt', path: path.replace(/^\|?\/*/, ''), saltenv: named || saltenv };
  }
  if (scheme !== 'http' && scheme !== 'https')
    throw new BrineError('unsupported', `${scheme}:// sources are not supported`);
  if (!URL.canParse(address)) throw new BrineError('argument.invalid', `${redact(address)} is not a valid URL`);
  return { kind: 'http', url: address };
}

/** For messages: without the password. */
export function redact(address: string): string {
  return address.replace(/^(https?:\/\/)[^/]*@/i, '$1<redacted>@');
}

export function describeSource(source: Source): string {
  if (source.kind === 'salt') return `salt://${source.path} in saltenv '${source.saltenv}'`;
  return source.kind === 'local' ? source.path : redact(source.url);
}

export function findSource(
  context: Context,
  source: Source,
  options: FetchOptions = {},
): MaybePromise<ServedFile | undefined> {
  if (source.kind === 'salt') return context.files.find(source.saltenv, source.path);
  return source.kind === 'local' ? localFile(source.path) : download(context, source.url, options);
}

export async function requireSource(context: Context, source: Source, options?: FetchOptions): Promise<ServedFile> {
  const file = await findSource(context, source, options);
  if (!file) throw new BrineError('source.not_found', `the source ${describeSource(source)} was not found`);
  return file;
}

/** For choosing from a list of sources. A server that cannot be reached does not have the file. */
export async function sourceExists(context: Context, source: Source, verifyTls = true): Promise<boolean> {
  if (source.kind !== 'http') return (await findSource(context, source)) !== undefined;
  const { openUrl } = await import('./download.ts');
  try {
    const response = await openUrl(context.opts, source.url, { method: 'HEAD', verifyTls });
    response.destroy();
    return response.statusCode === 200;
  } catch (error) {
    context.log.warning(`Skipping the source ${redact(source.url)}: ${messageOf(error)}`);
    return false;
  }
}

export function localFile(path: string): ServedFile | undefined {
  let stats;
  try {
    stats = statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) !== 'ENOTDIR') throw error;
  }
  if (!stats?.isFile()) return undefined;
  // Files in /proc have content although their size is 0.
  const size = stats.size || readFileSync(path).length;
  return {
    size,
    mode: stats.mode & 0o7777,
    hash: () => hashFile(path),
    localPath: () => path,
    read: () => readFileSync(path),
  };
}

/** Named by the hash of the URL, so that no URL can reach outside the cache or collide with another. */
export function downloadPath(context: Context, url: string): string {
  const name = new URL(url).pathname.split('/').at(-1)?.slice(-150) || 'index';
  return join(context.folders.cache, 'downloads', createHash('sha256').update(url).digest('hex').slice(0, 32), name);
}

export function forgetDownload(context: Context, url: string): void {
  rmSync(dirname(downloadPath(context, url)), { recursive: true, force: true });
}

export function checksumMismatch(what: string, wanted: Checksum, actual: string): BrineError {
  return new BrineError(
    'source.hash_mismatch',
    `the ${wanted.algorithm} checksum of ${what} is ${actual}, not ${wanted.hex}`,
  );
}

async function download(context: Context, url: string, options: FetchOptions): Promise<ServedFile | undefined> {
  const { checksum, verifyTls = true, useEtag } = options;
  const path = downloadPath(context, url);
  const cached = localFile(path);
  const isUsable = cached && (!checksum || hashFile(path, checksum.algorithm) === checksum.hex);
  if (isUsable && (checksum || (options.reuseCached && !useEtag))) return cached;
  const etag = isUsable && useEtag ? readSystemFile(`${path}.etag`) : undefined;
  const { openUrl } = await import('./download.ts');
  let response;
  try {
    response = await openUrl(context.opts, url, {
      method: 'GET',
      verifyTls,
      headers: etag ? { 'if-none-match': etag } : {},
    });
    if (response.statusCode === 304 && etag) return cached;
    if (response.statusCode === 404 || response.statusCode === 410) return undefined;
    if (response.statusCode !== 200) throw new Error(`the server answered ${response.statusCode}`);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(`${path}.etag`, { force: true });
    const beforeRename = (temporary: string) => {
      const actual = checksum && hashFile(temporary, checksum.algorithm);
      if (checksum && actual !== checksum.hex) throw checksumMismatch(redact(url), checksum, actual!);
    };
    await streamAtomically(path, response, { mode: 0o600, beforeRename });
    if (response.headers.etag) writeAtomically(`${path}.etag`, response.headers.etag, { mode: 0o600 });
    return localFile(path);
  } catch (error) {
    if (['source.hash_mismatch', 'disk.full', 'config.invalid'].includes(failureCodeOf(error))) throw error;
    throw new BrineError('source.unreachable', `cannot fetch ${redact(url)}: ${messageOf(error) || errorCode(error)}`, {
      cause: error,
    });
  } finally {
    response?.destroy();
  }
}
