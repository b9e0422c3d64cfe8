// Finds declarations by name, loading a module the first time that it is needed.
import { didYouMean } from '../lang/suggest.ts';
import { andThen, Dict, type MaybePromise, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { bindArguments } from './bind.ts';
import type { Context } from './context.ts';
import type { FunctionDeclaration, Module, StateDeclaration } from './declare.ts';

export type ModuleLoaders = Readonly<Record<string, () => Promise<Module>>>;

interface LoadedModule {
  readonly functions: ReadonlyMap<string, FunctionDeclaration>;
  readonly states: ReadonlyMap<string, StateDeclaration>;
}

export class Registry {
  readonly #loaded = new Map<string, LoadedModule>();

  constructor(private readonly loaders: ModuleLoaders) {}

  moduleNames(): string[] {
    return Object.keys(this.loaders).sort();
  }

  module(name: string): MaybePromise<LoadedModule | undefined> {
    const known = this.#loaded.get(name);
    if (known || !Object.hasOwn(this.loaders, name)) return known;
    return this.loaders[name]!().then(({ functions = [], states = [] }) => {
      const loaded = { functions: byName(functions), states: byName(states) };
      this.#loaded.set(name, loaded);
      return loaded;
    });
  }

  findFunction(name: string): MaybePromise<FunctionDeclaration | undefined> {
    return andThen(this.module(moduleOf(name)), (module) => module?.functions.get(name));
  }

  findState(name: string): MaybePromise<StateDeclaration | undefined> {
    return andThen(this.module(moduleOf(name)), (module) => module?.states.get(name));
  }

  /** Every full name, sorted. This loads all modules. */
  async names(kind: 'functions' | 'states'): Promise<string[]> {
    const modules = await Promise.all(this.moduleNames().map(async (name) => this.module(name)));
    return modules.flatMap((module) => [...(module?.[kind].keys() ?? [])]).sort();
  }
}

function moduleOf(name: string): string {
  return name.split('.', 1)[0]!;
}

function byName<T extends FunctionDeclaration | StateDeclaration>(declarations: readonly T[]): Map<string, T> {
  return new Map(declarations.flatMap((each) => [each.name, ...(each.aliases ?? [])].map((name) => [name, each])));
}

/** Salt's `__salt__[name](*args, **kwargs)`. */
export function callFunction(
  context: Context,
  name: string,
  args: readonly Value[] = [],
  kwargs = new Dict(),
): MaybePromise<Value> {
  return andThen(context.registry.findFunction(name), (declaration) => {
    if (!declaration) return refuseUnknown(context.registry, name);
    return declaration.run(context, bindArguments(declaration, args, kwargs));
  });
}

async function refuseUnknown(registry: Registry, name: string): Promise<never> {
  const hint = didYouMean(name, await registry.names('functions'));
  throw new BrineError('function.not_found', `'${name}' is not available.${hint}`);
}
