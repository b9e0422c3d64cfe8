// Writes YAML byte for byte as Salt does through libyaml, so that moving to Brine rewrites no managed file.
import { compare } from '../compare.ts';
import { Missing } from '../python/arguments.ts';
import { floatRepr } from '../repr.ts';
import { Dict, isFloat, isNumber, PyError, PyObject, toNumber, Tuple, type Value } from '../values.ts';
import { looksTyped } from './types.ts';
import { type ScalarPlace, type ScalarStyle, Writer } from './writer.ts';

export interface DumpOptions {
  /** True for brackets, false for none, and null (the default) for brackets around collections of scalars. */
  readonly flowStyle?: boolean | null | undefined;
  /** From 2 (the default) to 9. */
  readonly indent?: number | undefined;
  /** Lines fold after this column: 80 by default, never if negative. */
  readonly width?: number | undefined;
  /** True by default. A dict whose keys cannot be compared keeps its order. */
  readonly sortKeys?: boolean | undefined;
  /** Leaves the dicts that are marked `isOrdered` unsorted, as Salt's `yaml` filter does. */
  readonly keepsOrdered?: boolean | undefined;
  /** True by default. */
  readonly allowUnicode?: boolean | undefined;
  /** PyYAML's `default_style`. */
  readonly scalarStyle?: ScalarStyle | undefined;
  readonly explicitStart?: boolean | undefined;
  readonly explicitEnd?: boolean | undefined;
  /** False writes a collection out each time that it occurs, where the default is an anchor and aliases. */
  readonly aliases?: boolean | undefined;
}

type Collection = Dict | Value[];

interface Scalar {
  readonly text: string;
  readonly type: 'str' | 'int' | 'float' | 'bool' | 'null' | 'binary';
}

interface Place extends ScalarPlace {
  readonly inMapping: boolean;
}

const MAX_KEY_BYTES = 128;

export function dumpYaml(value: Value, options: DumpOptions = {}): string {
  return new Dumper(options).document(value);
}

class Dumper {
  readonly #out: Writer;
  readonly #anchors = new Map<Collection, string>();
  readonly #written = new Set<Collection>();

  constructor(private readonly options: DumpOptions) {
    const { indent = 2, width = 80, allowUnicode = true } = options;
    const step = indent >= 2 && indent <= 9 ? indent : 2;
    this.#out = new Writer(step, width < 0 ? Infinity : width <= step * 2 ? 80 : width, allowUnicode);
  }

  document(value: Value): string {
    const out = this.#out;
    if (this.options.aliases !== false) this.#nameRepeats(value, new Set());
    if (this.options.explicitStart) out.word('---');
    this.#node(value, { indent: -1, inFlow: false, isKey: false, inMapping: false });
    out.indentTo(0);
    return this.options.explicitEnd || out.isOpenEnded ? `${out.text}...\n` : out.text;
  }

  #nameRepeats(value: Value, seen: Set<Collection>): void {
    if (!isCollection(value) || (value instanceof Tuple && value.length === 0)) return;
    if (!seen.has(value)) {
      seen.add(value);
      for (const child of value instanceof Dict ? this.#entries(value).flat() : value) this.#nameRepeats(child, seen);
    } else if (!this.#anchors.has(value)) {
      this.#anchors.set(value, `id${String(this.#anchors.size + 1).padStart(3, '0')}`);
    }
  }

  #entries(dict: Dict): [Value, Value][] {
    if (this.options.sortKeys === false || (this.options.keepsOrdered && dict.isOrdered)) return [...dict];
    try {
      return [...dict].sort(([left], [right]) => compare(left, right));
    } catch (error) {
      if (error instanceof PyError) return [...dict];
      throw error;
    }
  }

  /** `place.indent` is that of the enclosing collection, or -1. */
  #node(given: Value, place: Place): void {
    const out = this.#out;
    // Trees rely on Salt writing an undefined variable as a null.
    if (given instanceof Missing) return out.word('NULL');
    const value = given instanceof PyObject ? given.toData() : given;
    const nested = place.indent < 0 ? out.step : place.indent + out.step;
    if (!isCollection(value)) return this.#scalar(toScalar(value), { ...place, indent: nested });
    const anchor = this.#anchors.get(value);
    if (anchor) {
      if (this.#written.has(value)) return out.word(`*${anchor}`);
      this.#written.add(value);
      out.word(`&${anchor}`);
    }
    if (place.inFlow || this.#wantsBrackets(value)) return this.#flow(value, nested);
    if (value instanceof Dict) return this.#blockMapping(value, place.indent < 0 ? 0 : nested);
    const indent = place.indent < 0 ? 0 : place.inMapping ? place.indent : nested;
    for (const item of value) {
      out.indentTo(indent);
      out.bullet('-');
      this.#node(item, { indent, inFlow: false, isKey: false, inMapping: false });
    }
  }

  #wantsBrackets(value: Collection): boolean {
    const children = value instanceof Dict ? [...value].flat() : value;
    const isBare = (child: Value) =>
      !isCollection(child) && !(child instanceof Uint8Array) && !this.options.scalarStyle;
    return children.length === 0 || (this.options.flowStyle ?? children.every(isBare));
  }

  #blockMapping(dict: Dict, indent: number): void {
    const out = this.#out;
    for (const [key, value] of this.#entries(dict)) {
      const isKey = this.#isSimpleKey(key);
      out.indentTo(indent);
      if (!isKey) out.bullet('?');
      this.#node(key, { indent, inFlow: false, isKey, inMapping: false });
      if (isKey) out.attach(':');
      else {
        out.indentTo(indent);
        out.bullet(':');
      }
      this.#node(value, {
        indent,
        inFlow: false,
        isKey: false,
        inMapping: isKey || this.#anchors.has(value as Collection),
      });
    }
  }

  #flow(collection: Collection, indent: number): void {
    const out = this.#out;
    const place = { indent, inFlow: true, isKey: false, inMapping: false };
    const foldIfLong = () => out.column > out.width && out.indentTo(indent);
    const isDict = collection instanceof Dict;
    out.openBracket(isDict ? '{' : '[');
    (isDict ? this.#entries(collection) : collection.map((item) => [item])).forEach(([first = null, value], index) => {
      if (index > 0) out.attach(',');
      foldIfLong();
      if (value === undefined) return this.#node(first, place);
      const isKey = this.#isSimpleKey(first);
      if (!isKey) out.word('?');
      this.#node(first, { ...place, isKey });
      if (isKey) out.attach(':');
      else {
        foldIfLong();
        out.word(':');
      }
      this.#node(value, place);
    });
    out.attach(isDict ? '}' : ']');
  }

  #isSimpleKey(key: Value): boolean {
    if (isCollection(key)) return Array.isArray(key) && key.length === 0;
    const { text } = toScalar(key);
    return !/[\n\r\x85\u2028\u2029]/.test(text) && Buffer.byteLength(text) <= MAX_KEY_BYTES;
  }

  #scalar({ text, type }: Scalar, place: ScalarPlace): void {
    const wanted =
      type === 'binary' ? '|' : this.options.scalarStyle || (type === 'str' && looksTyped(text) ? "'" : '');
    const style = this.#out.styleFor(text, wanted, place);
    if (type !== 'str' && style !== '') this.#out.word(type === 'binary' ? '!!binary' : '!');
    this.#out.scalar(text, style, place);
  }
}

function isCollection(value: Value): value is Collection {
  return value instanceof Dict || Array.isArray(value);
}

function toScalar(value: Exclude<Value, Collection>): Scalar {
  if (value === null) return { type: 'null', text: 'null' };
  if (typeof value === 'boolean') return { type: 'bool', text: String(value) };
  if (value instanceof Uint8Array)
    return {
      type: 'binary',
      text: Buffer.from(value)
        .toString('base64')
        .replace(/.{1,76}/g, '$&\n'),
    };
  if (!isNumber(value)) return { type: 'str', text: typeof value === 'string' ? value : value.str() };
  if (!isFloat(value)) return { type: 'int', text: String(value) };
  const text = floatRepr(toNumber(value)).replace(/inf|nan/, '.$&');
  return { type: 'float', text: text.includes('.') ? text : text.replace('e', '.0e') };
}
