// The SLS files of a set of roots by name, and the top files that hand them out.
import { setting } from '../../config/settings.ts';
import { compileGlob, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { findSls, listSls } from '../../render/sls.ts';
import { readEntries, type SlsReference, type TopEntry } from '../../render/top.ts';
import { compileTarget, UnknownNodegroupError } from '../../target/match.ts';
import type { Checker } from './checker.ts';
import { hasHole, mayBecome } from './holes.ts';
import { isLiteral, isPlain } from './outline.ts';
import { type Reader, startOf, type TreeFile } from './reader.ts';

export interface SlsFile extends TreeFile {
  readonly name: string;
}

export class SlsNames {
  private constructor(
    private readonly checker: Checker,
    private readonly reader: Reader,
    private readonly byEnvironment: ReadonlyMap<string, ReadonlyMap<string, SlsFile>>,
  ) {}

  static async list(checker: Checker, reader: Reader): Promise<SlsNames> {
    const { roots } = reader;
    const byEnvironment = new Map<string, Map<string, SlsFile>>();
    // With only `__env__`, there is no list of environments.
    for (const saltenv of new Set(['base', ...roots.environments()])) {
      const files = new Map<string, SlsFile>();
      for (const name of await listSls(roots, saltenv)) {
        const path = (await findSls(roots, saltenv, name))?.path;
        const file = path === undefined ? undefined : reader.find(saltenv, path);
        if (file) files.set(name, { ...file, name });
      }
      byEnvironment.set(saltenv, files);
    }
    return new SlsNames(checker, reader, byEnvironment);
  }

  all(): SlsFile[] {
    return [...this.byEnvironment.values()].flatMap((files) => [...files.values()]);
  }

  /** For a name with holes, every file that it may stand for. */
  matching(name: string, saltenv: string): SlsFile[] {
    const files = this.byEnvironment.get(saltenv) ?? new Map<string, SlsFile>();
    const dotted = name.replaceAll('/', '.');
    if (hasHole(name)) return [...files.values()].filter((file) => mayBecome(dotted, file.name));
    if (hasGlobCharacters(name)) {
      const glob = compileGlob(dotted);
      return [...files.values()].filter((file) => glob.test(file.name));
    }
    const plain = dotted.split('.').filter(Boolean).join('.');
    const init = plain.endsWith('.init') ? files.get(plain.slice(0, -'.init'.length)) : undefined;
    const file = files.get(plain) ?? (init?.path.endsWith('/init.sls') ? init : undefined);
    return file ? [file] : [];
  }

  /** Reports a name that matches nothing. */
  require({ name, saltenv, location }: SlsReference, topic: string): SlsFile[] {
    const found = this.matching(name, saltenv);
    const isElsewhere = !this.byEnvironment.has(saltenv) && this.reader.roots.folders(saltenv).length > 0;
    if (hasHole(name) || hasHole(saltenv) || isElsewhere)
      this.checker.findings.unjudged(location!, 'the name of an SLS is computed');
    else if (found.length === 0) {
      const hint = didYouMean(name, this.byEnvironment.get(saltenv)?.keys() ?? []);
      this.reader.reportMissing(location!, topic, `no SLS matches '${name}' in the environment '${saltenv}'.${hint}`);
    }
    return found;
  }

  /** Checks the top files, and returns them with their entries. */
  readTops(): { files: Set<string>; entries: TopEntry[] } {
    const { findings, config } = this.checker;
    const path = setting(config.opts, 'state_top').replace(/^(salt:\/\/|\/)/, '');
    const tops = [...this.byEnvironment.keys()].flatMap((saltenv) => this.reader.find(saltenv, path) ?? []);
    const [files, entries] = [new Set<string>(), new Array<TopEntry>()];
    for (const top of tops) {
      if (files.has(top.file)) continue;
      files.add(top.file);
      for (const data of this.reader.outline(top).documents) {
        if (data !== null && !(data instanceof Dict) && !hasHole(data))
          findings.mistake(startOf(top), 'malformed top file', 'a top file must be a mapping of environments');
        for (const [key, section] of data instanceof Dict ? data : []) {
          const place = locationOf(data as Dict, key) ?? startOf(top);
          if (key === 'include') tops.push(...asList(section).flatMap((name) => this.matching(str(name), top.saltenv)));
          else if (!(section instanceof Dict)) {
            if (isLiteral(place))
              findings.attempt(place, 'malformed top file', () => readEntries(section, str(key), place));
          } else {
            for (const [target, items] of section) {
              // A branch may have emptied a list.
              if (!Array.isArray(items) && (!isPlain(place) || hasHole(items))) continue;
              // One at a time, so that a malformed entry hides no other.
              const at = locationOf(section, target) ?? place;
              const read = () => readEntries(new Dict([[target, items]]), str(key), at);
              entries.push(...(findings.attempt(at, 'malformed top file', read) ?? []));
            }
          }
        }
      }
    }
    for (const entry of entries) this.#checkEntry(entry);
    return { files, entries };
  }

  #checkEntry({ target, matcher = 'compound', location, items, ignoreMissing }: TopEntry): void {
    const { findings, config } = this.checker;
    try {
      if (!hasHole(target + matcher))
        compileTarget(target, matcher, { nodegroups: setting(config.opts, 'nodegroups') });
    } catch (error) {
      if (error instanceof UnknownNodegroupError)
        findings.unjudged(location, 'node groups that this configuration lacks', error.message);
      else findings.refusal(location, 'target', error);
    }
    for (const item of items) {
      if ('target' in item) this.#checkEntry(item);
      else if (!ignoreMissing) this.require(item, 'missing SLS in a top file');
    }
  }
}
