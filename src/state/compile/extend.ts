// What one declaration does to another: `extend`, `exclude`, `use` and the `_in` requisites.
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { RESOLVED_REQUISITES, WAITING_REQUISITES } from '../keywords.ts';
import {
  type Argument,
  argumentOf,
  at,
  type Block,
  type Declaration,
  declarationsOf,
  type High,
  type Problems,
} from './high.ts';
import { addTo, describeReference, readReferences, type Reference } from './references.ts';

type Found = readonly [Block, Declaration];

const APPENDED = new Set<string>([...WAITING_REQUISITES, 'listen']);
const NOT_USED = new Set([
  ...RESOLVED_REQUISITES,
  'name',
  'names',
  'require',
  'watch',
  'prereq',
  'onchanges',
  'onfail',
  'onfail_stop',
]);

/** Finds declarations by what is written in them. Globs have no meaning here. */
class Finder {
  readonly #byName = new Map<string, Found[]>();
  readonly #byAnyArgument = new Map<string, Found[]>();
  readonly #bySls = new Map<string | undefined, Found[]>();

  constructor(private readonly high: High) {
    for (const found of declarationsOf(high)) {
      addTo(this.#bySls, found[0].sls, found);
      for (const { name, value } of found[1].args) {
        if (typeof value === 'string') addTo(name === 'name' ? this.#byName : this.#byAnyArgument, value, found);
      }
    }
  }

  find({ kind, name }: Pick<Reference, 'kind' | 'name'>): Found[] {
    if (kind === 'sls') return this.#bySls.get(name) ?? [];
    const block = this.high.blocks.get(name);
    const declaration = kind === 'id' ? block?.declarations.values().next().value : block?.declarations.get(kind);
    if (block && declaration) return [[block, declaration]];
    if (kind === 'id') return this.#byName.get(name)?.slice(0, 1) ?? [];
    // Salt takes the value of any argument for a name, so `file: salt://x` finds the state with that source.
    const inModule = (index: Map<string, Found[]>) =>
      index.get(name)?.filter(([, { module }]) => module === kind) ?? [];
    const named = inModule(this.#byName);
    return named.length > 0 ? named : inModule(this.#byAnyArgument);
  }

  explainMiss(name: string, found: readonly Found[]): string {
    if (found.length > 1)
      return `It is the name of several states: ${found
        .slice(0, 5)
        .map(([{ id }]) => `'${id}'`)
        .join(', ')}. Use an ID.`;
    const modules = [...(this.high.blocks.get(name)?.declarations.keys() ?? [])];
    if (modules.length > 0) return `That ID has only '${modules.join("', '")}'.`;
    return `No state has that ID or name; is an include missing?${didYouMean(name, this.high.blocks.keys())}`;
  }
}

function exclusionsOf({ exclusions }: High, kind: 'sls' | 'id'): string[] {
  return exclusions
    .flatMap((item) => (item instanceof Dict ? asList(item.get(kind)) : kind === 'sls' ? [item] : []))
    .map(str);
}

function excludedSlsTest(high: High): (block: Block) => boolean {
  const globs = exclusionsOf(high, 'sls');
  return ({ sls }) => sls !== undefined && globs.some((glob) => fnmatch(sls, glob));
}

export function applyExclusions(high: High): void {
  const [ids, isInExcludedSls] = [new Set(exclusionsOf(high, 'id')), excludedSlsTest(high)];
  for (const block of high.blocks.values())
    if (ids.has(block.id) || isInExcludedSls(block)) high.blocks.delete(block.id);
}

export function applyExtensions(high: High, problems: Problems): void {
  if (high.extensions.length === 0) return;
  const [finder, isInExcludedSls] = [new Finder(high), excludedSlsTest(high)];
  for (const extension of high.extensions.splice(0)) {
    const [kind] = extension.declarations.keys();
    if (kind === undefined || isInExcludedSls(extension)) continue;
    const named = finder.find({ kind, name: extension.id });
    const block = high.blocks.get(extension.id) ?? (named.length === 1 ? named[0]![0] : undefined);
    if (!block)
      problems.add(extension.location, `cannot extend '${extension.id}'. ${finder.explainMiss(extension.id, named)}`);
    else for (const declaration of extension.declarations.values()) extendBlock(block, declaration);
  }
}

function extendBlock({ declarations }: Block, extension: Declaration): void {
  const declaration = declarations.get(extension.module);
  if (!declaration) return void declarations.set(extension.module, extension);
  declaration.fun = extension.fun ?? declaration.fun;
  declaration.warnings.push(...extension.warnings);
  for (const argument of extension.args) extendWith(declaration, argument);
}

/** Requisite lists grow, and any other argument is replaced. */
function extendWith(declaration: Declaration, argument: Argument): void {
  const { name } = argument;
  if (name === 'name') declaration.args = declaration.args.filter((each) => each.name !== 'names');
  const present = argumentOf(declaration, name);
  if (!present) return void declaration.args.push(argument);
  const appends = APPENDED.has(name) && Array.isArray(present.value) && Array.isArray(argument.value);
  const replacement = appends ? { ...present, value: [...asList(present.value), ...asList(argument.value)] } : argument;
  declaration.args = declaration.args.flatMap((each) =>
    each === present ? [replacement] : each.name === name && !appends ? [] : [each],
  );
}

/** Turns each `_in` into the plain requisite on its target, and copies arguments for `use`. */
export function applyInverseRequisites(high: High, disabled: readonly string[], problems: Problems): void {
  const [finder, isInExcludedSls] = [new Finder(high), excludedSlsTest(high)];
  const additions = new Additions();
  for (const source of declarationsOf(high)) {
    const [block, { args, warnings }] = source;
    if (isInExcludedSls(block)) continue;
    for (const argument of args) {
      const { name } = argument;
      if ((name !== 'prereq' && !RESOLVED_REQUISITES.includes(name)) || disabled.includes(name)) continue;
      for (const reference of readReferences(argument, block.id, problems, warnings)) {
        const targets = finder.find(reference);
        const mustBeOne =
          name.endsWith('_in') && name !== 'use_in' && reference.kind !== 'id' && reference.kind !== 'sls';
        const subject = `'${name}' of the ID '${block.id}' names ${describeReference(reference)}`;
        if (mustBeOne && targets.length !== 1)
          problems.add(reference.location, `${subject}. ${finder.explainMiss(reference.name, targets)}`);
        else if (targets.length === 0 && name !== 'prereq')
          warnings.push(at(reference.location, `${subject}, which matches no state and is ignored`));
        for (const target of targets) additions.add(argument, source, target);
      }
    }
  }
  additions.apply();
}

/** Held back until all are known, so that `use` copies only what was written. */
class Additions {
  readonly #requisites = new Map<Declaration, Map<string, Argument & { value: Value[] }>>();
  readonly #copies: [Declaration, Argument][] = [];

  add(argument: Argument, source: Found, target: Found): void {
    const { name } = argument;
    if (name === 'use') this.#copy(target[1], source[1]);
    else if (name === 'use_in') this.#copy(source[1], target[1]);
    else if (name === 'prereq') this.#refer(target, 'prerequired', source, argument);
    else this.#refer(target, name.slice(0, -'_in'.length), source, argument);
    if (name === 'prereq_in') this.#refer(source, 'prerequired', target, argument);
  }

  #copy(from: Declaration, to: Declaration): void {
    for (const argument of from.args)
      if (!NOT_USED.has(argument.name) && !argumentOf(to, argument.name)) this.#copies.push([to, argument]);
  }

  #refer([, from]: Found, name: string, [{ id }, { module }]: Found, { location }: Argument): void {
    if (!this.#requisites.has(from)) this.#requisites.set(from, new Map());
    const lists = this.#requisites.get(from)!;
    if (!lists.has(name)) lists.set(name, { name, value: [], location });
    lists.get(name)!.value.push(dict({ [module]: id }));
  }

  apply(): void {
    for (const [declaration, argument] of this.#copies) extendWith(declaration, argument);
    for (const [declaration, lists] of this.#requisites)
      for (const argument of lists.values()) extendWith(declaration, argument);
  }
}
