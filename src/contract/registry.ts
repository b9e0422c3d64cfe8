// Finds declarations by name, loading a module the first time that it is needed.
import { didYouMean } from '../lang/suggest.ts';
import { andThen, Dict, type MaybePromise, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { bindArguments } from './bind.ts';
import type { Context } from './context.ts';
import type { FunctionDeclaration, Module, StateDeclaration } from './declare.ts';
import type { Extensions } from './extensions.ts';

export type ModuleLoaders = Readonly<Record<string, () => Promise<Module>>>;

export interface LoadedModule {
  readonly functions: ReadonlyMap<string, FunctionDeclaration>;
  readonly states: ReadonlyMap<string, StateDeclaration>;
  /** Why it lacks this full name, if an extension that could not load is the cause. */
  absence?(name: string): BrineError | undefined;
}

type Kind = 'functions' | 'states';

const FOLDER_OF = { functions: 'modules', states: 'states' } as const;

export class Registry {
  #loaded = new Map<string, LoadedModule>();

  constructor(
    private readonly loaders: ModuleLoaders,
    readonly extensions?: Extensions | undefined,
  ) {}

  /** The same built-in modules, under these extensions alone. */
  extendedBy(extensions: Extensions | undefined): Registry {
    const registry = new Registry(this.loaders, extensions);
    registry.#loaded = this.#loaded;
    return registry;
  }

  /** The built-in ones. */
  moduleNames(): string[] {
    return Object.keys(this.loaders).sort();
  }

  /** Only its declarations of this kind include the tree's own. */
  module(name: string, kind: Kind = 'functions'): MaybePromise<LoadedModule | undefined> {
    const { extensions } = this;
    if (!extensions) return this.#builtIn(name);
    return andThen(this.#builtIn(name), (builtIn) => extensions.extend(FOLDER_OF[kind], name, builtIn));
  }

  #builtIn(name: string): MaybePromise<LoadedModule | undefined> {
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
    return andThen(this.module(moduleOf(name), 'states'), (module) => module?.states.get(name));
  }

  /** Every full name, sorted. This loads all modules. */
  async names(kind: Kind): Promise<string[]> {
    const names = new Set([...this.moduleNames(), ...((await this.extensions?.moduleNames(FOLDER_OF[kind])) ?? [])]);
    const modules = await Promise.all([...names].map(async (name) => this.module(name, kind)));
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
  const module = await registry.module(moduleOf(name));
  const absence = module?.absence?.(name);
  if (absence) throw absence;
  // A hint is not worth running every extension for.
  const builtIn = await registry.extendedBy(undefined).names('functions');
  const hint = didYouMean(name, [...builtIn, ...(module?.functions.keys() ?? [])]);
  throw new BrineError('function.not_found', `'${name}' is not available.${hint}`);
}
