// Typed parameters of functions and states: each reads a user's value or says why it cannot.
import { str } from '../lang/repr.ts';
import { asList, Dict, isInt, isNumber, isTruthy, toNumber, type Value } from '../lang/values.ts';

export type ParamKind = 'ordinary' | 'keywordOnly' | 'rest' | 'keywords';

export class Param<T> {
  constructor(
    /** For errors and documentation: "text", "a whole number". */
    readonly expects: string,
    /** Returns undefined for a value of the wrong type. */
    readonly read: (value: Value) => T | undefined,
    /** Absent for a required parameter. */
    readonly fallback?: { readonly value: T; readonly shown?: Value | undefined },
    readonly kind: ParamKind = 'ordinary',
  ) {}

  /** Undefined when left out, and also when None unless the type takes None. */
  optional(): Param<T | undefined> {
    return new Param<T | undefined>(this.expects, this.read, { value: undefined }, this.kind);
  }

  /** The default is shared between calls, so it must not be changed. `shown` is how a user would write it. */
  default(value: T, shown?: Value): Param<T> {
    return new Param(this.expects, this.read, { value, shown }, this.kind);
  }

  keywordOnly(): Param<T> {
    return new Param(this.expects, this.read, this.fallback, 'keywordOnly');
  }
}

export type Params = Readonly<Record<string, Param<unknown>>>;
export type Args<P extends Params> = { readonly [Name in keyof P]: P[Name] extends Param<infer T> ? T : never };

function readText(value: Value): string | undefined {
  return typeof value === 'string' || typeof value === 'boolean' || isNumber(value) ? str(value) : undefined;
}

function readNumber(value: Value): number | undefined {
  if (isNumber(value)) return toNumber(value);
  return typeof value === 'string' && /^\s*[+-]?(\d+\.?\d*|\.\d+)\s*$/.test(value) ? Number(value) : undefined;
}

function readTextList(value: Value): string[] | undefined {
  const items = asList(value).map(readText);
  return value !== null && items.every((item) => item !== undefined) ? items : undefined;
}

export const p = {
  /** Anything, None included. */
  value: new Param<Value>('a value', (value) => value),
  /** Numbers and booleans are read as their text, since YAML and the command line make them of plain words. */
  text: new Param('text', readText),
  /** Text or bytes. */
  content: new Param('text or bytes', (value) => (value instanceof Uint8Array ? value : readText(value))),
  /** Python's truth, as Salt's functions use it. */
  bool: new Param('True or False', (value) => isTruthy(value)),
  number: new Param('a number', readNumber),
  int: new Param('a whole number', (value) => (isInt(readNumber(value)) ? readNumber(value) : undefined)),
  list: new Param('a list', (value) => (Array.isArray(value) ? value : undefined)),
  dict: new Param('a dict', (value) => (value instanceof Dict ? value : undefined)),
  /** One text or a list of them. */
  textList: new Param('text or a list of texts', readTextList),
  oneOf<const Choice extends string>(...choices: Choice[]): Param<Choice> {
    return new Param(`one of ${choices.join(', ')}`, (value) => choices.find((choice) => choice === value));
  },
  /** Python's `*args`. Parameters after it can only be given by name. */
  rest: new Param<Value[]>('values', (value) => asList(value), { value: [] }, 'rest'),
  /** Python's `**kwargs`: every named argument that is not declared. */
  keywords: new Param('named values', (value) => (value instanceof Dict ? value : undefined), undefined, 'keywords'),
  /** Salt honours it and Brine does not: any value but None or False is an error that names it. */
  unsupported: new Param<null>('unsupported', (value) => (isTruthy(value) ? undefined : null), { value: null }),
  /** Accepted, and has no bearing on the outcome here: Windows-only arguments, for example. */
  notNeeded: new Param<null>('not needed', () => null, { value: null }),
};
