// Runs a template's statements.
import { asText, NativeFunction, refuse, valueError } from '../python/arguments.ts';
import { iterate, lengthOf, toList } from '../python/sequences.ts';
import { str } from '../repr.ts';
import type { Location } from '../source.ts';
import { didYouMean } from '../suggest.ts';
import { andThen, Dict, isTruthy, type MaybePromise, PyError, PyObject, type Value } from '../values.ts';
import { applyFilter, evaluateCall, findFilter, using, usingAll } from './evaluate.ts';
import { type Drawn, Loop } from './loop.ts';
import { Macro } from './macro.ts';
import { escapeHtml, Markup, Namespace, plain, TemplateModule, Undefined } from './objects.ts';
import { Output } from './output.ts';
import { parseTemplate } from './parse.ts';
import { firstResult, mapInTurn, until } from './pending.ts';
import { type OpenTemplate, Page, type Run, type Scope } from './scope.ts';
import type { Block, Body, Expression, ForLoop, Load, MacroDefinition, Statement, Target, Template } from './syntax.ts';

/** How a statement ended, if not by simply reaching its end. */
type Jump = 'break' | 'continue' | undefined;
type Node<Type extends Statement['type']> = Statement & { readonly type: Type };

export function runTemplate(
  run: Run,
  template: Template,
  given: ReadonlyMap<string, Value> | undefined,
): MaybePromise<TemplateModule> {
  const page = new Page(run, given);
  const output = new Output({ file: template.file, line: 1 });
  page.top.variables.set('self', new Blocks(page));
  return andThen(runPage(page, template, output), () => {
    const exports = new Map(Array.from(page.exported, (name) => [name, page.top.variables.get(name) ?? null]));
    return new TemplateModule(template.file, exports, output);
  });
}

function runPage(page: Page, template: Template, output: Output): MaybePromise<unknown> {
  for (const use of template.needs) {
    page.run.at = use;
    findFilter(page.run.environment, use.type, use.name);
  }
  for (const [name, block] of template.blocks) page.blocks.set(name, [...(page.blocks.get(name) ?? []), block]);
  page.parent = undefined;
  const ended = firstResult(template.body, (node) => execute(node, page.top, page.parent ? new Output(node) : output));
  return andThen(ended, () => {
    const { parent } = page;
    return parent && page.run.descend(() => runPage(page, parent, output));
  });
}

function executeAll(body: Body, scope: Scope, output: Output): MaybePromise<Jump> {
  return firstResult(body, (node) => execute(node, scope, output));
}

function execute(node: Statement, scope: Scope, output: Output): MaybePromise<Jump> {
  switch (node.type) {
    case 'text':
      scope.run.at = node;
      return void output.write(node.text, node);
    case 'print':
      return using(node.value, scope, node, (value) => print(value, scope, output, node));
    case 'do':
      return using(node.value, scope, node, () => undefined);
    case 'set':
      return using(node.value, scope, node, (value) => assign(node.target, value, scope));
    case 'if': {
      const chosen = firstResult(node.branches, ({ test, body }) =>
        using(test, scope, test, (value) => (isTruthy(value) ? body : undefined)),
      );
      return andThen(chosen, (body) => executeAll(body ?? node.otherwise, scope, output));
    }
    case 'for':
      return using(node.items, scope, node, (items) => runLoop(node, items, scope, output, 0));
    case 'break':
    case 'continue':
      return node.type;
    case 'capture':
      return captureBlock(node, scope, output);
    case 'macro':
      return void scope.define(node.macro.name, defineMacro(node.macro, scope));
    case 'callBlock':
      return andThen(evaluateCall(node.call, scope, defineMacro(node.caller, scope)), (value) =>
        emit(str(value), scope, output, node),
      );
    case 'with':
      return usingAll(node.values, scope, node, (values) => {
        const inner = scope.inner();
        node.targets.forEach((target, index) => assign(target, values[index]!, inner));
        return executeAll(node.body, inner, output);
      });
    case 'autoescape':
      return using(node.value, scope, node, (value) => executeAll(node.body, scope.inner(isTruthy(value)), output));
    case 'profile':
      return using(node.value, scope, node, (label) => {
        const start = performance.now();
        return andThen(executeAll(node.body, scope, output), (jump) => {
          scope.run.environment.onProfile?.(str(label), (performance.now() - start) / 1000);
          return jump;
        });
      });
    case 'block':
      return scope.page.parent ? undefined : placeBlock(node, scope, output);
    case 'extends':
      return andThen(open(node, scope), ({ template }) => {
        if (scope.page.parent) throw valueError('a template can extend only one other');
        return void (scope.page.parent = template);
      });
    case 'include':
      return include(node, scope, output);
    case 'import':
      return andThen(importModule(node, scope), (module) =>
        andThen(
          node.filter ? applyFilter(node.filter, module, scope) : module,
          (value) => void scope.define(node.target, value, Boolean(node.filter)),
        ),
      );
    case 'from':
      return andThen(importModule(node, scope), (module) => importNames(node, module, scope));
  }
}

function print(value: Value, scope: Scope, output: Output, at: Location): undefined {
  if (value instanceof Dict) refuseUndefinedValues(value, 0);
  return emit(scope.autoescape ? escapeHtml(value) : str(value), scope, output, at);
}

/** Salt prints the values of a dict as it would print them alone, so an undefined one is an error there too. */
function refuseUndefinedValues(dict: Dict, depth: number): void {
  for (const value of dict.values()) {
    if (value instanceof Undefined) value.str();
    else if (value instanceof Dict && depth < 20) refuseUndefinedValues(value, depth + 1);
  }
}

function emit(text: string, { run }: Scope, output: Output, at: Location): undefined {
  output.write(text, run.lastCapture?.text === text ? run.lastCapture : at);
  run.lastCapture = undefined;
}

function assign(target: Target, value: Value, scope: Scope): undefined {
  if (typeof target === 'string') {
    scope.define(target, value);
  } else if (Array.isArray(target)) {
    const items = Array.isArray(value) ? value : toList(value);
    if (items.length !== target.length)
      throw valueError(`${items.length} values cannot be unpacked into ${target.length} variables`);
    target.forEach((each, index) => assign(each, items[index]!, scope));
  } else {
    const owner = scope.lookUp(target.namespace);
    if (!(owner instanceof Namespace))
      refuse(`'${target.namespace}' is not a namespace(), so 'set' cannot change its attributes`);
    owner.fields.set(target.name, value);
  }
}

/** The text that `write` produces, as a value. */
function capture(scope: Scope, at: Location, write: (output: Output) => MaybePromise<unknown>): MaybePromise<Value> {
  const output = new Output(at);
  return andThen(write(output), () => {
    scope.run.lastCapture = output;
    return scope.autoescape ? new Markup(output.text) : output.text;
  });
}

function captureBlock(node: Node<'capture'>, scope: Scope, output: Output): MaybePromise<Jump> {
  const inner = scope.inner();
  let jump: Jump;
  const captured = capture(scope, node, (buffer) =>
    andThen(executeAll(node.body, inner, buffer), (ended) => (jump = ended)),
  );
  return andThen(captured, (text) => {
    if (jump) return jump;
    let value = text;
    const filtered = mapInTurn(node.filters, (use) =>
      andThen(applyFilter(use, value, inner), (result) => (value = result)),
    );
    return andThen(filtered, () => {
      scope.run.at = node;
      return node.target === undefined ? emit(str(value), scope, output, node) : assign(node.target, value, scope);
    });
  });
}

function defineMacro(definition: MacroDefinition, closure: Scope): Macro {
  return new Macro(definition, closure, (scope) =>
    capture(scope, definition, (output) => executeAll(definition.body, scope, output)),
  );
}

function runLoop(node: ForLoop, items: Value, scope: Scope, output: Output, depth: number): MaybePromise<Jump> {
  const { run } = scope;
  const iterator = iterate(items)[Symbol.iterator]();
  const scopeFor = (item: Value): Scope => {
    const inner = scope.inner();
    assign(node.target, item, inner);
    return inner;
  };
  const drawAny = (): Drawn => {
    run.at = node;
    run.step();
    const next = iterator.next();
    return next.done ? null : [next.value];
  };
  const drawIf = (test: Expression) => () =>
    until<Drawn>(() => {
      const drawn = drawAny();
      return drawn && using(test, scopeFor(drawn[0]), test, (passes) => (isTruthy(passes) ? drawn : undefined));
    });
  const recurse = (children: Value) =>
    run.descend(() => capture(scope, node, (buffer) => runLoop(node, children, scope, buffer, depth + 1)));
  let length: number | undefined;
  const count =
    node.test || (items instanceof PyObject && !items.length) ? undefined : () => (length ??= lengthOf(items));
  const loop = new Loop(
    run,
    node.test ? drawIf(node.test) : drawAny,
    count,
    depth,
    node.isRecursive ? recurse : undefined,
  );

  // As in Jinja, `else` runs unless some round reached the end of the body.
  let isAnyRoundComplete = false;
  const round = (drawn: Drawn): MaybePromise<true | undefined> => {
    if (!drawn) return true;
    const inner = scopeFor(drawn[0]);
    inner.variables.set('loop', loop);
    return andThen(executeAll(node.body, inner, output), (jump) => {
      isAnyRoundComplete ||= jump === undefined;
      return jump === 'break' ? true : undefined;
    });
  };
  const ended = until(() => andThen(loop.advance(), round));
  return andThen(ended, () => (isAnyRoundComplete ? undefined : executeAll(node.otherwise, scope.inner(), output)));
}

function placeBlock(node: Block, scope: Scope, output: Output): MaybePromise<Jump> {
  const definitions = scope.page.blocks.get(node.name)!;
  scope.run.at = node;
  if (definitions[0]!.isRequired) throw valueError(`the block '${node.name}' is required, and no template fills it`);
  return runBlock(definitions, node.isScoped ? scope : scope.page.top, output);
}

function runBlock([block, ...inherited]: readonly Block[], outer: Scope, output: Output): MaybePromise<Jump> {
  const scope = outer.inner();
  const parent =
    inherited.length > 0
      ? blockFunction(inherited, outer)
      : scope.run.missing(() => 'no parent template has this block');
  scope.variables.set('super', parent);
  return scope.run.descend(() => executeAll(block!.body, scope, output));
}

function blockFunction(definitions: readonly Block[], scope: Scope): Value {
  const render = new NativeFunction(
    'block',
    () => capture(scope, definitions[0]!, (output) => runBlock(definitions, scope, output)),
    null,
  );
  render.getAttribute = (name) =>
    name === 'super' && definitions.length > 1 ? blockFunction(definitions.slice(1), scope) : undefined;
  return render;
}

/** The `self` variable. */
class Blocks extends PyObject {
  readonly typeName = 'TemplateReference';

  constructor(private readonly page: Page) {
    super();
  }

  override getAttribute(name: string): Value | undefined {
    const definitions = this.page.blocks.get(name);
    return definitions && blockFunction(definitions, this.page.top);
  }
}

type Reference = Location & { readonly template: Expression };

/** The first of the named templates that exists, or else the names. */
function find(node: Reference, scope: Scope): MaybePromise<OpenTemplate | string[]> {
  const { templates, environment } = scope.run;
  return using(node.template, scope, node, (value) => {
    const names = (Array.isArray(value) ? value.filter((name) => !(name instanceof Undefined)) : [plain(value)]).map(
      asText,
    );
    const found = firstResult(names, (name) => {
      const key = name.startsWith('.') ? `${node.file}\0${name}` : name;
      if (templates.has(key)) return templates.get(key);
      return andThen(environment.load(name, node.file), (loaded) => {
        if (loaded)
          templates.set(key, {
            template: parseTemplate(loaded.text, loaded.file, environment.syntax),
            variables: loaded.variables,
          });
        return templates.get(key);
      });
    });
    return andThen(found, (opened) => opened ?? names);
  });
}

function notFound(names: string[]): never {
  throw new PyError('TemplateNotFound', `the template '${names.join("' or '")}' was not found`);
}

function open(node: Reference, scope: Scope): MaybePromise<OpenTemplate> {
  return andThen(find(node, scope), (found) => (Array.isArray(found) ? notFound(found) : found));
}

function runModule(opened: OpenTemplate, { withContext }: Load, scope: Scope): MaybePromise<TemplateModule> {
  const { run } = scope;
  if (withContext) return run.descend(() => runTemplate(run, opened.template, scope.snapshot()));
  return (
    opened.module ??
    run.descend(() =>
      andThen(runTemplate(run, opened.template, opened.variables), (module) => (opened.module = module)),
    )
  );
}

function importModule(node: Load, scope: Scope): MaybePromise<TemplateModule> {
  return andThen(open(node, scope), (opened) => runModule(opened, node, scope));
}

function importNames(node: Node<'from'>, { exports, file }: TemplateModule, scope: Scope): undefined {
  for (const [name, alias] of node.names) {
    const missing = () =>
      `'${alias}' is undefined: ${file} does not export '${name}'.${didYouMean(name, exports.keys())}`;
    scope.define(alias, exports.has(name) ? exports.get(name)! : scope.run.missing(missing), false);
  }
}

function include(node: Node<'include'>, scope: Scope, output: Output): MaybePromise<undefined> {
  return andThen(find(node, scope), (found) => {
    if (Array.isArray(found)) return node.ignoreMissing ? undefined : notFound(found);
    return andThen(runModule(found, node, scope), (module) => void output.write(module.output.text, module.output));
  });
}
