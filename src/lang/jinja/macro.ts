// Macros: how a call's arguments become their variables.
import { typeError } from '../python/arguments.ts';
import { str } from '../repr.ts';
import { didYouMean } from '../suggest.ts';
import { andThen, Dict, type MaybePromise, PyObject, tuple, type Value } from '../values.ts';
import { evaluate } from './evaluate.ts';
import { mapInTurn } from './pending.ts';
import type { Scope } from './scope.ts';
import type { MacroDefinition } from './syntax.ts';

export class Macro extends PyObject {
  readonly typeName = 'Macro';

  constructor(
    private readonly definition: MacroDefinition,
    private readonly closure: Scope,
    private readonly renderBody: (scope: Scope) => MaybePromise<Value>,
  ) {
    super();
  }

  #accepts(special: 'varargs' | 'kwargs' | 'caller'): boolean {
    return this.definition.reads.has(special) && !this.definition.params.some(({ name }) => name === special);
  }

  override call(args: Value[], kwargs: Dict): MaybePromise<Value> {
    const { params } = this.definition;
    const scope = this.closure.inner();
    const { variables, run } = scope;
    const unused = kwargs.size > 0 ? new Dict(kwargs) : undefined;
    const bindOrMiss = (name: string, value = unused?.get(name)): boolean => {
      variables.set(
        name,
        value === undefined ? run.missing(() => `the macro's argument '${name}' was not given`) : value,
      );
      return value === undefined;
    };
    const leftOut = params.filter(({ name }, index) => {
      const isMissing = bindOrMiss(name, args[index]);
      if (index >= args.length) unused?.delete(name);
      return isMissing;
    });
    if (this.#accepts('caller')) {
      bindOrMiss('caller');
      unused?.delete('caller');
    }
    if (this.#accepts('kwargs')) variables.set('kwargs', unused ?? new Dict());
    else for (const name of unused?.keys() ?? []) this.#refuseKeyword(str(name));
    if (this.#accepts('varargs')) variables.set('varargs', tuple(args.slice(params.length)));
    else if (args.length > params.length)
      throw typeError(`takes at most ${params.length} arguments, not ${args.length}`);

    return run.descend(() => {
      const defaults = mapInTurn(
        leftOut,
        ({ name, fallback }) => fallback && andThen(evaluate(fallback, scope), (value) => variables.set(name, value)),
      );
      return andThen(defaults, () => this.renderBody(scope));
    });
  }

  #refuseKeyword(name: string): never {
    const names = this.definition.params.map((param) => param.name);
    throw typeError(
      names.includes(name)
        ? `the argument '${name}' is given twice`
        : `there is no argument '${name}'.${didYouMean(name, names)}`,
    );
  }

  override getAttribute(name: string): Value | undefined {
    if (name === 'name') return this.definition.name;
    if (name === 'arguments') return tuple(this.definition.params.map((param) => param.name));
    if (name === 'caller') return this.#accepts('caller');
    if (name === 'catch_kwargs') return this.#accepts('kwargs');
    return name === 'catch_varargs' ? this.#accepts('varargs') : undefined;
  }

  override repr(): string {
    return `<Macro '${this.definition.name}'>`;
  }
}
