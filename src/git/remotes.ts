// Reads the remotes of gitfs and git_pillar from the settings, each with its own options over the general ones.
import { posix } from 'node:path';
import { GIT_PILLAR_OPTIONS, GITFS_OPTIONS } from '../config/git-settings.ts';
import { placeOf } from '../config/place.ts';
import { list, type Setting, text } from '../config/setting-kinds.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { didYouMean } from '../lang/suggest.ts';
import { asList, Dict, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { takeLogin } from './url.ts';

type Kinds = Readonly<Record<string, Setting<unknown>>>;
type Options<K extends Kinds> = { readonly [Name in keyof K]: K[Name] extends Setting<infer T> ? T : never };

const OWN_OPTIONS = { name: text(''), all_saltenvs: text('') };
const GITFS_KINDS = { ...GITFS_OPTIONS, ...OWN_OPTIONS, saltenv: list([]) };
const PILLAR_KINDS = { ...GIT_PILLAR_OPTIONS, ...OWN_OPTIONS, mountpoint: text('') };
const SALTENV_KINDS = { ref: text(''), root: text(''), mountpoint: text('') };

/** `url` holds no secret. */
export type Remote = Omit<Options<typeof PILLAR_KINDS>, 'env'> & { readonly url: string; readonly ca_bundle: string };
export type SaltenvOptions = Partial<Options<typeof SALTENV_KINDS>>;
export type GitfsRemote = Remote &
  Options<typeof GITFS_OPTIONS> & { readonly saltenvs: ReadonlyMap<string, SaltenvOptions> };
export type PillarRemote = Remote & { readonly env: string; readonly branch: string };

function invalid(place: string, reason: string): BrineError {
  return new BrineError('config.invalid', place + reason);
}

/** Salt writes a mapping as a list of one-key dicts, and a bare name where there is nothing under it. */
function entriesOf(items: Value, place: string): { name: string; value: Value; place: string }[] {
  const all = asList(items);
  return all.flatMap((item, index) => {
    if (typeof item === 'string') return [{ name: item, value: null, place: placeOf(all, index) || place }];
    if (!(item instanceof Dict)) throw invalid(placeOf(all, index) || place, "expected a name or 'name: value'");
    return Array.from(item, ([name, value]) => ({ name: str(name), value, place: placeOf(item, name) || place }));
  });
}

/** An error never quotes a value, which may be a password. */
function givenOptions<K extends Kinds>(kinds: K, items: Value, outer: string): Partial<Options<K>> {
  const pairs = entriesOf(items, outer).map(({ name, value, place }) => {
    const kind = Object.hasOwn(kinds, name) ? kinds[name] : undefined;
    const shown = /^\w*/.exec(name)?.[0] ?? '';
    if (!kind) throw invalid(place, `a git remote has no option '${shown}'.${didYouMean(shown, Object.keys(kinds))}`);
    const read = kind.read(value ?? '');
    if (read === undefined) throw invalid(place, `the option '${name}' must be ${kind.expects}`);
    return [name, read];
  });
  return Object.fromEntries(pairs) as Partial<Options<K>>;
}

function generalOptions<K extends Kinds>(kinds: K, opts: Dict, prefix: string, settable: Kinds): Options<K> {
  const pairs = Object.entries(kinds).map(([name, { read, fallback }]) => {
    return [name, read((name in settable ? opts.get(prefix + name) : null) ?? fallback)];
  });
  return Object.fromEntries(pairs) as Options<K>;
}

/** `root` and `mountpoint` without slashes at their ends; '' is the top. */
function plainFolder(given: string, place: string): string {
  const folder = posix.normalize(`./${given.replace(/^salt:\/\//, '')}/`).replace(/^\.\/$|\/$/, '');
  if (folder.split('/')[0] === '..') throw invalid(place, `'${given}' leads out of the tree`);
  return folder;
}

function remoteAt<O extends Omit<Remote, 'url' | 'ca_bundle'>>(address: string, options: O, opts: Dict, place: string) {
  const { url, login } = takeLogin(address.trim());
  // Git would take it for a path or a host, and every message about it would show the login.
  if (/.https?:\/\/[^/]*@/is.test(url))
    throw invalid(place, "the address of a git remote has something before its 'http'");
  if (!/^[^-]/.test(url) || /\p{Cc}/u.test(url)) throw invalid(place, `'${url}' is not the address of a git remote`);
  const password = login?.password || options.password || '';
  const user = login?.user || options.user;
  if (/\p{Cc}/u.test(user + password + options.passphrase))
    throw invalid(place, `the login for ${url} holds a control character, such as the end of a line`);
  if (/^http:/i.test(url) && options.password && !login?.password && !options.insecure_auth)
    throw invalid(place, `${url} would get its password unencrypted. Use https://, or set insecure_auth.`);
  if (/^https?:/i.test(url) && password && !user) throw invalid(place, `${url} has a password but no user`);
  const [root, mountpoint] = [plainFolder(options.root, place), plainFolder(options.mountpoint, place)];
  return { ...options, url, user, password, root, mountpoint, ca_bundle: setting(opts, 'ca_bundle') ?? '' };
}

/** Later lists overrule earlier ones, option by option. */
function saltenvsOf(lists: readonly Value[][], outer: string): Map<string, SaltenvOptions> {
  const saltenvs = new Map<string, SaltenvOptions>();
  for (const { name, value, place } of lists.flatMap((each) => entriesOf(each, outer))) {
    const given = Object.entries(givenOptions(SALTENV_KINDS, value, place));
    const plain = given.map(([option, each]) => [option, option === 'ref' ? each : plainFolder(each, place)]);
    saltenvs.set(name, { ...saltenvs.get(name), ...Object.fromEntries(plain) });
  }
  return saltenvs;
}

/** None unless `fileserver_backend` has gitfs. */
export function gitfsRemotes(opts: Dict): GitfsRemote[] {
  if (setting(opts, 'fileserver_backend').every((name) => name === 'roots')) return [];
  const general = generalOptions(GITFS_KINDS, opts, 'gitfs_', GITFS_OPTIONS);
  return entriesOf(setting(opts, 'gitfs_remotes'), 'gitfs_remotes: ').map(({ name, value, place }) => {
    const { saltenv, ...options } = { ...general, ...givenOptions(GITFS_KINDS, value, place) };
    const saltenvs = saltenvsOf([setting(opts, 'gitfs_saltenv'), saltenv], place);
    return { ...remoteAt(name, options, opts, place), saltenvs };
  });
}

/** The remotes of one `git` item of `ext_pillar`: each is `BRANCH URL`, or a URL alone. */
export function pillarRemotesIn(opts: Dict, items: Value): PillarRemote[] {
  const general = generalOptions(PILLAR_KINDS, opts, 'git_pillar_', GIT_PILLAR_OPTIONS);
  return entriesOf(items, 'ext_pillar: ').map(({ name, value, place }) => {
    const [, branch = setting(opts, 'git_pillar_branch'), address = name] = /^([^\s:]+)\s+(.*)$/s.exec(name) ?? [];
    if (/\s(root|env)=/.test(address)) throw invalid(place, "options go under the remote, as in '- root: pillar'");
    return { ...remoteAt(address, { ...general, ...givenOptions(PILLAR_KINDS, value, place) }, opts, place), branch };
  });
}

export function pillarRemotes(opts: Dict): PillarRemote[] {
  if (setting(opts, 'exclude_ext_pillar').includes('git')) return [];
  const sources = setting(opts, 'ext_pillar').filter((source) => source instanceof Dict);
  return sources.flatMap((source) => pillarRemotesIn(opts, source.get('git') ?? null));
}
