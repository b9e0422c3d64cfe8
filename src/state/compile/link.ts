// Resolves each requisite to the states that it names.
import { compileGlob, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { type Requisite, WAITING_REQUISITES } from '../keywords.ts';
import { at, type Problems } from './high.ts';
import { type LowState, tagOf, textOf } from './low.ts';
import { addTo, describeReference, readReferences, type Reference } from './references.ts';

/** States refer to each other by their index in the plan. */
export interface LinkedState extends LowState {
  readonly tag: string;
  readonly links: Partial<Record<Requisite, number[]>>;
  /** One line for each requisite that names no state. Any of them fails this state, and only this one. */
  readonly missing: string[];
}

export interface Listener {
  readonly state: number;
  readonly heard: readonly number[];
}

export interface DeadListener {
  readonly kind: string;
  readonly name: string;
  readonly comment: string;
  /** For `listen_in`, the state whose changes would have gone unheard. */
  readonly unheard?: number;
}

export interface Links {
  readonly states: LinkedState[];
  readonly listeners: Listener[];
  readonly deadListeners: DeadListener[];
}

/** Suggestions cost a pass over all IDs each, and a few are enough to show the mistake. */
const MAX_SUGGESTIONS = 20;

class StateIndex {
  readonly #byName = new Map<string, number[]>();
  readonly #bySls = new Map<string, number[]>();
  readonly #found = new Map<string, number[]>();
  #suggestions = 0;

  constructor(private readonly states: readonly LowState[]) {
    states.forEach((state, index) => {
      for (const name of new Set([textOf(state, '__id__'), textOf(state, 'name')])) addTo(this.#byName, name, index);
      addTo(this.#bySls, textOf(state, '__sls__'), index);
    });
  }

  /** In the order of the plan. */
  find({ kind, name }: Reference): number[] {
    const key = `${kind} ${name}`;
    let found = this.#found.get(key);
    if (found) return found;
    const index = kind === 'sls' ? this.#bySls : this.#byName;
    found = index.get(name) ?? [];
    if (hasGlobCharacters(name)) {
      const glob = compileGlob(name);
      const all = new Set(found);
      for (const [candidate, states] of index) if (glob.test(candidate)) for (const state of states) all.add(state);
      found = [...all].sort((a, b) => a - b);
    }
    if (kind !== 'sls' && kind !== 'id') found = found.filter((state) => textOf(this.states[state]!, 'state') === kind);
    this.#found.set(key, found);
    return found;
  }

  explainMiss(requisite: string, reference: Reference): string {
    const { kind, name, location } = reference;
    const [other] = kind === 'sls' ? [] : (this.#byName.get(name) ?? []);
    let hint = other === undefined ? '' : ` Did you mean '${textOf(this.states[other]!, 'state')}: ${name}'?`;
    if (!hint && this.#suggestions++ < MAX_SUGGESTIONS)
      hint = didYouMean(name, (kind === 'sls' ? this.#bySls : this.#byName).keys());
    return at(
      location,
      `'${requisite}' names ${describeReference(reference)}, which matches no state of this run.${hint}`,
    );
  }
}

export function linkStates(lows: readonly LowState[], disabled: readonly string[], problems: Problems): Links {
  const byTag = new Map<string, LinkedState>();
  for (const state of lows) {
    const tag = tagOf(state);
    const twin = byTag.get(tag);
    if (twin)
      twin.warnings.push(at(state.locations.get('name'), "a name is in 'names' twice, and only the first counts"));
    else byTag.set(tag, { ...state, tag, links: {}, missing: [] });
  }
  const states = [...byTag.values()];
  const index = new StateIndex(states);
  const referencesOf = (state: LinkedState, name: string) => {
    const value = disabled.includes(name) ? undefined : state.low.get(name);
    if (value === undefined) return [];
    return readReferences(
      { name, value, location: state.locations.get(name) },
      textOf(state, '__id__'),
      problems,
      state.warnings,
    );
  };

  const heardBy = new Map<number, number[]>();
  const deadListeners: DeadListener[] = [];
  states.forEach((state, position) => {
    for (const requisite of WAITING_REQUISITES) {
      // `prerequired` follows from `prereq` below, which also covers globs.
      if (!state.low.has(requisite) || requisite === 'prerequired') continue;
      const targets = referencesOf(state, requisite).flatMap((reference) => {
        const found = index.find(reference);
        if (found.length === 0) state.missing.push(index.explainMiss(requisite, reference));
        return found;
      });
      if (targets.length > 0) state.links[requisite] = [...new Set(targets)];
    }
    for (const target of state.links.prereq ?? []) (states[target]!.links.prerequired ??= []).push(position);

    for (const requisite of ['listen', 'listen_in']) {
      for (const reference of referencesOf(state, requisite)) {
        const found = index.find(reference);
        for (const other of found)
          addTo(heardBy, requisite === 'listen' ? position : other, requisite === 'listen' ? other : position);
        if (found.length > 0) continue;
        const { kind, name } = reference;
        const comment = index.explainMiss(requisite, reference);
        if (kind === 'id' || requisite === 'listen_in') state.warnings.push(comment);
        if (kind !== 'id')
          deadListeners.push(
            requisite === 'listen' ? { kind, name, comment } : { kind, name, comment, unheard: position },
          );
      }
    }
  });
  return { states, listeners: Array.from(heardBy, ([state, heard]) => ({ state, heard })), deadListeners };
}
