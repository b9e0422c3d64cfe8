// `file.cached` and `file.not_cached`.
import { rmSync } from 'node:fs';
import { defineState, succeeded } from '../../../contract/declare.ts';
import { p } from '../../../contract/params.ts';
import { dict } from '../../../lang/values.ts';
import { hashFile } from '../../../system/hashes.ts';
import { cacheFile, cachePath } from '../../cp/cache.ts';
import { parseSource, redact, requireSource } from '../../cp/sources.ts';
import { isFile } from '../paths.ts';
import { chooseSource, sourceParams } from './source-content.ts';

const { source: _source, keep_source: _keepSource, ...verification } = sourceParams;

export const cached = defineState({
  name: 'file.cached',
  doc: "Puts a file from the file server or a URL into this minion's cache.",
  example: 'https://example.com/app.tar.gz:\n  file.cached:\n    - source_hash: https://example.com/SHA256SUMS',
  params: { name: p.text, ...verification, saltenv: p.text.optional() },
  async plan(given, args) {
    const context = { ...given, saltenv: args.saltenv ?? given.saltenv };
    const { source, checksum, fetch } = await chooseSource(
      context,
      { ...args, source: [{ address: args.name }], keep_source: true },
      '',
    );
    if (source.kind === 'local') return succeeded(`${await (await fetch()).localPath()} is present`);
    const path = cachePath(context, source);
    const hashNow = () => (isFile(path) ? hashFile(path, checksum?.algorithm) : null);
    const old = hashNow();
    const wanted = source.kind === 'salt' ? await (await requireSource(context, source)).hash() : checksum?.hex;
    if (old === wanted) return succeeded(`${redact(args.name)} is already cached at ${path}`);
    return {
      comment: `${redact(args.name)} would be fetched`,
      changes: dict(),
      async apply() {
        await cacheFile(
          context,
          source,
          await requireSource(context, source, { checksum, verifyTls: args.verify_ssl, useEtag: args.use_etag }),
        );
        const now = hashNow();
        return succeeded(
          `${redact(args.name)} is cached at ${path}`,
          dict({ hash: now === old ? undefined : dict({ old, new: now }) }),
        );
      },
    };
  },
});

export const notCached = defineState({
  name: 'file.not_cached',
  doc: "Removes a file from this minion's cache.",
  example: 'https://example.com/app.tar.gz:\n  file.not_cached',
  params: { name: p.text, saltenv: p.text.optional() },
  plan(context, { name, saltenv = context.saltenv }) {
    const source = parseSource(name, saltenv);
    if (source.kind === 'local' || !isFile(cachePath(context, source)))
      return succeeded(`${redact(name)} is not cached`);
    const changes = dict({ deleted: true });
    return {
      comment: `${redact(name)} would be removed from the cache`,
      changes,
      apply() {
        rmSync(cachePath(context, source));
        return succeeded(`Removed ${redact(name)} from the cache`, changes);
      },
    };
  },
});
