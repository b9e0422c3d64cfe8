// Variables, and the state of one rendering.
import type { Native } from '../python/arguments.ts';
import { limitExceeded } from '../python/limits.ts';
import type { Location } from '../source.ts';
import { andThen, type MaybePromise, type Value } from '../values.ts';
import { type TemplateModule, Undefined } from './objects.ts';
import type { Output } from './output.ts';
import type { Block, Call, FilterUse, Syntax, Template } from './syntax.ts';

export const MAX_STEPS = 2_000_000;
export const MAX_CALL_DEPTH = 200;

/** A filter or a test. Its input is the first argument. */
export type Filter = Native<Scope>;

export interface LoadedTemplate {
  readonly text: string;
  readonly file: string;
  /** Variables that it sees in place of the environment's, unless it is given its importer's context. */
  readonly variables?: ReadonlyMap<string, Value>;
}

/** Everything that templates can reach. */
export interface Environment {
  readonly syntax: Syntax;
  readonly allowUndefined: boolean;
  readonly filters: ReadonlyMap<string, Filter>;
  readonly tests: ReadonlyMap<string, Filter>;
  readonly globals: ReadonlyMap<string, Value>;
  /** Seen by every template, imported ones too. */
  readonly variables: ReadonlyMap<string, Value>;
  /** Filters whose answer may be pending, which `map` therefore cannot apply lazily. */
  readonly pendingFilters?: ReadonlySet<string>;
  load(name: string, importer: string): MaybePromise<LoadedTemplate | undefined>;
  onProfile?(label: string, seconds: number): void;
}

export interface OpenTemplate {
  readonly template: Template;
  readonly variables?: ReadonlyMap<string, Value> | undefined;
  /** Imported without context, a template runs once and its values are shared. */
  module?: TemplateModule;
}

export class Run {
  /** What is being worked on. One rendering does one thing at a time, so this is the place of any error. */
  at: Location | FilterUse | Call;
  /** The calls, imports and includes that led here. */
  readonly trail: Location[] = [];
  readonly templates = new Map<string, OpenTemplate>();
  /** The last text that a macro or a block made, so that printing or loading it can keep its origins. */
  lastCapture: Output | undefined;
  #steps = 0;

  constructor(
    readonly environment: Environment,
    file: string,
  ) {
    this.at = { file, line: 1 };
  }

  missing(reason: () => string): Undefined {
    return new Undefined(reason, !this.environment.allowUndefined);
  }

  step(): void {
    if (++this.#steps > MAX_STEPS)
      throw limitExceeded(`the template takes more than ${MAX_STEPS} loop rounds and calls`);
  }

  /** Goes into a macro or another template from the current place. After a failure the trail stays, for the message. */
  descend<T>(work: () => MaybePromise<T>): MaybePromise<T> {
    this.step();
    const { at } = this;
    if (this.trail.push(at) > MAX_CALL_DEPTH)
      throw limitExceeded(`macros, imports and includes go more than ${MAX_CALL_DEPTH} levels deep`);
    return andThen(work(), (result) => {
      this.trail.pop();
      this.at = at;
      return result;
    });
  }
}

/** One template being run, together with those that it extends. */
export class Page {
  /** Each block's definitions, the most derived first. */
  readonly blocks = new Map<string, Block[]>();
  readonly exported = new Set<string>();
  readonly top: Scope;
  /** Set by `extends`. From then on the template's own text is dropped. */
  parent: Template | undefined;

  constructor(
    readonly run: Run,
    readonly given: ReadonlyMap<string, Value> | undefined,
  ) {
    this.top = new Scope(this, undefined, false);
  }
}

export class Scope {
  readonly run: Run;
  readonly variables = new Map<string, Value>();

  constructor(
    readonly page: Page,
    private readonly outer: Scope | undefined,
    readonly autoescape: boolean,
  ) {
    this.run = page.run;
  }

  inner(autoescape = this.autoescape): Scope {
    return new Scope(this.page, this, autoescape);
  }

  lookUp(name: string): Value | undefined {
    const own = this.variables.get(name);
    if (own !== undefined) return own;
    if (this.outer) return this.outer.lookUp(name);
    const { variables, globals } = this.run.environment;
    if (this.page.given?.has(name)) return this.page.given.get(name);
    return variables.has(name) ? variables.get(name) : globals.get(name);
  }

  define(name: string, value: Value, isExported = true): void {
    this.variables.set(name, value);
    if (this.outer) return;
    if (isExported && !name.startsWith('_')) this.page.exported.add(name);
    else this.page.exported.delete(name);
  }

  /** The variables in sight now, but for the environment's. */
  snapshot(): Map<string, Value> {
    const all = this.outer?.snapshot() ?? new Map(this.page.given);
    for (const [name, value] of this.variables) all.set(name, value);
    return all;
  }
}
