// Loads each file once, in its own language, and lays what it defines over the built-in modules.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import type { Context } from '../contract/context.ts';
import type { Hooks, Script } from '../contract/extensions.ts';
import type { LoadedModule } from '../contract/registry.ts';
import type { Value } from '../lang/values.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';
import type { ExtensionFile } from './folders.ts';
import { loadPython } from './python/load.ts';
import { PythonPool } from './python/pool.ts';
import { runScript } from './python/script.ts';
import { Declined, type Unit } from './unit.ts';

type Attempt = Unit | BrineError;

const isLoading = new AsyncLocalStorage<true>();

export class Loader {
  readonly #attempts = new Map<ExtensionFile, Promise<Attempt>>();
  readonly #settled = new Map<ExtensionFile, Attempt>();
  readonly #reported = new Set<string>();
  readonly #python = new PythonPool();
  readonly #closing = new AbortController();

  constructor(private readonly context: Context) {
    setMaxListeners(0, this.#closing.signal);
  }

  async module(files: readonly ExtensionFile[], name: string, builtIn?: LoadedModule): Promise<LoadedModule> {
    const [functions, states] = [new Map(builtIn?.functions), new Map(builtIn?.states)];
    const absent: [ExtensionFile, BrineError][] = [];
    const add = <T extends { name: string }>(table: Map<string, T>, own: readonly T[]) =>
      own.forEach((each) => table.set(`${name}.${each.name}`, { ...each, name: `${name}.${each.name}` }));
    for (const [file, attempt] of (await this.#attemptAll(files)).toReversed()) {
      if (attempt instanceof BrineError) absent.push([file, attempt]);
      else if (attempt.names.includes(name)) {
        add(functions, attempt.functions);
        add(states, attempt.states);
      }
    }
    // Running the built-in function in place of a broken replacement would hide the fault.
    const broken = absent.filter(([, error]) => !(error instanceof Declined));
    for (const [file] of broken) {
      const [table, original] = file.kind === 'states' ? [states, builtIn?.states] : [functions, builtIn?.functions];
      for (const [full, each] of original ?? [])
        if (file.mayDefine(full) && table.get(full) === each) table.delete(full);
    }
    const absence = (full: string) => {
      const isEmpty = functions.size + states.size === 0;
      const [, error] = [...broken, ...absent].find(([file]) => isEmpty || file.mayDefine(full)) ?? [];
      return error && new BrineError(error.code, `'${full}' is not available: ${error.message}`);
    };
    return { functions, states, absence };
  }

  async moduleNames(files: readonly ExtensionFile[]): Promise<string[]> {
    return (await this.#attemptAll(files)).flatMap(([, attempt]) =>
      attempt instanceof BrineError ? [] : attempt.names,
    );
  }

  async hooks(files: readonly ExtensionFile[], name: string): Promise<Hooks | undefined> {
    const attempts = (await this.#attemptAll(files)).map(([, attempt]) => attempt);
    for (const attempt of attempts)
      if (!(attempt instanceof BrineError) && attempt.names.includes(name)) return attempt.hooks;
    const error = attempts.find((attempt) => attempt instanceof BrineError);
    if (error) throw error;
    return undefined;
  }

  async hooksOfFile(file: ExtensionFile): Promise<Hooks | undefined> {
    const attempt = await this.#attempt(file);
    return attempt instanceof BrineError ? undefined : attempt.hooks;
  }

  runScript(context: Context, script: Script): Promise<Value> {
    return runScript(this.#python, context, script);
  }

  retryAbsent(): void {
    for (const [file, attempt] of this.#settled) {
      if (!(attempt instanceof BrineError) || attempt.code === 'extension.timeout') continue;
      this.#settled.delete(file);
      this.#attempts.delete(file);
    }
  }

  close(): void {
    this.#python.close();
    this.#closing.abort();
  }

  async #attemptAll(files: readonly ExtensionFile[]): Promise<[ExtensionFile, Attempt][]> {
    const attempts: [ExtensionFile, Attempt][] = [];
    for (const file of files) {
      // A module that looks for functions while it loads must not wait for itself.
      const isUnderWay = this.#attempts.has(file) && !this.#settled.has(file);
      if (!isUnderWay || !isLoading.getStore()) attempts.push([file, await this.#attempt(file)]);
    }
    return attempts;
  }

  #attempt(file: ExtensionFile): Promise<Attempt> {
    let attempt = this.#attempts.get(file);
    if (!attempt) {
      attempt = isLoading
        .run(true, () => this.#load(file))
        .catch((error) => this.#report(error))
        .then((settled) => this.#settled.set(file, settled).get(file)!);
      this.#attempts.set(file, attempt);
    }
    return attempt;
  }

  async #load(file: ExtensionFile): Promise<Unit> {
    if (file.isPython) return loadPython(this.#python, this.context, file);
    return (await import('./javascript/load.ts')).loadJavaScript(this.context, file, this.#closing.signal);
  }

  #report(error: unknown): BrineError {
    const message = `A module is left out: ${messageOf(error)}`;
    if (!this.#reported.has(message)) this.context.log.log(error instanceof Declined ? 'debug' : 'error', message);
    this.#reported.add(message);
    return error instanceof BrineError ? error : new BrineError(failureCodeOf(error), messageOf(error));
  }
}
