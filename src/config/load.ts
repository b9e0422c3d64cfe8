// Reads the `master` or `minion` file with its includes, and checks it.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { str } from '../lang/repr.ts';
import { formatLocation, type Location } from '../lang/source.ts';
import { asList, deepCopy, Dict, isNumber, toNumber, type Value } from '../lang/values.ts';
import { locationOf } from '../lang/yaml/locations.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { refusal, type Role } from './foreign.ts';
import { expandGlob, hasWildcard } from './glob.ts';
import { lookUpSdb, withAddressesResolved } from './sdb.ts';
import { isSettingName, setting, SETTINGS } from './settings.ts';
import { invalid, readYamlDict } from './yaml-file.ts';

export interface Config {
  readonly role: Role;
  /** Salt's `opts`: every setting over its default. Names that Brine does not know are users' data, and are kept. */
  readonly opts: Dict;
  readonly folders: { readonly config: string; readonly data: string; readonly cache: string; readonly run: string };
}

type Entries = Map<string, { value: Value; location?: Location | undefined }>;

/** Without these, a master would start on another store, and a minion would trust any master. */
const UNSAFE_AT_DEFAULT = ['database', 'master_finger'];
const HOLDS_USERS_DATA = ['grains', 'schedule', 'mine_functions'];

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
    const fallback = opts.get(name) ?? null;
    try {
      const resolved = withAddressesResolved(value, (address) => resolveAddress(entries, name, address));
      if (resolved === null && isSettingName(name)) continue;
      opts.set(name, resolved);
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

/** A user's own data keeps an address that cannot be followed now, for `config.get` to follow or to refuse. */
function resolveAddress(entries: Entries, name: string, address: string): Value {
  const missing: string[] = [];
  try {
    const found = lookUpSdb(address, {
      profileNamed: (profile) => entries.get(profile)?.value,
      environment: process.env,
      onMissingFile: (file) => missing.push(file),
    });
    if (!found) throw new Error('no sdb profile of that name is set');
    if (found.isEncrypted) throw new Error('an sdb profile with gpg is not supported in a setting');
    if (found.value === null && missing[0]) throw new Error(`${missing[0]} does not exist, or is out of reach`);
    if ((found.value ?? '') === '' && UNSAFE_AT_DEFAULT.includes(name)) throw new Error('it has no value');
    return found.value;
  } catch (error) {
    if (!isSettingName(name) || HOLDS_USERS_DATA.includes(name)) return address;
    throw invalid(entries.get(name)?.location, `the setting '${name}' names ${address}, but ${messageOf(error)}`);
  }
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
