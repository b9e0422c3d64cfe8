// Repositories of apt, each named by its line in sources.list.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, equals, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { redact } from '../cp/sources.ts';
import { requireAbsolute } from '../file/paths.ts';
import { formatLine, isEmbeddedKey, parseLine, type Source } from './apt-formats.ts';
import { deleteKey, hasKey, KEYRINGS, readKey, receiveKeys, saveKey, TRUSTED } from './apt-keys.ts';
import {
  addSource,
  allSources,
  describeSource,
  LISTS,
  MAIN_LIST,
  type Placed,
  replaceSource,
  sameWords,
  signedBy,
  sourcesLike,
} from './apt-sources.ts';
import {
  checkKeyArguments,
  type Edit,
  fetchKey,
  isDisabled,
  type Repositories,
  type RepositoryArgs,
} from './repository.ts';

const PPA = /^ppa:([\w.+-]+)\/([\w.+-]+)$/;

/** A key for all repositories is named after its content, so adding it again changes nothing. */
export function trustedKeyring(key: Buffer): string {
  return join(TRUSTED, `brine-${createHash('sha256').update(key).digest('hex').slice(0, 16)}.gpg`);
}

function isAsWanted({ source, file }: Placed, wanted: Source, hasComments: boolean): boolean {
  const options = (each: Source) =>
    Array.from(each.options, ([name, value]) => `${name}=${value.split(',').sort().join()}`);
  return (
    source.disabled === wanted.disabled &&
    sameWords(source.comps, wanted.comps) &&
    sameWords(options(source), options(wanted)) &&
    (!hasComments || file.endsWith('.sources') || source.comment === wanted.comment)
  );
}

function fieldChanges(before: Source, after: Source): Dict {
  const [old, now] = [describeSource(before), describeSource(after)];
  const changed = [...now].filter(([key, value]) => !equals(value, old.get(key)!));
  return new Dict(changed.map(([key, value]) => [key, dict({ old: old.get(key), new: value })]));
}

export class AptRepositories implements Repositories {
  constructor(private readonly context: Context) {}

  #fullName(name: string, ppa: string): string {
    const usesLaunchpad = ['Ubuntu', 'Mint', 'neon'].includes(str(this.context.grains.get('os') ?? ''));
    return ppa && usesLaunchpad ? `ppa:${ppa.replace(/^ppa:/, '')}` : name;
  }

  #parse(name: string): Source {
    const [, owner, archive] = PPA.exec(name) ?? [];
    const codename = str(this.context.grains.get('oscodename') ?? '');
    const line = owner
      ? `deb https://ppa.launchpadcontent.net/${owner}/${archive}/ubuntu ${codename} main`
      : name.trim();
    const source = line.includes('\n') ? undefined : parseLine(line);
    if (source) return source;
    throw new BrineError(
      'argument.invalid',
      `'${hideLogins(name)}' is not a source of the form 'deb [OPTIONS] URI SUITE [COMPONENT...]'`,
    );
  }

  /** A line that apt cannot read would stop all of its work, so it is never written. */
  #wanted(name: string, args: RepositoryArgs, existing?: Source): Source {
    const named = this.#parse(name);
    const options = new Map(named.options);
    if (args.architectures?.length) options.set('arch', args.architectures.join(','));
    if (args.signedby) options.set('signed-by', args.signedby);
    const wanted = {
      ...named,
      options,
      dist: args.dist || named.dist,
      comps: args.comps?.length ? args.comps : named.comps,
      disabled: isDisabled(args) ?? named.disabled,
      comment:
        args.comments
          ?.join(' ')
          .replace(/(^|\s)[#\s]*/g, ' ')
          .trim() ??
        (named.comment || (existing?.comment ?? '')),
    };
    const line = formatLine(wanted);
    const reread = line.includes('\n') ? undefined : parseLine(line);
    const isWhole =
      reread?.dist === wanted.dist && reread.options.size === options.size && sameWords(reread.comps, wanted.comps);
    if (!isWhole || wanted.dist.endsWith('/') === wanted.comps.length > 0) {
      const rule = 'a suite needs components, unless it is a path that ends in a slash';
      throw new BrineError('argument.invalid', `apt could not read '${hideLogins(line)}'${isWhole ? `: ${rule}` : ''}`);
    }
    // A stanza can hold what a line has no way to say.
    for (const [key, value] of existing?.options ?? []) {
      const isKept = isEmbeddedKey(value) || key.startsWith('x-') || PPA.test(name);
      if (isKept && !options.has(key)) options.set(key, value);
    }
    return wanted;
  }

  list(): Dict {
    const byUri = new Map<string, Value[]>();
    for (const { source, file } of allSources())
      byUri.set(source.uri, [...(byUri.get(source.uri) ?? []), describeSource(source, file)]);
    return new Dict(byUri);
  }

  get(name: string): Dict {
    const [found] = sourcesLike(this.#parse(name));
    return found ? describeSource(found.source, found.file) : new Dict();
  }

  async #key(name: string, args: RepositoryArgs): Promise<Buffer | undefined> {
    const { context } = this;
    // Salt documents these as exclusive, but takes the first of them, and trees rely on that.
    if (args.keyid.length > 0) return receiveKeys(context, args.keyserver, args.keyid);
    if (args.key_url) return readKey(await fetchKey(context, args.key_url, args.saltenv), redact(args.key_url));
    if (args.key_text) return readKey(Buffer.from(args.key_text), "'key_text'");
    const [, owner, archive] = PPA.exec(name) ?? [];
    if (!owner) return undefined;
    const facts = await fetchKey(context, `https://api.launchpad.net/1.0/~${owner}/+archive/${archive}`, '');
    const fingerprint = /"signing_key_fingerprint": *"(\w+)"/.exec(facts.toString())?.[1];
    if (!fingerprint) throw new BrineError('pkg.signature', `Launchpad names no signing key for ${name}`);
    return receiveKeys(context, args.keyserver || 'hkps://keyserver.ubuntu.com', [fingerprint]);
  }

  /** A key on a server is not fetched on every run, only when its keyring is gone. */
  async #isKeyStale(name: string, keyring: string, args: RepositoryArgs): Promise<boolean> {
    if (!args.key_text && !args.key_url && args.keyid.length === 0) return false;
    if (!existsSync(keyring)) return true;
    const isAtHand = args.keyid.length === 0 && !/^\s*https?:/i.test(args.key_url);
    return isAtHand && !args.aptkey && !hasKey(keyring, (await this.#key(name, args))!);
  }

  async planPresent(given: string, args: RepositoryArgs): Promise<Edit | undefined> {
    checkKeyArguments(args);
    if (args.clean_file && !args.file) throw new BrineError('argument.invalid', "'clean_file' needs 'file'");
    const name = this.#fullName(given, args.ppa);
    const [found] = sourcesLike(this.#wanted(name, args), args.file && requireAbsolute(args.file));
    const wanted = this.#wanted(name, args, found?.source);
    const keyring = signedBy(wanted)
      .split(',')
      .find((each) => each.startsWith('/'));
    const isRight = found && isAsWanted(found, wanted, args.comments !== undefined);
    if (isRight && !(keyring && (await this.#isKeyStale(name, keyring, args)))) return undefined;

    const ppaFile = PPA.test(name) && name.replace(PPA, `${LISTS}/$1-$2-${wanted.dist}.list`);
    const file = args.file || found?.file || ppaFile || MAIN_LIST;
    return {
      changes: isRight ? dict({ key: keyring }) : found ? fieldChanges(found.source, wanted) : dict({ repo: name }),
      write: async () => {
        // The key comes first: a source without it would break every later refresh.
        const key = await this.#key(name, args);
        // With aptkey, Salt leaves a keyring alone, so another state may be managing it.
        if (key && !(keyring && args.aptkey && existsSync(keyring))) saveKey(keyring ?? trustedKeyring(key), key);
        if (isRight) return;
        if (found?.file === file && !args.clean_file) return replaceSource(found, wanted);
        addSource(file, wanted, args.clean_file);
        if (found && found.file !== file) replaceSource(found);
      },
    };
  }

  planAbsent(given: string, args: RepositoryArgs): Edit | undefined {
    const name = this.#fullName(given, args.ppa);
    // Formulas name the state freely, for a PPA or for dnf's sake, also on hosts where that names nothing.
    if (!/^\s*(#|deb(-src)?\s|ppa:)|:\/\//.test(name)) return undefined;
    const named = this.#parse(name);
    const types = PPA.test(name) ? ['deb', 'deb-src'] : [named.type];
    const next = () => types.flatMap((type) => sourcesLike({ ...named, type }))[0];
    if (!next()) return undefined;
    const changes = dict({ repo: name });
    return {
      changes,
      write: async () => {
        for (let found = next(); found; found = next()) {
          const comps = found.source.comps.filter((comp) => named.comps.length > 0 && !named.comps.includes(comp));
          replaceSource(found, comps.length > 0 ? { ...found.source, comps } : undefined);
        }
        for (const id of args.keyid)
          if (await deleteKey(this.context, id, args.aptkey ? '' : KEYRINGS)) changes.set('keyid', id);
      },
    };
  }
}
