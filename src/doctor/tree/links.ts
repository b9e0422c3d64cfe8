// The checks across state files: includes, requisites and IDs. Any two files may meet in some run.
import { compileGlob, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { didYouMean } from '../../lang/suggest.ts';
import type { SlsReference, TopEntry } from '../../render/top.ts';
import { addTo, describeReference } from '../../state/compile/references.ts';
import { isUnconditional } from './branches.ts';
import type { Checker } from './checker.ts';
import { hasHole, mayBecome, writtenParts } from './holes.ts';
import type { Reader } from './reader.ts';
import type { SlsFile, SlsNames } from './sls-names.ts';
import type { Declared, Need, StateFile } from './states.ts';

/** A computed name with fewer written characters could be nearly anything, so it counts only in related files. */
const TELLING_LENGTH = 4;
/** Each costs a pass over all names. */
const MAX_SUGGESTIONS = 100;

function reachable<T>(starts: Iterable<T>, next: (from: T) => Iterable<T>): Set<T> {
  const found = new Set(starts);
  for (const each of found) for (const other of next(each)) found.add(other);
  return found;
}

export class Links {
  readonly #bySource: ReadonlyMap<SlsFile, StateFile>;
  readonly #included = new Map<StateFile, StateFile[]>();
  readonly #includers = new Map<StateFile, StateFile[]>();
  readonly #byName = new Map<string, Declared[]>();
  readonly #byValue = new Map<string, Declared[]>();
  readonly #computed: { name: string; state: Declared; file: StateFile }[] = [];
  readonly #related = new Map<StateFile, Set<StateFile>>();
  #suggestions = 0;

  constructor(
    private readonly checker: Checker,
    private readonly reader: Reader,
    private readonly names: SlsNames,
    private readonly files: readonly StateFile[],
    private readonly top: readonly TopEntry[],
  ) {
    this.#bySource = new Map(files.map((file) => [file.source, file]));
    for (const file of files) {
      for (const reference of file.includes) {
        const found = names.require(reference, 'missing include');
        file.isOpen ||= found.length === 0;
        for (const other of this.#filesOf(found)) {
          addTo(this.#included, file, other);
          addTo(this.#includers, other, file);
        }
      }
      for (const state of file.declared) {
        for (const value of state.values) addTo(this.#byValue, value, state);
        for (const name of new Set(state.names)) {
          if (hasHole(name)) this.#computed.push({ name, state, file });
          else addTo(this.#byName, name, state);
        }
      }
    }
  }

  checkRequisites(): void {
    const needs = this.files.flatMap((file) => file.needs);
    const supplied = needs.filter(({ requisite }) => requisite === 'extend' || requisite === 'use_in');
    for (const file of this.files) {
      for (const need of file.needs) this.#checkNeed(file, need);
      for (const { id, place, message } of file.lacks)
        if (!supplied.some(({ name }) => mayBecome(name, id)))
          this.checker.findings.mistake(place, 'missing argument', message);
    }
  }

  /** Only of IDs that are always declared, in files that always go together. */
  checkIds(): void {
    const { top } = this;
    const surely = (references: readonly SlsReference[]) =>
      references.flatMap(({ name, saltenv, location }) =>
        location && isUnconditional(location) && !hasHole(name)
          ? this.#filesOf(this.names.matching(name, saltenv))
          : [],
      );
    const included = new Map(this.files.map((file) => [file, surely(file.includes)]));
    const listed = (entry: TopEntry) => surely(entry.items.filter((item) => 'name' in item));
    const everywhere = top.filter(({ target }) => target === '*').flatMap(listed);
    const byId = new Map<string, [StateFile, Declared][]>();
    for (const file of this.files)
      for (const state of new Map(
        file.declared.filter(({ place }) => isUnconditional(place)).map((each) => [each.id, each]),
      ).values())
        if (!hasHole(state.id)) addTo(byId, state.id, [file, state]);
    const shared = new Map<StateFile, Declared[]>();
    for (const all of byId.values()) if (all.length > 1) for (const [file, state] of all) addTo(shared, file, state);
    if (shared.size === 0) return;

    const reported = new Set<Declared>();
    for (const starts of [
      ...this.files.map((file) => [file]),
      ...top.map((entry) => [...everywhere, ...listed(entry)]),
    ]) {
      const first = new Map<string, Declared>();
      for (const state of [...reachable(starts, (file) => included.get(file)!)].flatMap(
        (file) => shared.get(file) ?? [],
      )) {
        const other = first.get(state.id);
        if (!other) first.set(state.id, state);
        if (!other || (reported.has(state) && reported.has(other))) continue;
        reported.add(state).add(other);
        const where = `${other.place.file}:${other.place.line}`;
        this.checker.findings.mistake(
          state.place,
          'duplicate ID',
          `conflicting ID '${state.id}': ${where} declares it too, in the same run`,
        );
      }
    }
  }

  #filesOf(sources: readonly SlsFile[]): StateFile[] {
    return sources.flatMap((source) => this.#bySource.get(source) ?? []);
  }

  /** Those in its top-level folder, and those that includes or the top file bring into one run with it. */
  #relatedTo(file: StateFile): Set<StateFile> {
    if (!this.#related.has(file)) {
      const folderOf = ({ source }: StateFile) => source.name.split('.')[0];
      const includers = reachable([file], (each) => this.#includers.get(each) ?? []);
      const listed = ({ items }: TopEntry) =>
        this.#filesOf(items.flatMap((item) => ('name' in item ? this.names.matching(item.name, item.saltenv) : [])));
      const beside = this.top.filter(
        (entry) => entry.target === '*' || listed(entry).some((each) => includers.has(each)),
      );
      const related = reachable([...includers, ...beside.flatMap(listed)], (each) => this.#included.get(each) ?? []);
      for (const other of this.files) if (folderOf(other) === folderOf(file)) related.add(other);
      this.#related.set(file, related);
    }
    return this.#related.get(file)!;
  }

  #checkNeed(file: StateFile, need: Need): void {
    const { findings } = this.checker;
    const { requisite, kind, name, location } = need;
    if (!location) return;
    if (hasHole(kind + name)) return findings.unjudged(location, 'the target of a requisite is computed');
    if (kind === 'sls')
      return void this.names.require(
        { name, saltenv: this.#environmentWith(name, file), location },
        'unmatched requisite',
      );
    // `extend` can add a module to an ID.
    const isOfKind = ({ module, id }: Declared) =>
      kind === 'id' || module === kind || hasHole(module) || (requisite === 'extend' && mayBecome(id, name));
    const glob = hasGlobCharacters(name) ? compileGlob(name) : undefined;
    const named = [
      ...(this.#byName.get(name) ?? []),
      ...(glob ? [...this.#byName].flatMap(([each, states]) => (glob.test(each) ? states : [])) : []),
    ];
    const byValue = /_in$|^(use|extend)$/.test(requisite) ? (this.#byValue.get(name) ?? []) : [];
    if ([...named, ...byValue].some(isOfKind)) return;

    const related = this.#relatedTo(file);
    const mayMatch = this.#computed.some(
      (other) =>
        isOfKind(other.state) &&
        (glob || mayBecome(other.name, name)) &&
        (related.has(other.file) || writtenParts(other.name).join('').length >= TELLING_LENGTH),
    );
    const subject =
      requisite === 'extend' ? `'extend' names '${name}'` : `'${requisite}' names ${describeReference(need)}`;
    if (mayMatch || [...related].some(({ isOpen }) => isOpen))
      return findings.unjudged(
        location,
        'requisites that only a computed state can match',
        `${subject}, which only a computed state can match`,
      );
    let hint = named[0] ? ` Did you mean '${named[0].module}: ${name}'?` : '';
    if (!hint && this.#suggestions++ < MAX_SUGGESTIONS) hint = didYouMean(name, this.#byName.keys());
    this.reader.reportMissing(
      location,
      'unmatched requisite',
      `${subject}, which matches no state of the tree.${hint}`,
    );
  }

  /** A run can have files of several environments. */
  #environmentWith(name: string, { source }: StateFile): string {
    return (
      this.reader.roots.environments().find((saltenv) => this.names.matching(name, saltenv).length > 0) ??
      source.saltenv
    );
  }
}
