// Copies a tree's extensions to this host, where they stay usable without a master.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import type { ExtensionKind } from '../contract/extensions.ts';
import type { FileClient, ServedFile } from '../files/client.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, type Value } from '../lang/values.ts';
import { writeAtomically } from '../system/atomic.ts';
import { type Place, SOURCE_SUFFIX, syncedFolder, syncedRoot } from './folders.ts';

export interface SyncRequest {
  /** Of two that have a file, the later wins. */
  readonly saltenvs: readonly string[];
  readonly whitelist?: Value | undefined;
  readonly blacklist?: Value | undefined;
}

/** The paths of the source files under `_KIND/`, without that. */
export async function sourcesIn(files: FileClient, saltenv: string, kind: string): Promise<string[]> {
  const folder = `_${kind}`;
  if (files.mayHaveFolder?.(saltenv, folder) === false) return [];
  return (await files.list(saltenv)).files
    .filter((path) => path.startsWith(`${folder}/`) && SOURCE_SUFFIX.test(path))
    .map((path) => path.slice(folder.length + 1));
}

export interface SyncPlan {
  readonly kind: ExtensionKind;
  /** Of the files to write, as in `modules.shop`. */
  readonly names: string[];
  /** There is something to write or remove. */
  readonly isDue: boolean;
  apply(): void;
}

/** It fetches all that is needed, so that a broken link leaves the old set whole. */
export async function planSync(
  context: Place & Pick<Context, 'files'>,
  kind: ExtensionKind,
  request: SyncRequest,
): Promise<SyncPlan> {
  const { files, opts } = context;
  const isChosen = chooser(opts, kind, request);
  const wanted = new Map<string, ServedFile>();
  for (const saltenv of request.saltenvs) {
    for (const path of (await sourcesIn(files, saltenv, kind)).filter(isChosen)) {
      const served = await files.find(saltenv, `_${kind}/${path}`);
      if (served) wanted.set(path, served);
    }
  }
  const folder = syncedFolder(context, kind);
  const changed = new Map<string, Buffer>();
  for (const [path, served] of wanted)
    if (hashOf(join(folder, path)) !== (await served.hash())) changed.set(path, await served.read());
  const stale = setting(opts, 'clean_dynamic_modules') ? sourcesUnder(folder).filter((path) => !wanted.has(path)) : [];
  return {
    kind,
    names: [...changed.keys()].map((path) => `${kind}.${dottedName(path)}`).sort(),
    isDue: changed.size + stale.length > 0,
    apply: () => changeSynced(context, folder, changed, stale),
  };
}

export function sourcesUnder(folder: string): string[] {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return paths
    .filter((path) => SOURCE_SUFFIX.test(path) && statSync(join(folder, path), { throwIfNoEntry: false })?.isFile())
    .sort();
}

export function changeSynced(
  place: Place,
  folder: string,
  written: ReadonlyMap<string, Buffer>,
  removed: readonly string[],
): void {
  for (const path of removed) rmSync(join(folder, path), { force: true });
  for (const [path, content] of written) {
    mkdirSync(dirname(join(folder, path)), { recursive: true, mode: 0o700 });
    writeAtomically(join(folder, path), content, { mode: 0o600, durable: true });
  }
  // Daemons watch this time.
  if (written.size + removed.length > 0) utimesSync(syncedRoot(place), new Date(), new Date());
}

const dottedName = (path: string) => path.replace(SOURCE_SUFFIX, '').replaceAll('/', '.');

function chooser(opts: Dict, kind: ExtensionKind, { whitelist, blacklist }: SyncRequest): (path: string) => boolean {
  const namesIn = (given: Value) => {
    const own = given instanceof Dict ? given.get(kind) : given;
    return own === undefined ? undefined : asList(own).flatMap((each) => str(each).split(','));
  };
  const only = namesIn(whitelist ?? setting(opts, 'extmod_whitelist'));
  const never = namesIn(blacklist ?? setting(opts, 'extmod_blacklist'));
  const isIn = (names: string[], path: string) =>
    names.includes(dottedName(path)) || names.includes(path.split('/')[0]!);
  return (path) => (!only || isIn(only, path)) && !(never && isIn(never, path));
}

function hashOf(path: string): string | undefined {
  return existsSync(path) ? createHash('sha256').update(readFileSync(path)).digest('hex') : undefined;
}
