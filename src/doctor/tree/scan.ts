// Walks every branch of a template: follows its imports, and notes the values and macros that its text settles.
import type {
  Body,
  Expression,
  FilterUse,
  MacroDefinition,
  Statement,
  Target,
  Template,
} from '../../lang/jinja/syntax.ts';
import { isTruthy } from '../../lang/values.ts';
import { type Branch, branchOf, type Place } from './branches.ts';
import { type Known, knownValue, partsOf } from './known.ts';

/** A template's top-level macros, by name. */
export type Exports = ReadonlyMap<string, MacroDefinition>;

/** Null is a variable whose value only rendering can tell. */
type Meaning = Known | MacroDefinition | Exports | null;
export type Variables = Map<string, Meaning>;

/** What the scans of one tree have settled, by node. */
export class Settled {
  readonly values = new WeakMap<Expression, Known>();
  readonly macros = new WeakMap<Expression, MacroDefinition>();
}

export type Loading = Extract<Statement, { template: Expression }>;

export interface Visitor {
  readonly settled: Settled;
  /** Every expression, outermost first. `isFree` tells a name that the template has not defined. */
  expression(node: Expression, place: Place, isFree: (name: string) => boolean): void;
  filter(use: FilterUse, place: Place): void;
  /** `names` is undefined if they are computed. */
  load(node: Loading, names: string[] | undefined, place: Place, variables: Variables): Exports | undefined;
}

const isKnown = (meaning: Meaning | undefined) => meaning !== undefined && typeof meaning !== 'object';
const isMacro = (meaning: Meaning | undefined) =>
  typeof meaning === 'object' && meaning !== null && 'params' in meaning;

function namesIn(target: Target): string[] {
  return typeof target === 'string' ? [target] : Array.isArray(target) ? target.flatMap(namesIn) : [];
}

export function scanTemplate(template: Template, given: Variables, visitor: Visitor): Exports {
  const walker = new Walker(visitor, new Map(given), []);
  walker.body(template.body);
  return new Map([...walker.variables].flatMap(([name, meaning]) => (isMacro(meaning) ? [[name, meaning]] : [])));
}

class Walker {
  constructor(
    private readonly visitor: Visitor,
    readonly variables: Variables,
    private readonly branches: readonly Branch[],
  ) {}

  body(body: Body): void {
    for (const node of body) this.#statement(node);
  }

  #inner(unknown: readonly string[] = [], branches: readonly Branch[] = []): Walker {
    const variables = new Map(this.variables);
    for (const name of unknown) variables.set(name, null);
    return new Walker(this.visitor, variables, [...this.branches, ...branches]);
  }

  #place({ file, line }: Place): Place {
    return { file, line, branches: this.branches };
  }

  #statement(node: Statement): void {
    switch (node.type) {
      case 'print':
      case 'do':
        return void this.#settle(node.value);
      case 'set': {
        const value = this.#settle(node.value);
        return this.#define(node.target, typeof node.target === 'string' ? value : undefined);
      }
      case 'if':
        return this.#if(node);
      case 'for': {
        this.#visit(node.items);
        const inner = this.#inner([...namesIn(node.target), 'loop']);
        if (node.test) inner.#visit(node.test);
        inner.body(node.body);
        return this.#inner().body(node.otherwise);
      }
      case 'capture':
        for (const use of node.filters) {
          this.visitor.filter(use, this.#place(use));
          for (const { value } of use.args) this.#visit(value);
        }
        this.#inner().body(node.body);
        return this.#define(node.target ?? [], undefined);
      case 'macro':
        this.variables.set(node.macro.name, node.macro);
        return this.#macro(node.macro);
      case 'callBlock':
        this.#visit(node.call);
        return this.#macro(node.caller);
      case 'with':
        for (const value of node.values) this.#visit(value);
        return this.#inner(node.targets.flatMap(namesIn)).body(node.body);
      case 'autoescape':
      case 'block':
        return this.#inner().body(node.body);
      case 'profile':
        return this.body(node.body);
      case 'extends':
      case 'include':
        return void this.#load(node);
      case 'import':
        return void this.variables.set(node.target, this.#load(node) ?? null);
      case 'from': {
        const exports = this.#load(node);
        for (const [name, alias] of node.names) this.variables.set(alias, exports?.get(name) ?? null);
      }
    }
  }

  #define(target: Target, value: Known | undefined): void {
    for (const name of namesIn(target)) this.variables.set(name, value ?? null);
  }

  /** A macro runs later, and for any importer, so the values that are known here may not hold then. */
  #macro({ params, body }: MacroDefinition): void {
    const values = [...this.variables].flatMap(([name, meaning]) => (isKnown(meaning) ? name : []));
    const inner = this.#inner([...values, ...params.map(({ name }) => name)]);
    for (const { fallback } of params) if (fallback) inner.#visit(fallback);
    inner.body(body);
  }

  #if({ branches, otherwise }: Statement & { type: 'if' }): void {
    const [failed, ends]: [Branch[], Walker[]] = [[], []];
    const walk = (body: Body, own: Branch[]) => {
      const inner = this.#inner([], [...failed, ...own]);
      inner.body(body);
      ends.push(inner);
    };
    const isDecided = branches.some(({ test, body }) => {
      const value = this.#inner([], failed).#settle(test);
      if (value !== undefined) return isTruthy(value) && (walk(body, []), true);
      walk(body, [branchOf(test, true)]);
      failed.push(branchOf(test, false));
      return false;
    });
    if (!isDecided) walk(otherwise, []);
    for (const name of new Set(ends.flatMap(({ variables }) => [...variables.keys()]))) {
      const meanings = new Set(ends.map(({ variables }) => variables.get(name)));
      this.variables.set(name, meanings.size === 1 ? ([...meanings][0] ?? null) : null);
    }
  }

  #load(node: Loading): Exports | undefined {
    const { template } = node;
    const names = (template.type === 'list' ? template.items : [template]).map((each) => this.#settle(each));
    const texts = names.every((name) => typeof name === 'string') ? names : undefined;
    return this.visitor.load(node, texts, this.#place(node), this.variables);
  }

  #settle(node: Expression): Known | undefined {
    this.#visit(node);
    const value = knownValue(node, (name) => {
      const meaning = this.variables.get(name);
      return isKnown(meaning) ? meaning : undefined;
    });
    if (value !== undefined) this.visitor.settled.values.set(node, value);
    const callee = node.type === 'call' ? this.#meaningOf(node.callee) : undefined;
    if (isMacro(callee)) this.visitor.settled.macros.set(node, callee);
    return value;
  }

  #meaningOf(node: Expression): Meaning | undefined {
    if (node.type === 'name') return this.variables.get(node.name);
    if (node.type !== 'attribute') return undefined;
    const owner = this.#meaningOf(node.owner);
    return owner instanceof Map ? (owner as Exports).get(node.name) : undefined;
  }

  #visit(node: Expression): void {
    const place = this.#place(node);
    this.visitor.expression(node, place, (name) => !this.variables.has(name));
    if (node.type === 'filter' || node.type === 'test') this.visitor.filter(node, place);
    if (node.type !== 'conditional') return partsOf(node).forEach((part) => this.#visit(part));
    this.#visit(node.test);
    this.#inner([], [branchOf(node.test, true)]).#visit(node.yes);
    if (node.no) this.#inner([], [branchOf(node.test, false)]).#visit(node.no);
  }
}
