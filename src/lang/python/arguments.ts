// Python's rules for passing arguments to built-in functions. No message here holds a value, which may be a secret.
import { str } from '../repr.ts';
import { didYouMean } from '../suggest.ts';
import {
  Dict,
  isInt,
  isNumber,
  type MaybePromise,
  PyError,
  PyObject,
  toNumber,
  typeName,
  type Value,
} from '../values.ts';

/** A method receives its object, and a filter the place of its use, as `owner`. */
export type Native<Owner> = (owner: Owner, args: Value[], kwargs: Dict) => MaybePromise<Value>;

/** Shared by every call without named arguments, so it must not be changed. */
export const NO_KEYWORDS = new Dict();

/** `signature` names the parameters: `'text width?'`. One that is left out arrives as undefined, so give it a default. */
export function method<Owner>(
  signature: string,
  run: (owner: Owner, ...args: Value[]) => MaybePromise<Value>,
): Native<Owner> {
  return (owner, args, kwargs) => run(owner, ...bind(signature, args, kwargs));
}

/** As `method`, for a function that needs only its arguments. */
export function takes(signature: string, run: (...args: Value[]) => MaybePromise<Value>): Native<unknown> {
  return (_owner, args, kwargs) => run(...bind(signature, args, kwargs));
}

/** Names are looked up in maps, so that a template can never find a property of `Object.prototype`. */
export function table<Owner>(entries: Readonly<Record<string, Native<Owner>>>): Map<string, Native<Owner>> {
  return new Map(Object.entries(entries));
}

const signatures = new Map<string, { readonly names: string[]; readonly required: number }>();

function bind(signature: string, args: Value[], kwargs: Dict): Value[] {
  let parsed = signatures.get(signature);
  if (!parsed) {
    const words = signature.split(' ').filter(Boolean);
    const required = words.filter((word) => !word.endsWith('?')).length;
    signatures.set(signature, (parsed = { names: words.map((word) => word.replace('?', '')), required }));
  }
  const { names, required } = parsed;
  if (args.length > names.length) throw typeError(`takes at most ${names.length} arguments, not ${args.length}`);
  const bound = kwargs.size > 0 ? [...args] : args;
  for (const [key, value] of kwargs) {
    const name = str(key);
    const position = names.indexOf(name);
    if (position < 0) throw typeError(`there is no argument '${name}'.${didYouMean(name, names)}`);
    if (position < args.length) throw typeError(`the argument '${name}' is given twice`);
    bound[position] = value;
  }
  for (let position = 0; position < required; position++) {
    if (bound[position] === undefined) throw typeError(`the argument '${names[position]}' is missing`);
  }
  return bound;
}

export function typeError(message: string): PyError {
  return new PyError('TypeError', message);
}

export function valueError(message: string): PyError {
  return new PyError('ValueError', message);
}

/** What stands in for something that does not exist, and knows what that was. */
export abstract class Missing extends PyObject {
  abstract fail(): never;
}

/** A TypeError, unless one of the values involved is undefined: then that is the real cause. */
export function refuse(message: string, ...involved: Value[]): never {
  for (const value of involved) if (value instanceof Missing) value.fail();
  throw typeError(message);
}

export function expected(what: string, value: Value): never {
  return refuse(`expected ${what}, not ${typeName(value)}`, value);
}

export function asText(value: Value): string {
  return typeof value === 'string' ? value : expected('text', value);
}

export function asInt(value: Value): number {
  return isInt(value) || typeof value === 'boolean' ? Number(value) : expected('a whole number', value);
}

export function asFloat(value: Value): number {
  return isNumber(value) || typeof value === 'boolean' ? toNumber(value) : expected('a number', value);
}

export function asDict(value: Value): Dict {
  return value instanceof Dict ? value : expected('a dict', value);
}

export function asBytes(value: Value): Buffer {
  if (typeof value === 'string') return Buffer.from(value);
  return value instanceof Uint8Array ? Buffer.from(value) : expected('text or bytes', value);
}

/** For the few places that cannot wait, such as the key of a sort. */
export function settled<T>(value: MaybePromise<T>): T {
  if (!(value instanceof Promise)) return value;
  value.catch(() => {});
  throw typeError('something that has to wait for the host cannot be used here; use it in a for loop instead');
}

export class NativeFunction<Owner> extends PyObject {
  readonly typeName = 'function';

  constructor(
    private readonly name: string,
    private readonly run: Native<Owner>,
    private readonly owner: Owner,
  ) {
    super();
  }

  override call(args: Value[], kwargs: Dict): MaybePromise<Value> {
    return this.run(this.owner, args, kwargs);
  }

  override repr(): string {
    return `<function ${this.name}>`;
  }
}

export function boundMethod<Owner>(
  methods: ReadonlyMap<string, Native<Owner>>,
  owner: Owner,
  name: string,
): Value | undefined {
  const found = methods.get(name);
  return found && new NativeFunction(name, found, owner);
}
