// The one value model, with Python's behaviour, shared by YAML, Jinja, modules, the link and the outputters.

/**
 * `null` is None. A `number` is an int when it is whole and a float when it is not; whole floats are `WholeFloat`,
 * and ints beyond 2^53 are `bigint`. Make numbers with `int()` and `float()`, which pick the right form.
 */
export type Value = null | boolean | number | bigint | WholeFloat | string | Uint8Array | Value[] | Dict | PyObject;

export type MaybePromise<T> = T | Promise<T>;

/** Continues at once unless the value is really pending, so that synchronous work never pays for a promise. */
export function andThen<T, U>(value: MaybePromise<T>, next: (value: T) => MaybePromise<U>): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** A float such as `1.0`, which a JavaScript number could not tell from the int `1`. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/** A list for everything that only reads it: `Array.isArray` holds, and `map` or `slice` give plain lists. */
export class Tuple extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

/** Anything that is not plain data: macros, sets, dates, the `salt` object. Templates reach only what it offers. */
export abstract class PyObject {
  abstract readonly typeName: string;
  getAttribute?(name: string): MaybePromise<Value | undefined>;
  getItem?(key: Value): MaybePromise<Value | undefined>;
  call?(args: Value[], kwargs: Dict): MaybePromise<Value>;
  iterate?(): Iterable<Value>;
  length?(): number;
  contains?(item: Value): MaybePromise<boolean>;
  equals?(other: Value): boolean;
  /** As `compare` in compare.ts; undefined when the two have no order between them. */
  compare?(other: Value): number | undefined;
  isTruthy(): boolean {
    return this.length ? this.length() > 0 : true;
  }
  repr(): string {
    return `<${this.typeName}>`;
  }
  str(): string {
    return this.repr();
  }
  /** What stands for this object in JSON, YAML and on the link. */
  toData(): Value {
    return this.str();
  }
}

/** An exception as Python would raise it, such as `TypeError`. */
export class PyError extends Error {
  constructor(
    readonly kind: string,
    message: string,
  ) {
    super(message);
  }
}

/** A dict that keeps order and takes any hashable key. As in Python, `1`, `1.0` and `True` are one key. */
export class Dict extends Map<Value, Value> {
  /** The stored form of each key that is not a string, by its hash. */
  #storedKeys: Map<string, Value> | undefined;
  #isOrdered = false;

  constructor(entries?: Iterable<readonly [Value, Value]>) {
    super();
    if (entries instanceof Dict) entries.forEach((value, key) => this.set(key, value));
    else if (entries) for (const entry of entries) this.set(entry[0], entry[1]);
  }

  /** Python's OrderedDict, which Salt makes of SLS data. YAML output keeps its order, and sorts any other dict. */
  get isOrdered(): boolean {
    return this.#isOrdered;
  }

  set isOrdered(isOrdered: boolean) {
    this.#isOrdered = isOrdered;
  }

  emptyCopy(): Dict {
    const copy = new Dict();
    copy.#isOrdered = this.#isOrdered;
    return copy;
  }

  override get(key: Value): Value | undefined {
    return super.get(typeof key === 'string' ? key : storedForm(key, this.#storedKeys));
  }

  override has(key: Value): boolean {
    return super.has(typeof key === 'string' ? key : storedForm(key, this.#storedKeys));
  }

  override set(key: Value, value: Value): this {
    if (typeof key === 'string') return super.set(key, value);
    const stored = storedForm(key, this.#storedKeys);
    if (!isOwnHash(key)) (this.#storedKeys ??= new Map()).set(hashKey(key), stored);
    return super.set(stored, value);
  }

  override delete(key: Value): boolean {
    const stored = storedForm(key, this.#storedKeys);
    if (!isOwnHash(key)) this.#storedKeys?.delete(hashKey(key));
    return super.delete(stored);
  }

  override clear(): void {
    this.#storedKeys = undefined;
    super.clear();
  }

  /** Takes over the content of another dict, so that everyone who holds this one sees it. */
  replaceWith(other: Dict): void {
    if (other === this) return;
    this.clear();
    for (const [key, value] of other) this.set(key, value);
  }
}

function storedForm(key: Value, storedKeys: ReadonlyMap<string, Value> | undefined): Value {
  if (isOwnHash(key)) return key;
  const hash = hashKey(key);
  return storedKeys?.get(hash) ?? key;
}

function isOwnHash(key: Value): boolean {
  return typeof key === 'string' || key === null || key instanceof PyObject;
}

function hashKey(key: Value): string {
  if (key === null) return 'None';
  if (typeof key === 'string') return JSON.stringify(key);
  if (typeof key === 'boolean') return key ? '1' : '0';
  if (typeof key === 'number' || typeof key === 'bigint') return String(key);
  if (key instanceof WholeFloat) return String(BigInt(key.value));
  if (key instanceof Tuple) return `(${key.map(hashKey).join(',')})`;
  if (key instanceof Uint8Array) return `b${key.join(' ')}`;
  if (key instanceof PyObject) return key.repr();
  throw new PyError('TypeError', `unhashable type: '${typeName(key)}'`);
}

/** Builds a dict from fixed names, leaving out those that are undefined. Users' keys go through `new Dict`. */
export function dict(fields: Readonly<Record<string, Value | undefined>> = {}): Dict {
  const result = new Dict();
  for (const key in fields) {
    const value = fields[key];
    if (value !== undefined) result.set(key, value);
  }
  return result;
}

export function tuple(items: Iterable<Value>): Tuple {
  const result = new Tuple();
  for (const item of items) result.push(item);
  return result;
}

export function float(value: number): number | WholeFloat {
  return Number.isInteger(value) ? new WholeFloat(value) : value;
}

export function int(value: bigint | number): number | bigint {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? value + 0 : int(BigInt(Math.trunc(value)));
  return value >= Number.MIN_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

/** Reading and printing a longer one takes time that grows faster than its length. */
export const MAX_WRITTEN_DIGITS = 20_000;

export function isInt(value: unknown): boolean {
  return typeof value === 'bigint' || Number.isInteger(value);
}

export function isFloat(value: unknown): boolean {
  return value instanceof WholeFloat || (typeof value === 'number' && !Number.isInteger(value));
}

/** An int or a float. Booleans are left out, although Python counts with them. */
export function isNumber(value: unknown): value is number | bigint | WholeFloat {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof WholeFloat;
}

export function toNumber(value: number | bigint | boolean | WholeFloat): number {
  return value instanceof WholeFloat ? value.value : Number(value);
}

export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  if (isNumber(value)) return isInt(value) ? 'int' : 'float';
  if (Array.isArray(value)) return value instanceof Tuple ? 'tuple' : 'list';
  if (value instanceof Dict) return 'dict';
  return value instanceof Uint8Array ? 'bytes' : value.typeName;
}

export function isTruthy(value: Value | undefined): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value) || Number.isNaN(value);
  if (value instanceof WholeFloat) return value.value !== 0;
  if (value instanceof Dict) return value.size > 0;
  return value instanceof PyObject ? value.isTruthy() : value.length > 0;
}

/** Python's `==`. */
export function equals(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (left instanceof PyObject && left.equals) return left.equals(right);
  if (right instanceof PyObject) return right.equals?.(left) ?? false;
  if (isNumber(left) || typeof left === 'boolean') {
    if (!isNumber(right) && typeof right !== 'boolean') return false;
    const a = typeof left === 'bigint' ? left : toNumber(left);
    const b = typeof right === 'bigint' ? right : toNumber(right);
    if (typeof a === typeof b) return a === b;
    return isInt(a) && isInt(b) && BigInt(a) === BigInt(b);
  }
  if (Array.isArray(left)) {
    if (!Array.isArray(right) || left instanceof Tuple !== right instanceof Tuple) return false;
    return left.length === right.length && left.every((item, index) => equals(item, right[index] ?? null));
  }
  if (left instanceof Dict) {
    if (!(right instanceof Dict) || left.size !== right.size) return false;
    for (const [key, value] of left) {
      const other = right.get(key);
      if (other === undefined || !equals(value, other)) return false;
    }
    return true;
  }
  return left instanceof Uint8Array && right instanceof Uint8Array && Buffer.compare(left, right) === 0;
}

export function deepCopy<T extends Value>(value: T): T;
export function deepCopy(value: Value): Value {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => deepCopy(item));
    return value instanceof Tuple ? tuple(items) : items;
  }
  if (!(value instanceof Dict)) return value;
  const copy = value.emptyCopy();
  value.forEach((item, key) => copy.set(key, deepCopy(item)));
  return copy;
}

/** Reads the usual "one item or a list of them". None is the empty list. */
export function asList(value: Value | undefined): Value[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}
