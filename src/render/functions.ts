// The `salt` variable: execution functions as `salt['cmd.run']` and as `salt.cmd.run`.
import { type Context, quietly } from '../contract/context.ts';
import { callFunction } from '../contract/registry.ts';
import { plain, Undefined } from '../lang/jinja/objects.ts';
import { boundMethod, method, table } from '../lang/python/arguments.ts';
import { Collection } from '../lang/python/sequences.ts';
import { didYouMean } from '../lang/suggest.ts';
import { andThen, Dict, type MaybePromise, PyObject, type Value } from '../lang/values.ts';
import { which } from '../system/which.ts';

/** The context of the functions that a template calls. */
export function forFunctions(context: Context): Context {
  const quiet = quietly(context);
  return { ...quiet, job: { ...quiet.job, output: undefined }, files: context.functionFiles ?? context.files };
}

/** Functions know only plain data, so `d.keys()` and the like arrive as lists. */
function toArgument(value: Value): Value {
  return value instanceof Collection ? value.toData() : plain(value);
}

class ExecutionFunction extends PyObject {
  readonly typeName = 'function';

  constructor(
    private readonly context: Context,
    private readonly name: string,
  ) {
    super();
  }

  override call(args: Value[], kwargs: Dict): MaybePromise<Value> {
    const named = new Dict(Array.from(kwargs, ([name, value]) => [name, toArgument(value)]));
    return callFunction(this.context, this.name, args.map(toArgument), named);
  }

  override repr(): string {
    return `<function ${this.name}>`;
  }
}

export class SaltFunctions extends PyObject {
  readonly typeName = 'salt';

  /** With a prefix such as `cmd.`, it stands for one module. */
  constructor(
    private readonly context: Context,
    private readonly prefix = '',
  ) {
    super();
  }

  override getItem(key: Value): MaybePromise<Value | undefined> {
    if (typeof key !== 'string') return undefined;
    const { context } = this;
    const name = this.prefix + key;
    const moduleName = name.split('.', 1)[0]!;
    return andThen(context.registry.module(moduleName), (module) => {
      const declaration = module?.functions.get(name);
      const program = declaration?.needsProgram;
      if (program && !which(program, context.environment.PATH))
        return new Undefined(() => `the function '${name}' is not available, since ${program} is not installed`, true);
      if (declaration) return new ExecutionFunction(context, name);
      const absence = module?.absence?.(name);
      if (absence && name !== moduleName) return new Undefined(() => `the function ${absence.message}`, true);
      if (module && name === moduleName) return new SaltFunctions(context, `${name}.`);
      const hint = () => (module ? didYouMean(name, module.functions.keys()) : ` There is no module '${moduleName}'.`);
      return new Undefined(() => `the function '${name}' is not available.${hint()}`, true);
    });
  }

  override getAttribute(name: string): Value | undefined {
    return this.prefix ? undefined : boundMethod(MAPPING_METHODS, this, name);
  }

  override contains(name: Value): MaybePromise<boolean> {
    return andThen(this.getItem(name), (found) => found instanceof ExecutionFunction);
  }

  names(): Promise<string[]> {
    return this.context.registry.names('functions');
  }
}

const MAPPING_METHODS = table<SaltFunctions>({
  get: method('key default?', (salt, name, fallback = null) =>
    andThen(salt.getItem(name), (found) => (found instanceof ExecutionFunction ? found : fallback)),
  ),
  keys: method('', (salt) => salt.names()),
});
