// Holds each requisite and `extend` against the states of the whole tree, since any two files may meet in some run.
import { compileGlob, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { addTo, describeReference } from '../../state/compile/references.ts';
import type { Checker } from './checker.ts';
import { hasHole, mayBecome, writtenParts } from './holes.ts';
import type { Reader } from './reader.ts';
import type { Runs } from './runs.ts';
import type { SlsNames } from './sls-names.ts';
import type { Declared, Need, StateFile } from './states.ts';

/** A computed name with no written piece this long could be nearly anything, so it counts only in related files. */
const TELLING_LENGTH = 4;
/** Each costs a pass over all names. */
const MAX_SUGGESTIONS = 20;

interface Computed {
  readonly pattern: string;
  readonly state: Declared;
}

export class Requisites {
  readonly #byName = new Map<string, Declared[]>();
  readonly #byValue = new Map<string, Declared[]>();
  /** Computed names by the end of their longest written piece, and those without a telling one by file. */
  readonly #telling = new Map<string, Computed[]>();
  readonly #vague = new Map<StateFile, Computed[]>();
  #suggestions = 0;

  constructor(
    private readonly checker: Checker,
    private readonly reader: Reader,
    private readonly names: SlsNames,
    private readonly runs: Runs,
  ) {
    for (const file of runs.files) {
      for (const state of file.declared) {
        for (const value of state.values) addTo(this.#byValue, value, state);
        for (const name of new Set(state.names)) {
          const longest = writtenParts(name).reduce((one, other) => (other.length > one.length ? other : one));
          if (!hasHole(name)) addTo(this.#byName, name, state);
          else if (longest.length < TELLING_LENGTH) addTo(this.#vague, file, { pattern: name, state });
          else addTo(this.#telling, longest.slice(-TELLING_LENGTH), { pattern: name, state });
        }
      }
    }
  }

  check(): void {
    const { files } = this.runs;
    const supplied = files
      .flatMap(({ needs }) => needs)
      .filter(({ requisite }) => requisite === 'extend' || requisite === 'use_in');
    for (const file of files) {
      let related: StateFile[] | undefined;
      for (const need of file.needs) this.#checkNeed(file, need, () => (related ??= this.runs.relatedTo(file)));
      for (const { id, place, message } of file.lacks)
        if (!supplied.some(({ name }) => mayBecome(name, id)))
          this.checker.findings.mistake(place, 'missing argument', message);
    }
  }

  #checkNeed(file: StateFile, need: Need, related: () => StateFile[]): void {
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
    const named = this.#byName.get(name) ?? [];
    if (named.some(isOfKind) || (/_in$|^(use|extend)$/.test(requisite) && this.#byValue.get(name)?.some(isOfKind)))
      return;
    if (glob) for (const [each, states] of this.#byName) if (glob.test(each) && states.some(isOfKind)) return;

    const mayMatch = ({ pattern, state }: Computed) =>
      isOfKind(state) && (glob !== undefined || mayBecome(pattern, name));
    const pieces = glob
      ? [...this.#telling.keys()]
      : Array.from({ length: name.length }, (_, at) => name.slice(at, at + TELLING_LENGTH));
    const subject =
      requisite === 'extend' ? `'extend' names '${name}'` : `'${requisite}' names ${describeReference(need)}`;
    if (
      pieces.some((piece) => this.#telling.get(piece)?.some(mayMatch)) ||
      related().some((other) => other.isOpen || this.#vague.get(other)?.some(mayMatch))
    )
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
