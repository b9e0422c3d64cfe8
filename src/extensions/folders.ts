// Where extensions are on this host. Nothing here runs one.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import type { ExtensionKind } from '../contract/extensions.ts';

export type Place = Pick<Context, 'opts' | 'folders'>;

const FOLDER_SETTINGS = {
  modules: 'module_dirs',
  states: 'states_dirs',
  grains: 'grains_dirs',
  utils: 'utils_dirs',
  pillar: 'pillar_dirs',
  runners: 'runner_dirs',
  beacons: 'beacons_dirs',
  returners: 'returner_dirs',
} as const;

export const EXTENSION_KINDS = Object.keys(FOLDER_SETTINGS) as ExtensionKind[];
export const SOURCE_SUFFIX = /\.(py|[cm]?js|(?<!\.d\.)[cm]?ts)$/;

export const syncedRoot = ({ folders }: Place) => join(folders.data, 'extensions');

/** When a sync last changed something. */
export const syncedAt = (place: Place) => statSync(syncedRoot(place), { throwIfNoEntry: false })?.ctimeMs;

/** Named as in the tree, so that an import of `../_utils/x.ts` works in both. */
export const syncedFolder = (place: Place, kind: ExtensionKind) => join(syncedRoot(place), `_${kind}`);

/** The first that has a module wins. */
export function foldersOf(place: Place, kind: ExtensionKind): string[] {
  const { opts, folders } = place;
  const own = setting(opts, 'extension_modules');
  // A master's `module_dirs` has a folder for each kind.
  const shared = opts.get('__role') === 'master' ? setting(opts, 'module_dirs') : [];
  return [
    ...setting(opts, FOLDER_SETTINGS[kind]),
    ...shared.flatMap((folder) => [join(folder, kind), join(folder, `_${kind}`)]),
    syncedFolder(place, kind),
    ...(own ? [join(setting(opts, 'root_dir'), own, kind)] : []),
  ].map((folder) => resolve(folders.config, folder));
}

export class ExtensionFile {
  #text: string | undefined;

  constructor(
    readonly kind: ExtensionKind,
    readonly stem: string,
    readonly path: string,
  ) {}

  get isPython(): boolean {
    return this.path.endsWith('.py');
  }

  get text(): string {
    try {
      return (this.#text ??= readFileSync(this.path, 'utf8'));
    } catch {
      // Loading it will say why.
      return '';
    }
  }

  /** Whether loading it may give this module. A built-in name must be claimed plainly, so that it stays quick. */
  mayProvide(module: string, isBuiltIn: boolean): boolean {
    if (this.stem === module) return true;
    if (!this.isPython || !/^\w+$/.test(module) || !this.text.includes('__virtual')) return false;
    const claim = isBuiltIn ? String.raw`(__virtual\w+[^=\n]*=.*|\breturn[ (]*)` : '';
    return new RegExp(`${claim}["']${module}["']`).test(this.text);
  }

  /** Whether it seems to define a function of this full name. */
  mayDefine(name: string): boolean {
    const short = name.slice(name.indexOf('.') + 1);
    if (!/^\w+$/.test(short)) return false;
    return new RegExp(
      this.isPython ? String.raw`^(\s*def +|)${short}_? *[(=]` : String.raw`\.${short}["'\x60]`,
      'm',
    ).test(this.text);
  }
}

function entriesOf(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
}

export function findFiles(place: Place, kind: ExtensionKind): ExtensionFile[] {
  const files = new Map<string, ExtensionFile>();
  for (const folder of foldersOf(place, kind)) {
    for (const name of readable(folder).filter((each) => !/^[._]/.test(each))) {
      const stem = name.replace(SOURCE_SUFFIX, '');
      const isPackage = stem === name && readable(join(folder, name)).includes('__init__.py');
      if (files.has(stem) || stem.includes('.') || (stem === name && !isPackage)) continue;
      files.set(stem, new ExtensionFile(kind, stem, join(folder, name, isPackage ? '__init__.py' : '')));
    }
  }
  return [...files.values()];
}

function readable(folder: string): string[] {
  try {
    return entriesOf(folder);
  } catch {
    // A user who may not read the data folder can still call built-in functions.
    return [];
  }
}

/** Whether a call of this function may go to an extension. */
export function mayBeExtension(place: Place, kind: ExtensionKind, name: string, isBuiltIn: boolean): boolean {
  const module = name.split('.', 1)[0]!;
  return findFiles(place, kind).some(
    (file) => file.mayProvide(module, isBuiltIn) && (!isBuiltIn || file.mayDefine(name)),
  );
}

/** Changes when a file of any kind is added, removed or replaced. */
export function stampOf(place: Place): string {
  const changed = (path: string) => statSync(path, { throwIfNoEntry: false })?.ctimeMs;
  const paths = EXTENSION_KINDS.flatMap((kind) => findFiles(place, kind).map(({ path }) => path));
  return [syncedRoot(place), ...paths].map((path) => `${path} ${changed(path)}`).join('\n');
}

/** As the user knows it: a synced file has its path in the tree. */
export function shownPath(place: Place, path: string): string {
  const prefix = `${syncedRoot(place)}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : path;
}
