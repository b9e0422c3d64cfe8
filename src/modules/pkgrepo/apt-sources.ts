// Finds and edits apt's sources in their files.
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Dict, dict } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { listSystemFolder } from '../../system/read.ts';
import { realPath } from '../file/paths.ts';
import { type Block, formatLine, formatOf, isEmbeddedKey, type Source } from './apt-formats.ts';
import { readIfThere } from './repository.ts';

export const MAIN_LIST = '/etc/apt/sources.list';
export const LISTS = '/etc/apt/sources.list.d';

export interface Placed {
  readonly source: Source;
  readonly file: string;
  /** All blocks of the file, and which of them has the source. */
  readonly blocks: readonly Block[];
  readonly index: number;
}

const blocksOf = (file: string) => formatOf(file).split(readIfThere(file));

/** `extra` is a file that apt may not read, in which a state keeps its source all the same. */
export function allSources(extra = ''): Placed[] {
  const names = listSystemFolder(LISTS).filter((name) => /\.(list|sources)$/.test(name));
  const files = new Set([MAIN_LIST, ...names.sort().map((name) => join(LISTS, name)), extra || MAIN_LIST]);
  return [...files].flatMap((file) => {
    const blocks = blocksOf(file);
    return blocks.flatMap(({ sources }, index) => sources.map((source) => ({ source, file, blocks, index })));
  });
}

/** Launchpad serves its archives under an old and a new name. */
function plainUri(uri: string): string {
  return uri.replace(/\/+$/, '').replace(/^https?:\/\/ppa\.launchpad(content)?\.net\//, 'ppa:');
}

export function sameWords(left: readonly string[], right: readonly string[]): boolean {
  return [...left].sort().join() === [...right].sort().join();
}

/** Those for the same archive that share a component; the best fit first. */
export function sourcesLike(wanted: Source, extra?: string): Placed[] {
  const fit = ({ source }: Placed) => Number(sameWords(source.comps, wanted.comps)) + (source.disabled ? 0 : 2);
  return allSources(extra)
    .filter(
      ({ source: { type, uri, dist, comps } }) =>
        type === wanted.type &&
        plainUri(uri) === plainUri(wanted.uri) &&
        dist === wanted.dist &&
        (wanted.comps.length === 0 || comps.some((comp) => wanted.comps.includes(comp))),
    )
    .sort((left, right) => fit(right) - fit(left));
}

export function signedBy({ options }: Source): string {
  const value = options.get('signed-by') ?? '';
  return isEmbeddedKey(value) ? '(embedded)' : value;
}

export function describeSource(source: Source, file?: string): Dict {
  const { type, uri, dist, disabled } = source;
  const options = new Map([...source.options].filter(([, value]) => !isEmbeddedKey(value)));
  return dict({
    file,
    comps: [...source.comps],
    disabled,
    enabled: file === undefined ? undefined : !disabled,
    dist,
    type,
    uri,
    line: formatLine({ ...source, options }),
    architectures: options.get('arch')?.split(',') ?? [],
    signedby: signedBy(source),
  });
}

function save(file: string, texts: readonly string[]): void {
  const text = formatOf(file).join(texts);
  if (dirname(file) === LISTS && !text.trim()) return rmSync(file, { force: true });
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(realPath(file), text, readIfThere(file) ? {} : { mode: 0o644 });
}

/** Without a replacement, takes the source out. */
export function replaceSource({ source, file, blocks, index }: Placed, replacement?: Source): void {
  const format = formatOf(file);
  const instead = [...format.without(blocks[index]!, source), ...(replacement ? [format.write(replacement)] : [])];
  save(
    file,
    blocks.flatMap(({ text }, at) => (at === index ? instead : [text])),
  );
}

export function addSource(file: string, source: Source, isAlone: boolean): void {
  save(file, [...(isAlone ? [] : blocksOf(file).map(({ text }) => text)), formatOf(file).write(source)]);
}
