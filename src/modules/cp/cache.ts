// The copies that `cp.cache_file` and its relatives keep. Each has its own name, since callers go on to use the path.
import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Context } from '../../contract/context.ts';
import type { ServedFile } from '../../files/client.ts';
import { copyAtomically } from '../../system/atomic.ts';
import { downloadPath, localFile, type Source } from './sources.ts';

export function cacheFolder(context: Context, saltenv: string): string {
  return join(context.folders.cache, 'copies', resolve('/', saltenv));
}

export function cachePath(context: Context, source: Source): string {
  if (source.kind === 'http') return downloadPath(context, source.url);
  const folder =
    source.kind === 'salt' ? cacheFolder(context, source.saltenv) : join(context.folders.cache, 'localfiles');
  return join(folder, resolve('/', source.path));
}

/** Returns the path of the copy. */
export async function cacheFile(context: Context, source: Source, file: ServedFile): Promise<string> {
  const path = cachePath(context, source);
  if (source.kind === 'http' || (await localFile(path)?.hash()) === (await file.hash())) return path;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  copyAtomically(await file.localPath(), path, { mode: 0o600 });
  return path;
}
