// A tree's own code, as the rest of Brine sees it. src/extensions provides it.
import type { Dict, MaybePromise, Value } from '../lang/values.ts';
import type { Context } from './context.ts';
import type { LoadedModule } from './registry.ts';

export type ExtensionKind = 'modules' | 'states' | 'grains' | 'utils' | 'pillar' | 'runners' | 'beacons' | 'returners';

/** What the extensions that are neither functions nor states do. */
export interface Hooks {
  readonly grains?: readonly ((context: Context) => Promise<Value>)[] | undefined;
  readonly pillar?: ((context: Context, options: Value) => Promise<Value>) | undefined;
  /** Throws if a beacon cannot work with this configuration. */
  readonly validate?: ((context: Context, config: Dict) => Promise<void>) | undefined;
  readonly beacon?: ((context: Context, config: Dict) => Promise<Value>) | undefined;
  readonly returner?: ((context: Context, result: Dict) => Promise<unknown>) | undefined;
  readonly eventReturner?: ((context: Context, event: Dict) => Promise<unknown>) | undefined;
}

export interface Script {
  /** As errors name it. */
  readonly file: string;
  readonly text: string;
  readonly variables: Dict;
}

export interface Extensions {
  /** A module with what the tree adds to it or replaces in it. It is pending only if the tree may have any. */
  extend(kind: ExtensionKind, name: string, builtIn?: LoadedModule): MaybePromise<LoadedModule | undefined>;
  /** This loads every file of the kind. */
  moduleNames(kind: ExtensionKind): Promise<string[]>;
  /** Undefined if the tree has no such module. Throws if it has one that cannot be used. */
  hooks(kind: ExtensionKind, name: string): Promise<Hooks | undefined>;
  /** Gives what `run()` of a Python file returns. */
  runScript(context: Context, script: Script): Promise<Value>;
  /** Modules load afresh from now on, and see this context while they do. */
  reload(context?: Context): void;
  /** The host has changed, so modules that could not load get another chance. */
  retryAbsent(): void;
}
