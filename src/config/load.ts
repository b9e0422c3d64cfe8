// Reads the `master` or `minion` file with its includes, and checks it.
import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { str } from '../lang/repr.ts';
import { formatLocation, type Location, plainSource } from '../lang/source.ts';
import { asList, deepCopy, Dict, isNumber, toNumber, typeName, type Value } from '../lang/values.ts';
import { loadYaml } from '../lang/yaml/load.ts';
import { locationOf } from '../lang/yaml/locations.ts';
import { BrineError, errorCode, messageOf } from '../system/failure.ts';
import { refusal, type Role } from './foreign.ts';
import { expandGlob, hasWildcard } from './glob.ts';
import { isSettingName, setting, SETTINGS } from './settings.ts';

export interface Config {
  readonly role: Role;
  /** Salt's `opts`: every setting over its default. Names that Brine does not know are users' data, and are kept. */
  readonly opts: Dict;
  readonly folders: { readonly config: string; readonly data: string; readonly cache: string; readonly run: string };
}

type Entries = Map<string, { value: Value; location?: Location | undefined }>;

/** With `onFault`, a setting that is refused is reported there and left at its default. */
export function loadConfig(
  role: Role,
  configDir: string | undefined,
  overrides = new Dict(),
  onFault?: (name: string, error: unknown) => void,
): Config {
  const folder = findConfigDir(role, configDir);
  const entries = readEntries(role, join(folder, role));
  for (const [name, value] of overrides) entries.set(str(name), { value });

  const opts = new Dict(Object.entries(SETTINGS).map(([name, { fallback }]) => [name, deepCopy(fallback)]));
  for (const [name, { value, location }] of entries) {
    if (value === null && isSettingName(name)) continue;
    const fallback = opts.get(name) ?? null;
    opts.set(name, value);
    try {
      check(role, opts, name, location);
    } catch (error) {
      if (!onFault) throw error;
      onFault(name, error);
      opts.set(name, fallback);
    }
  }
  applyOlderNames(opts, entries);
  for (const name of ['file_roots', 'pillar_roots'] as const) opts.set(name, expandRoots(setting(opts, name)));

  const root = resolve(setting(opts, 'root_dir'));
  const data = join(root, 'var/lib/brine', role);
  const folders = { config: folder, data, cache: join(data, 'cache'), run: join(root, 'run/brine', role) };
  opts.set('root_dir', root).set('config_dir', folder).set('conf_file', join(folder, role)).set('__role', role);
  // `backup: minion` copies stay in Salt's cache folder, beside those that Salt made.
  opts.set('__salt_cachedir', opts.get('cachedir') ?? null);
  opts.set('cachedir', folders.cache).set('sock_dir', folders.run).set('pki_dir', join(data, 'pki'));
  return { role, opts, folders };
}

/** Undefined where the store is SQLite. */
export function databaseUrl({ opts }: Config): string | undefined {
  return process.env.BRINE_DATABASE || setting(opts, 'database') || undefined;
}

/** The names that the files set, and where. */
export function writtenSettings({ role, folders }: Config): Map<string, Location | undefined> {
  return new Map(Array.from(readEntries(role, join(folders.config, role)), ([name, { location }]) => [name, location]));
}

export function findConfigDir(role: Role, given = process.env.BRINE_CONFIG_DIR ?? process.env.SALT_CONFIG_DIR): string {
  if (given === undefined) {
    return [role, `${role}.d`].some((name) => existsSync(join('/etc/brine', name))) || !existsSync('/etc/salt')
      ? '/etc/brine'
      : '/etc/salt';
  }
  if (!existsSync(given)) throw new BrineError('config.invalid', `the configuration folder ${given} does not exist`);
  return resolve(given);
}

/** Later files replace whole top-level keys, and `brine:` blocks replace what any file says. */
function readEntries(role: Role, mainFile: string): Entries {
  const [entries, ownEntries]: [Entries, Entries] = [new Map(), new Map()];
  const seen = new Set<string>();
  const take = (into: Entries, from: Dict) => {
    for (const [name, value] of from) into.set(str(name), { value, location: locationOf(from, name) });
  };
  const read = (file: string, isMain = false): void => {
    if (seen.has(file)) return;
    seen.add(file);
    const content = readYamlDict(file);
    const own = content.get('brine') ?? new Dict();
    if (!(own instanceof Dict)) throw invalid(locationOf(content, 'brine'), "'brine' must be a dict of settings");
    content.delete('brine');
    take(entries, content);
    take(ownEntries, own);
    const defaults = isMain ? asList(content.get('default_include') ?? `${role}.d/*.conf`) : [];
    for (const pattern of [...defaults, ...asList(content.get('include'))]) {
      for (const included of expandGlob(resolve(dirname(mainFile), str(pattern)))) read(included);
    }
  };
  read(mainFile, true);
  return new Map([...entries, ...ownEntries]);
}

/** A YAML file that holds a dict. One that is missing or empty is an empty dict. */
export function readYamlDict(file: string): Dict {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return new Dict();
    throw new BrineError('config.invalid', `cannot read ${file}: ${messageOf(error)}`);
  }
  const text = bytes.toString();
  const strayLine = bytes
    .toString('latin1')
    .split('\n')
    .findIndex((line) => !/^\s*#/.test(line) && !isUtf8(Buffer.from(line, 'latin1')));
  if (strayLine >= 0) throw invalid({ file, line: strayLine + 1 }, 'this is not UTF-8; save the file in that encoding');
  const content = loadYaml(plainSource(text, file)) ?? new Dict();
  if (content instanceof Dict) return content;
  const line = text.split('\n').findIndex((each) => !/^\s*(#|---|$)/.test(each)) + 1;
  throw invalid({ file, line }, `expected lines of 'name: value', not a ${typeName(content)}`);
}

function check(role: Role, opts: Dict, name: string, location: Location | undefined): void {
  const refused = refusal(role, name, opts.get(name) ?? null);
  if (refused) {
    const advice = "Remove it, or set it to None in a 'brine:' block if Salt shares this file.";
    throw new BrineError('unsupported', `${location ? `${formatLocation(location)}: ` : ''}${refused}. ${advice}`);
  }
  try {
    if (isSettingName(name)) setting(opts, name);
  } catch (error) {
    throw invalid(location, messageOf(error));
  }
}

function applyOlderNames(opts: Dict, entries: Entries): void {
  const hours = opts.get('keep_jobs');
  if (isNumber(hours) && !entries.has('keep_jobs_seconds')) opts.set('keep_jobs_seconds', toNumber(hours) * 3600);
  if (opts.get('saltenv') === null) opts.set('saltenv', opts.get('environment') ?? null);
  if (opts.get('master_type') === 'disable') opts.set('file_client', 'local');
}

function expandRoots(roots: ReadonlyMap<string, readonly string[]>): Dict {
  const expand = (folder: string) => (hasWildcard(folder) ? expandGlob(resolve(folder)) : [resolve(folder)]);
  return new Dict(Array.from(roots, ([name, folders]) => [name, folders.flatMap(expand)]));
}

function invalid(location: Location | undefined, reason: string): BrineError {
  return new BrineError('config.invalid', location ? `${formatLocation(location)}: ${reason}` : reason);
}
