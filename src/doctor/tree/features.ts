// What a tree can use: Brine's own declarations, and what the tree's extensions seem to define. None of those is run.
import type { ExtensionKind } from '../../contract/extensions.ts';
import type { FunctionDeclaration, StateDeclaration } from '../../contract/declare.ts';
import { Registry } from '../../contract/registry.ts';
import type { ExtensionFile } from '../../extensions/folders.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { runnerNames } from '../../master/runners/index.ts';
import { wheelFunctions } from '../../master/runners/wheel.ts';
import type { Orchestration } from '../../master/runs/orchestration.ts';
import { stepStates } from '../../master/runs/steps.ts';
import { KINDS as BEACONS } from '../../modules/beacons/kinds.ts';
import { builtInModules } from '../../modules/index.ts';
import { SOURCES } from '../../pillar/external/index.ts';
import { RETURNERS } from '../../returners/index.ts';
import { addTo } from '../../state/compile/references.ts';
import type { Place } from './branches.ts';
import type { Findings } from './findings.ts';
import { hasHole } from './holes.ts';

/** Each sort of feature, and the folder in which a tree can add one. */
const FOLDERS = {
  function: 'modules',
  state: 'states',
  runner: 'runners',
  'wheel function': undefined,
  beacon: 'beacons',
  returner: 'returners',
  'external pillar': 'pillar',
} as const satisfies Record<string, ExtensionKind | undefined>;

export type Sort = keyof typeof FOLDERS;

export class Features {
  readonly #builtIn: Record<Sort, ReadonlySet<string>>;
  readonly #modules = new Map<Sort, Map<string, string[]>>();
  readonly #own = new Map<string, ExtensionFile[]>();
  readonly #hints = new Map<string, string>();

  private constructor(
    readonly functions: ReadonlyMap<string, FunctionDeclaration>,
    readonly states: ReadonlyMap<string, StateDeclaration>,
    readonly extensions: readonly ExtensionFile[],
    private readonly findings: Findings,
  ) {
    this.#builtIn = {
      function: new Set(functions.keys()),
      state: new Set(states.keys()),
      runner: new Set(runnerNames()),
      'wheel function': new Set(wheelFunctions.flatMap(({ name, aliases = [] }) => [name, ...aliases])),
      beacon: new Set(BEACONS.keys()),
      returner: new Set(RETURNERS.keys()),
      'external pillar': new Set(SOURCES.map(({ name }) => name)),
    };
  }

  static async load(extensions: readonly ExtensionFile[], findings: Findings): Promise<Features> {
    // The steps' declarations are only read, so they need no orchestration behind them.
    const registry = new Registry({
      ...builtInModules,
      salt: async () => ({ states: stepStates({} as Orchestration) }),
    });
    const modules = await Promise.all(registry.moduleNames().map(async (name) => (await registry.module(name))!));
    const functions = new Map(modules.flatMap((module) => [...module.functions]));
    return new Features(functions, new Map(modules.flatMap((module) => [...module.states])), extensions, findings);
  }

  hasModule(sort: Sort, module: string): boolean {
    return this.#builtInModules(sort).has(module) || this.#ownFiles(sort, module).length > 0;
  }

  isOwn(sort: Sort, name: string): boolean {
    const [module = name, short] = name.split('.');
    return this.#ownFiles(sort, module).some((file) => short === undefined || file.mayDefine(name));
  }

  /** Reports it if it is missing. True if Brine's own declaration is the one that would run. */
  require(sort: Sort, name: string, place: Place): boolean {
    if (hasHole(name)) this.findings.unjudged(place, `the name of a ${sort} is computed`);
    else if (this.isOwn(sort, name)) return false;
    else if (this.#builtIn[sort].has(name)) return true;
    else this.#reportMissing(sort, name, place);
    return false;
  }

  #reportMissing(sort: Sort, name: string, place: Place): void {
    const [module = name, short] = name.split('.');
    const topic = `${sort} ${name}`;
    // Python can also make functions as it loads, or import them.
    const quoted = new RegExp(String.raw`\b${short?.replace(/\W/g, '')}\b|import \*|globals\(\)|setattr\(`);
    if (this.#ownFiles(sort, module).some(({ text }) => quoted.test(text)))
      return this.findings.unjudged(
        place,
        'functions that an extension may make as it loads',
        `the tree may define '${name}'`,
      );
    const hint = this.#hints.get(topic) ?? this.#hintFor(sort, module, short);
    this.#hints.set(topic, hint);
    this.findings.unsupported(place, topic, `the ${sort} '${name}' is not available.${hint}`);
  }

  #hintFor(sort: Sort, module: string, short: string | undefined): string {
    const modules = this.#builtInModules(sort);
    if (short !== undefined && this.hasModule(sort, module)) return didYouMean(short, modules.get(module) ?? []);
    const absence = short === undefined ? '' : ` There is no module '${module}'.`;
    return absence + (module.length > 5 ? didYouMean(module, modules.keys()) : '');
  }

  /** Each with its names. */
  #builtInModules(sort: Sort): ReadonlyMap<string, string[]> {
    let modules = this.#modules.get(sort);
    if (!modules) {
      this.#modules.set(sort, (modules = new Map()));
      for (const [module = '', short = ''] of Array.from(this.#builtIn[sort], (name) => name.split('.')))
        addTo(modules, module, short);
    }
    return modules;
  }

  #ownFiles(sort: Sort, module: string): ExtensionFile[] {
    const [key, isBuiltIn] = [`${sort} ${module}`, this.#builtInModules(sort).has(module)];
    if (!this.#own.has(key))
      this.#own.set(
        key,
        this.extensions.filter((file) => file.kind === FOLDERS[sort] && file.mayProvide(module, isBuiltIn)),
      );
    return this.#own.get(key)!;
  }
}
