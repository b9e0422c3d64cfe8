// Gives a context the tree's own code. Until some is used, this costs a look into a folder or two.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import type { ExtensionKind, Extensions, Hooks, Script } from '../contract/extensions.ts';
import type { LoadedModule } from '../contract/registry.ts';
import type { MaybePromise, Value } from '../lang/values.ts';
import { type ExtensionFile, findFiles } from './folders.ts';
import type { Loader } from './loader.ts';

export class TreeExtensions implements Extensions {
  readonly #files = new Map<ExtensionKind, ExtensionFile[]>();
  readonly #providers = new Map<string, ExtensionFile[]>();
  #loader: Promise<Loader> | undefined;
  #loadingContext: Context;
  /** The one given, with these extensions. */
  readonly context: Context;

  constructor(given: Context) {
    this.context = this.#loadingContext = { ...given, registry: given.registry.extendedBy(this) };
  }

  extend(kind: ExtensionKind, name: string, builtIn?: LoadedModule): MaybePromise<LoadedModule | undefined> {
    const files = this.#providersOf(kind, name, builtIn !== undefined);
    return files.length === 0 ? builtIn : this.#load().then((loader) => loader.module(files, name, builtIn));
  }

  async moduleNames(kind: ExtensionKind): Promise<string[]> {
    const files = this.#filesOf(kind);
    return files.length === 0 ? [] : (await this.#load()).moduleNames(files);
  }

  async hooks(kind: ExtensionKind, name: string): Promise<Hooks | undefined> {
    const files = this.#providersOf(kind, name, false);
    return files.length === 0 ? undefined : (await this.#load()).hooks(files, name);
  }

  /** Of one file, whatever it calls its module. Undefined if it is not for this host. */
  async hooksOfFile(file: ExtensionFile): Promise<Hooks | undefined> {
    return (await this.#load()).hooksOfFile(file);
  }

  async runScript(context: Context, script: Script): Promise<Value> {
    return (await this.#load()).runScript(context, script);
  }

  reload(context = this.#loadingContext): void {
    void this.#loader?.then((loader) => loader.close());
    this.#loader = undefined;
    this.#loadingContext = context;
    this.#files.clear();
    this.#providers.clear();
  }

  retryAbsent(): void {
    void this.#loader?.then((loader) => loader.retryAbsent());
  }

  /** Ends its processes, each once it is idle. */
  close(): void {
    this.reload();
  }

  #filesOf(kind: ExtensionKind): ExtensionFile[] {
    if (!this.#files.has(kind)) this.#files.set(kind, findFiles(this.context, kind));
    return this.#files.get(kind)!;
  }

  #providersOf(kind: ExtensionKind, name: string, isBuiltIn: boolean): ExtensionFile[] {
    const files = this.#filesOf(kind);
    if (files.length === 0) return files;
    const key = `${kind} ${name}`;
    if (!this.#providers.has(key)) {
      const providers = this.#isEnabled(kind, name) ? files.filter((file) => file.mayProvide(name, isBuiltIn)) : [];
      this.#providers.set(key, providers);
    }
    return this.#providers.get(key)!;
  }

  #isEnabled(kind: ExtensionKind, name: string): boolean {
    if (kind !== 'modules' && kind !== 'states') return true;
    const { opts } = this.context;
    const only = setting(opts, 'whitelist_modules');
    return !setting(opts, 'disable_modules').includes(name) && (only.length === 0 || only.includes(name));
  }

  #load(): Promise<Loader> {
    const context = this.#loadingContext;
    return (this.#loader ??= import('./loader.ts').then(({ Loader }) => new Loader(context)));
  }
}

export async function withExtensions<T>(given: Context, work: (context: Context) => Promise<T>): Promise<T> {
  const extensions = new TreeExtensions(given);
  try {
    return await work(extensions.context);
  } finally {
    extensions.close();
  }
}
