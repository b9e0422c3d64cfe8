// The values that Jinja adds to Python's.
import { compare } from '../compare.ts';
import { Missing } from '../python/arguments.ts';
import { attribute, item } from '../python/attributes.ts';
import { lengthOf } from '../python/sequences.ts';
import { repr, str } from '../repr.ts';

import { type Dict, type MaybePromise, PyError, PyObject, type Value } from '../values.ts';
import type { Output } from './output.ts';

/** May be passed around and tested. Any other use of a strict one is an error; a lenient one acts as if empty. */
export class Undefined extends Missing {
  readonly typeName = 'Undefined';

  constructor(
    private readonly reason: () => string,
    readonly isStrict: boolean,
  ) {
    super();
  }

  fail(): never {
    throw new PyError('UndefinedError', this.reason());
  }

  #unlessStrict<T>(value: T): T {
    return this.isStrict ? this.fail() : value;
  }

  override getAttribute(): never {
    return this.fail();
  }

  override getItem(): never {
    return this.fail();
  }

  override call(): never {
    return this.fail();
  }

  override compare(): never {
    return this.fail();
  }

  override toData(): never {
    return this.fail();
  }

  override iterate(): Value[] {
    return this.#unlessStrict([]);
  }

  override length(): number {
    return this.#unlessStrict(0);
  }

  override equals(other: Value): boolean {
    return this.#unlessStrict(other instanceof Undefined);
  }

  override str(): string {
    return this.#unlessStrict('');
  }

  override repr(): string {
    return 'Undefined';
  }
}

/** Text that is already fit for HTML. It turns into plain text wherever it is handed to something else. */
export class Markup extends PyObject {
  readonly typeName = 'Markup';

  constructor(readonly text: string) {
    super();
  }

  override getAttribute(name: string): MaybePromise<Value | undefined> {
    return attribute(this.text, name);
  }

  override getItem(key: Value): MaybePromise<Value | undefined> {
    return item(this.text, key);
  }

  override iterate(): string {
    return this.text;
  }

  override length(): number {
    return lengthOf(this.text);
  }

  override equals(other: Value): boolean {
    return plain(other) === this.text;
  }

  override compare(other: Value): number {
    return compare(this.text, plain(other));
  }

  override str(): string {
    return this.text;
  }

  override repr(): string {
    return repr(this.text);
  }
}

export function plain(value: Value): Value {
  return value instanceof Markup ? value.text : value;
}

const HTML_ESCAPES = new Map(Object.entries({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' }));

export function escapeHtml(value: Value): string {
  return value instanceof Markup ? value.text : str(value).replace(/[&<>"']/g, (mark) => HTML_ESCAPES.get(mark)!);
}

export class Namespace extends PyObject {
  readonly typeName = 'Namespace';

  constructor(readonly fields: Dict) {
    super();
  }

  override getAttribute(name: string): Value | undefined {
    return this.fields.get(name);
  }

  override repr(): string {
    return `<Namespace ${repr(this.fields)}>`;
  }
}

/** What `import` gives: a template's top-level variables and macros, and as text its output. */
export class TemplateModule extends PyObject {
  readonly typeName = 'TemplateModule';

  constructor(
    readonly file: string,
    readonly exports: ReadonlyMap<string, Value>,
    readonly output: Output,
  ) {
    super();
  }

  override getAttribute(name: string): Value | undefined {
    return this.exports.get(name);
  }

  override str(): string {
    return this.output.text;
  }
}
