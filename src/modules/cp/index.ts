// The `cp` module: files from the file server and from URLs.
import { isUtf8 } from 'node:buffer';
import { gunzipSync } from 'node:zlib';
import { appendFileSync, constants, mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setting } from '../../config/settings.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import type { ServedFile } from '../../files/client.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { hashFile } from '../../system/hashes.ts';
import { type Content, writeContent } from '../file/content.ts';
import { MAX_TEXT_BYTES } from '../file/edits/text-file.ts';
import { formatMode, makeDirectories } from '../file/metadata.ts';
import { isDirectory, isFile, pathParam, realPath, statOf } from '../file/paths.ts';
import { matchesAny } from '../file/states/selection.ts';
import { variablesParam } from '../file/states/source-content.ts';
import { walkTree } from '../file/tree.ts';
import { cacheFile, cacheFolder, cachePath } from './cache.ts';
import { parseChecksum } from './checksums.ts';
import { pushing } from './push.ts';
import { receiveParts } from './receive.ts';
import {
  type FetchOptions,
  findSource,
  forgetDownload,
  localFile,
  parseSource,
  requireSource,
  type Source,
} from './sources.ts';
import { renderSource, renderText } from './templates.ts';

const saltenv = p.text.optional();
const no = p.bool.default(false);
const located = { path: p.text, saltenv };
const listed = { saltenv, prefix: p.text.default('') };
const fetched = { path: p.text, dest: pathParam, saltenv };

function sourceOf(context: Context, args: Args<typeof located>): Source {
  return parseSource(args.path, args.saltenv ?? context.saltenv);
}

/** Returns the path written, or False if its directory is missing. */
function install(dest: string, name: string, content: Content, makedirs: boolean): string | false {
  const path = dest.endsWith('/') || isDirectory(dest) ? join(dest, basename(name.replace(/\?.*/s, ''))) : dest;
  if (makedirs) makeDirectories(dirname(resolve(path)));
  if (!isDirectory(dirname(path))) return false;
  writeContent(realPath(resolve(path)), content, statOf(path));
  return path;
}

async function contentOf(file: ServedFile): Promise<Content> {
  return { path: await file.localPath() };
}

/** With `template`, the two paths are themselves templates. */
async function renderPaths<A extends Args<typeof fetched>>(
  context: Context,
  args: A & { template: string | undefined },
): Promise<A> {
  const render = async (text: string) =>
    args.template ? renderText(context, { engine: args.template, saltenv: args.saltenv }, text, '<path>') : text;
  return { ...args, path: await render(args.path), dest: await render(args.dest) };
}

async function cache(context: Context, source: Source, options?: FetchOptions): Promise<string | false> {
  const file = await findSource(context, source, options);
  if (!file) return false;
  return source.kind === 'local' ? source.path : cacheFile(context, source, file);
}

/** What the server has under a `salt://` directory. */
async function contentsOf(context: Context, source: Source) {
  const environment = source.kind === 'salt' ? source.saltenv : context.saltenv;
  const prefix = source.kind === 'http' ? source.url : source.path.replace(/(?<=[^/])\/*$/, '/');
  const listing = await context.files.list(environment);
  const within = (paths: readonly string[]) => paths.filter((path) => path.startsWith(prefix));
  const files = within(listing.files).map((path) => ({ kind: 'salt', path, saltenv: environment }) as const);
  return { prefix, files, emptyDirectories: within(listing.emptyDirectories), saltenv: environment };
}

async function cacheAll(context: Context, sources: readonly Source[]): Promise<Value[]> {
  const paths: Value[] = [];
  for (const source of sources) paths.push(await cache(context, source));
  return paths;
}

async function list(context: Context, args: Args<typeof listed>, kind: 'files' | 'directories'): Promise<string[]> {
  const prefix = args.prefix.replace(/^\/+/, '');
  return (await context.files.list(args.saltenv ?? context.saltenv))[kind].filter(
    (path) => path.startsWith(prefix) || `${path}/` === prefix,
  );
}

const fetching = [
  brief(
    'cp.get_file salt://motd /etc/motd',
    "Copies a file from the file server. '' if there is none.",
    { ...fetched, makedirs: no, template: p.text.optional(), gzip: p.notNeeded },
    async (context, given) => {
      const args = await renderPaths(context, given);
      const file = await findSource(context, sourceOf(context, args));
      return file ? install(args.dest, args.path, await contentOf(file), args.makedirs) : '';
    },
  ),
  brief(
    'cp.get_template salt://motd.j2 /etc/motd',
    "Renders a file from the file server to a path. '' if there is none.",
    {
      path: p.text,
      dest: pathParam,
      template: p.text.default('jinja'),
      saltenv,
      makedirs: no,
      context: variablesParam,
      kwargs: p.keywords,
    },
    async (context, args) => {
      const source = sourceOf(context, args);
      const file = await findSource(context, source);
      if (!file) return '';
      const template = { engine: args.template, saltenv: args.saltenv, variables: [args.kwargs, args.context] };
      const content = await renderSource(context, template, source, await file.read());
      if (args.dest) return install(args.dest, args.path, content, args.makedirs) || '';
      const path = join(
        context.folders.cache,
        'rendered',
        cachePath(context, source).slice(context.folders.cache.length),
      );
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeAtomically(path, content, { mode: 0o600 });
      return path;
    },
  ),
  brief(
    'cp.get_dir salt://site /var/www',
    'Copies a directory from the file server into another.',
    { ...fetched, template: p.text.optional(), gzip: p.notNeeded },
    async (context, given) => {
      const args = await renderPaths(context, given);
      const { prefix, files, emptyDirectories } = await contentsOf(context, sourceOf(context, args));
      const destination = (path: string) => join(args.dest, basename(prefix), resolve('/', path.slice(prefix.length)));
      for (const source of files)
        install(destination(source.path), source.path, await contentOf(await requireSource(context, source)), true);
      for (const path of emptyDirectories) makeDirectories(resolve(destination(path)));
      return [...files.map(({ path }) => path), ...emptyDirectories].map(destination).sort();
    },
  ),
  brief(
    'cp.get_url https://example.com/app.tar /tmp/app.tar',
    "Fetches any source to a path, to the cache with dest='', or as its content with dest=None.",
    { path: p.text, dest: p.value.default(''), saltenv, makedirs: no, source_hash: p.text.optional() },
    async (context, args) => {
      const source = sourceOf(context, args);
      const options = { checksum: args.source_hash ? parseChecksum(args.source_hash) : undefined };
      if (args.dest === '') return cache(context, source, options);
      const file = await findSource(context, source, options);
      if (!file) return false;
      try {
        if (typeof args.dest === 'string') return install(args.dest, args.path, await contentOf(file), args.makedirs);
        const bytes = await file.read();
        return isUtf8(bytes) ? bytes.toString() : bytes;
      } finally {
        if (source.kind === 'http') forgetDownload(context, source.url);
      }
    },
  ),
  brief('cp.get_file_str salt://motd', 'The text of a source, or False.', located, async (context, args) => {
    const file = await findSource(context, sourceOf(context, args));
    return file ? (await file.read()).toString() : false;
  }),
  brief('cp.hash_file salt://motd', "The hash of a source, or ''.", located, async (context, args) => {
    const [file, algorithm] = [await findSource(context, sourceOf(context, args)), setting(context.opts, 'hash_type')];
    return file
      ? dict({
          hsum: algorithm === 'sha256' ? await file.hash() : hashFile(await file.localPath(), algorithm),
          hash_type: algorithm,
        })
      : '';
  }),
  brief(
    'cp.stat_file salt://motd',
    'The mode of a source, or None.',
    { ...located, octal: p.bool.default(true) },
    async (context, args) => {
      const file = await findSource(context, sourceOf(context, args));
      return file ? (args.octal ? formatMode(file.mode) : constants.S_IFREG | file.mode) : null;
    },
  ),
];

const caching = [
  brief(
    'cp.cache_file salt://app.tar',
    'Puts a source in the cache and returns its path, or False.',
    { ...located, source_hash: p.text.optional(), verify_ssl: p.bool.default(true), use_etag: no },
    (context, args) => {
      const checksum = args.source_hash ? parseChecksum(args.source_hash) : undefined;
      return cache(context, sourceOf(context, args), { checksum, verifyTls: args.verify_ssl, useEtag: args.use_etag });
    },
  ),
  brief(
    'cp.cache_files salt://a,salt://b',
    'Puts several sources in the cache.',
    { paths: p.textList, saltenv },
    (context, args) => {
      const paths = args.paths.length === 1 ? args.paths[0]!.split(',') : args.paths;
      return cacheAll(
        context,
        paths.map((path) => sourceOf(context, { ...args, path })),
      );
    },
  ),
  brief(
    'cp.cache_dir salt://site',
    'Puts a directory of the file server in the cache.',
    { ...located, include_empty: no, include_pat: p.textList.default([]), exclude_pat: p.textList.default([]) },
    async (context, args) => {
      const contents = await contentsOf(context, sourceOf(context, args));
      const isWanted = ({ path }: { path: string }) =>
        (args.include_pat.length === 0 || matchesAny(path, args.include_pat)) && !matchesAny(path, args.exclude_pat);
      const folders = (args.include_empty ? contents.emptyDirectories : []).map((path) =>
        cachePath(context, { kind: 'salt', path, saltenv: contents.saltenv }),
      );
      for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
      return [...(await cacheAll(context, contents.files.filter(isWanted))), ...folders];
    },
  ),
  brief('cp.cache_master', 'Puts every file of an environment in the cache.', { saltenv }, async (context, args) => {
    return cacheAll(context, (await contentsOf(context, sourceOf(context, { ...args, path: 'salt://' }))).files);
  }),
  brief(
    'cp.cache_local_file /etc/hosts',
    "Puts a file of this host in the cache. '' if there is none.",
    { path: pathParam },
    (context, { path }) => {
      const file = localFile(path);
      return file ? cacheFile(context, { kind: 'local', path }, file) : '';
    },
  ),
  brief(
    'cp.cache_dest salt://app.tar',
    'Where a source would be cached.',
    { url: p.text, saltenv },
    (context, args) => {
      const source = sourceOf(context, { ...args, path: args.url });
      return source.kind === 'local' ? source.path : cachePath(context, source);
    },
  ),
  brief('cp.is_cached salt://app.tar', "The path of a source in the cache, or ''.", located, (context, args) => {
    const path = cachePath(context, sourceOf(context, args));
    return isFile(path) ? path : '';
  }),
  brief('cp.list_minion', 'The files of an environment that are in the cache.', { saltenv }, (context, args) => {
    const folder = cacheFolder(context, args.saltenv ?? context.saltenv);
    return isDirectory(folder) ? walkTree(folder).flatMap(({ path, stats }) => (stats.isFile() ? [path] : [])) : [];
  }),
];

const listing = [
  brief('cp.envs', 'The environments of the file server.', {}, (context) => context.files.environments()),
  brief('cp.list_master', 'The files on the file server.', listed, (context, args) => list(context, args, 'files')),
  brief('cp.list_master_dirs', 'The directories on the file server.', listed, (context, args) =>
    list(context, args, 'directories'),
  ),
  brief(
    'cp.list_master_symlinks',
    'The symbolic links on the file server, with their targets.',
    listed,
    async (context, args) => {
      const { symlinks } = await context.files.list(args.saltenv ?? context.saltenv);
      return new Dict([...symlinks].filter(([path]) => path.startsWith(args.prefix.replace(/^\/+/, ''))));
    },
  ),
  brief('cp.list_states', 'The SLS names on the file server.', { saltenv }, async (context, args) => {
    const files = (await list(context, { ...args, prefix: '' }, 'files')).filter((path) => path.endsWith('.sls'));
    return [...new Set(files.map((path) => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.')))].sort();
  }),
];

const receiving = [
  brief(
    `cp.recv '{"motd": "hello"}' /etc`,
    'Writes files that are given by name and content.',
    { files: p.dict, dest: pathParam },
    (_, { files, dest }) => {
      const written = Array.from(files, ([name, data]): [Value, Value] => {
        const path = install(
          dest,
          str(name),
          data instanceof Uint8Array ? Buffer.from(data) : Buffer.from(str(data)),
          false,
        );
        return [path || dest, path !== false];
      });
      return new Dict(written);
    },
  ),
  brief(
    'cp.recv_chunked /etc/motd aGVsbG8K compressed=False',
    'Writes one base64 chunk of a file; a chunk of None makes a directory.',
    { dest: pathParam, chunk: p.text.optional(), append: no, compressed: p.bool.default(true), mode: p.int.optional() },
    (_, { dest, chunk, append, compressed, mode }) => {
      makeDirectories(resolve(chunk === undefined ? dest : dirname(dest)));
      if (chunk === undefined) return true;
      const bytes = compressed
        ? gunzipSync(Buffer.from(chunk, 'base64'), { maxOutputLength: MAX_TEXT_BYTES })
        : Buffer.from(chunk, 'base64');
      if (append) appendFileSync(dest, bytes);
      else
        writeContent(realPath(resolve(dest)), bytes, statOf(dest), {
          mode: mode === undefined ? undefined : mode & 0o7777,
        });
      return true;
    },
  ),
];

export const functions = [...fetching, ...caching, ...listing, ...receiving, receiveParts, ...pushing];

export const notes = [
  'Sources are `salt://`, `http://`, `https://`, `file://` and plain paths. `ftp://`, `s3://` and `swift://` ' +
    'are not supported.',
  "A pushed file goes to `/var/lib/brine/master/cache/minions/ID/files/`, where only the master's user can read " +
    'it, and replaces the old one only when it is whole. With several masters, it is on the one that the minion ' +
    'was connected to. Where Salt returns False for a file that is missing or refused, Brine fails with the ' +
    'reason.',
  "TLS is verified against the system's authorities, or against `ca_bundle` or `SSL_CERT_FILE`. A download " +
    'replaces its cached copy only when it is whole and has the promised hash.',
  "Cached files are in Brine's own cache folder, so use the paths that the functions return.",
  '`cp.get_url` copies a local path to its destination, and `cp.cache_file` returns False for a local path that ' +
    'does not exist. Salt returns the path in both cases.',
];
