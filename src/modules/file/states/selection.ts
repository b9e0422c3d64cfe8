// Which files a recursive state takes from the server, and which it cleans away.
import { dirname, join, relative } from 'node:path';
import { bindArguments } from '../../../contract/bind.ts';
import type { StateContext } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { normalizeServedPath } from '../../../files/roots.ts';
import { fnmatch } from '../../../lang/fnmatch.ts';
import { compileRegex } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { asList, Dict } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { parseSource } from '../../cp/sources.ts';
import { isDirectory, isInside, pathParam, plainPath } from '../paths.ts';
import { type Entry, walkTree } from '../tree.ts';

export const selectionParams = {
  name: pathParam,
  source: p.textList,
  include_pat: p.textList.default([]),
  exclude_pat: p.textList.default([]),
  maxdepth: p.int.optional(),
  include_empty: p.bool.default(false),
  keep_symlinks: p.bool.default(false),
};

/** Keyed by the path on this host. */
export interface Selection {
  readonly saltenv: string;
  readonly files: ReadonlyMap<string, string>;
  readonly symlinks: ReadonlyMap<string, string>;
  /** Those that directly hold a file, and with `include_empty` all of them. Parents come first. */
  readonly directories: readonly string[];
}

/** A glob, or a regular expression after `E@`. */
export function matchesAny(path: string, patterns: readonly string[]): boolean {
  return patterns.some((pattern) =>
    pattern.startsWith('E@') ? compileRegex(pattern.slice(2)).search(path) : fnmatch(path, pattern),
  );
}

export async function selectFiles(context: StateContext, args: Args<typeof selectionParams>): Promise<Selection> {
  const root = plainPath(args.name);
  const { saltenv, prefix, listing } = await findSourceDirectory(context, args.source);
  const links = args.keep_symlinks ? [...listing.symlinks.keys()].filter((path) => path.startsWith(prefix)) : [];
  const destination = (path: string) => join(root, path.slice(prefix.length));
  const isSelected = (path: string) => {
    const inner = path.slice(prefix.length);
    if (!path.startsWith(prefix) || inner.split('/').length - 1 > (args.maxdepth ?? Infinity)) return false;
    if (links.some((link) => path.startsWith(`${link}/`)) || !isInside(destination(path), root)) return false;
    return (
      (!args.include_pat.some(Boolean) || matchesAny(inner, args.include_pat)) && !matchesAny(inner, args.exclude_pat)
    );
  };
  const select = (paths: readonly string[]) => paths.filter((path) => isSelected(path) && !links.includes(path));
  const files = new Map(select(listing.files).map((path) => [destination(path), path]));
  const directories = [
    ...Array.from(files.keys(), dirname),
    ...select(args.include_empty ? listing.directories : []).map(destination),
  ];
  const symlinks = new Map(links.filter(isSelected).map((path) => [destination(path), listing.symlinks.get(path)!]));
  return { saltenv, files, symlinks, directories: [...new Set(directories)].sort() };
}

async function findSourceDirectory(context: StateContext, addresses: readonly string[]) {
  for (const address of addresses) {
    const source = parseSource(address, context.saltenv);
    if (source.kind !== 'salt')
      throw new BrineError('argument.invalid', 'the source of file.recurse must be a salt:// directory');
    const listing = await context.files.list(source.saltenv);
    const path = normalizeServedPath(source.path);
    if (path === '.' || listing.directories.includes(path ?? ''))
      return { saltenv: source.saltenv, prefix: path === '.' ? '' : `${path}/`, listing };
  }
  throw new BrineError(
    'source.not_found',
    `there is no directory ${addresses.join(' or ')} in saltenv '${context.saltenv}'`,
  );
}

export function pathsOf({ files, symlinks, directories }: Selection): string[] {
  return [...files.keys(), ...symlinks.keys(), ...directories];
}

/** What `clean` removes from a directory: all but `kept`, what required file states manage, and what is excluded. */
export async function findStale(
  context: StateContext,
  root: string,
  kept: readonly string[],
  excluded: readonly string[],
): Promise<Entry[]> {
  if (!isDirectory(root)) return [];
  const entries = walkTree(root);
  const keep = new Set<string>();
  const spare = (path: string) => {
    for (let each = path; isInside(each, root) && !keep.has(each); each = dirname(each)) keep.add(each);
  };
  kept.forEach(spare);
  for (const low of requiredFileStates(context)) {
    const name = pathParam.read(low.get('name') ?? null);
    if (!name?.startsWith('/')) continue;
    const path = plainPath(name);
    spare(path);
    if (!isInside(path, root) || !isDirectory(path)) continue;
    if (low.get('fun') === 'recurse') {
      const args = bindArguments({ name: 'file.recurse', params: selectionParams }, [], low, () => {});
      pathsOf(await selectFiles({ ...context, saltenv: str(low.get('__env__') ?? context.saltenv) }, args)).forEach(
        spare,
      );
    } else {
      for (const entry of entries) if (isInside(entry.path, path)) spare(entry.path);
    }
  }
  for (const { path } of entries) if (matchesAny(relative(root, path), excluded)) spare(path);
  return entries.filter(({ path }) => !keep.has(path));
}

/** Removing these removes the rest. */
export function topmost(entries: readonly Entry[]): Entry[] {
  const paths = new Set(entries.map(({ path }) => path));
  return entries.filter(({ parent }) => !paths.has(parent.path));
}

function requiredFileStates({ state }: StateContext): Dict[] {
  const names = asList(state.low.get('require')).flatMap((each) =>
    each instanceof Dict ? asList(each.get('file') ?? each.get('id')) : [each],
  );
  const isNamed = (value: string) => names.some((name) => value === str(name) || fnmatch(value, str(name)));
  const others = state.allLow.filter((low) => low.get('state') === 'file' && low.get('__id__') !== state.id);
  return others.filter((low) => isNamed(str(low.get('name') ?? '')) || isNamed(str(low.get('__id__') ?? '')));
}
