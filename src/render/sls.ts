// From the name of an SLS to its file, for state and pillar trees alike.
import { isUtf8 } from 'node:buffer';
import type { FileClient, ServedFile } from '../files/client.ts';
import { compileGlob, hasGlobCharacters } from '../lang/fnmatch.ts';
import { BrineError } from '../system/failure.ts';
import { lineNotUtf8 } from '../system/utf8.ts';

export interface SlsFile {
  readonly path: string;
  readonly served: ServedFile;
}

/** `a.b` is `a/b.sls`, or failing that `a/b/init.sls`. */
export async function findSls(files: FileClient, saltenv: string, name: string): Promise<SlsFile | undefined> {
  const stem = name.replaceAll('.', '/');
  for (const path of [`${stem}.sls`, `${stem}/init.sls`]) {
    const served = await files.find(saltenv, path);
    if (served) return { path, served };
  }
  return undefined;
}

/** Every name that `findSls` can find, sorted. */
export async function listSls(files: FileClient, saltenv: string): Promise<string[]> {
  const paths = (await files.list(saltenv)).files.filter((path) => /^[^.]+\.sls$/.test(path));
  return [...new Set(paths.map((path) => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.')))].sort();
}

/** The names that a glob stands for. Anything else, and a glob without matches, stands for itself. */
export async function expandSls(files: FileClient, saltenv: string, pattern: string): Promise<string[]> {
  if (!hasGlobCharacters(pattern)) return [pattern];
  const glob = compileGlob(pattern);
  const names = (await listSls(files, saltenv)).filter((name) => glob.test(name));
  return names.length > 0 ? names : [pattern];
}

/** Resolves `.sibling` and `..uncle` from the file at `path`. Undefined if there are more dots than folders. */
export function resolveRelative(name: string, path: string): string | undefined {
  const levels = /^\.*/.exec(name)![0].length;
  if (levels === 0) return name;
  const parts = path.split('/');
  return levels > parts.length ? undefined : [...parts.slice(0, -levels), name.slice(levels)].join('.');
}

export function decodeSource(bytes: Buffer, file: string): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new BrineError('render.failed', `${file}:${lineNotUtf8(bytes)}: the file is not UTF-8 text`);
}
