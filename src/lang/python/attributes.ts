// `value.name` and `value[key]`: the only ways from one value to another, so they decide what a template can reach.
import {
  andThen,
  Dict,
  int,
  isFloat,
  isNumber,
  type MaybePromise,
  PyObject,
  toNumber,
  Tuple,
  tuple,
  type Value,
} from '../values.ts';
import { asDict, asInt, asText, boundMethod, method, settled, table, valueError } from './arguments.ts';
import { DICT_METHODS, LIST_METHODS, ORDERED_DICT_METHODS, TUPLE_METHODS } from './containers.ts';
import { braceFormat } from './format.ts';
import { checkTextLength } from './limits.ts';
import { exactRatio, isWhole } from './numbers.ts';
import { bitLength, hashable } from './operators.ts';
import { codePoints } from './sequences.ts';
import { BYTES_METHODS, TEXT_METHODS } from './text.ts';

/** A tuple whose items also have names. */
export class NamedTuple extends Tuple {
  names: readonly string[] = [];
}

const fieldOf = (owner: Value, key: Value) => settled(itemOrAttribute(owner, key));

function translationTable(from: Value, to: Value = null, dropped: Value = ''): Dict {
  const codes = (text: Value) => Array.from(asText(text), (point) => point.codePointAt(0)!);
  if (to === null)
    return new Dict([...asDict(from)].map(([key, value]) => [typeof key === 'string' ? codes(key)[0]! : key, value]));
  const [sources, targets] = [codes(from), codes(to)];
  if (sources.length !== targets.length) throw valueError('the first two texts must be equally long');
  const mapping = new Dict(sources.map((code, index) => [code, targets[index]!]));
  for (const code of codes(dropped)) mapping.set(code, null);
  return mapping;
}

const LOOKING_TEXT_METHODS = table<string>({
  format: (text, args, kwargs) => braceFormat(text, args, kwargs, fieldOf),
  format_map: method('mapping', (text, mapping) => braceFormat(text, [], asDict(mapping), fieldOf)),
  maketrans: method('x y? z?', (_text, from, to, dropped) => translationTable(from, to, dropped)),
  translate: method('table', (text, mapping) =>
    text.replace(/[^]/gu, (point) => {
      const target = asDict(mapping).get(point.codePointAt(0)!);
      if (target === undefined) return point;
      return typeof target === 'number' ? String.fromCodePoint(target) : asText(target ?? '');
    }),
  ),
});

const INT_METHODS = table<bigint>({
  as_integer_ratio: method('', (value) => tuple([int(value), 1])),
  bit_count: method('', (value) => value.toString(2).replace(/[-0]/g, '').length),
  bit_length: method('', bitLength),
  conjugate: method('', (value) => int(value)),
  to_bytes: method('length? byteorder?', (value, length = 1, order = 'big') => {
    checkTextLength(asInt(length));
    if (value < 0n || bitLength(value) > asInt(length) * 8)
      throw valueError('the number does not fit in that many bytes');
    const bytes = Buffer.from(value.toString(16).padStart(asInt(length) * 2, '0'), 'hex');
    return order === 'little' ? bytes.reverse() : bytes;
  }),
});

const FLOAT_METHODS = table<number>({
  as_integer_ratio: method('', (value) => {
    if (!Number.isFinite(value)) throw valueError('infinity and NaN have no ratio');
    const [numerator, denominator] = exactRatio(value);
    return tuple([int(value < 0 ? -numerator : numerator), int(denominator)]);
  }),
  is_integer: method('', (value) => Number.isInteger(value)),
});

export function attribute(owner: Value, name: string): MaybePromise<Value | undefined> {
  if (owner instanceof Dict) {
    return (
      boundMethod(DICT_METHODS, owner, name) ??
      (owner.isOrdered ? boundMethod(ORDERED_DICT_METHODS, owner, name) : undefined)
    );
  }
  if (typeof owner === 'string')
    return boundMethod(TEXT_METHODS, owner, name) ?? boundMethod(LOOKING_TEXT_METHODS, owner, name);
  if (owner instanceof PyObject) return owner.getAttribute?.(name);
  if (owner instanceof NamedTuple && owner.names.includes(name)) return owner[owner.names.indexOf(name)];
  if (Array.isArray(owner)) return boundMethod(owner instanceof Tuple ? TUPLE_METHODS : LIST_METHODS, owner, name);
  if (owner instanceof Uint8Array) return boundMethod(BYTES_METHODS, owner, name);
  if (isNumber(owner) && isFloat(owner))
    return name === 'real' ? owner : boundMethod(FLOAT_METHODS, toNumber(owner), name);
  if (!isWhole(owner)) return undefined;
  if (name === 'real' || name === 'numerator') return int(BigInt(owner));
  if (name === 'imag' || name === 'denominator') return name === 'imag' ? 0 : 1;
  return boundMethod(INT_METHODS, BigInt(owner), name);
}

export function item(owner: Value, key: Value): MaybePromise<Value | undefined> {
  if (owner instanceof Dict) {
    const isUnhashable = key instanceof Dict || (Array.isArray(key) && !(key instanceof Tuple));
    return isUnhashable ? undefined : owner.get(hashable(key));
  }
  if (owner instanceof PyObject) return owner.getItem?.(key);
  if (!isWhole(key)) return undefined;
  if (typeof owner === 'string') return codePoints(owner).at(Number(key));
  return Array.isArray(owner) || owner instanceof Uint8Array ? owner.at(Number(key)) : undefined;
}

/** Jinja's `owner.name`. */
export function attributeOrItem(owner: Value, name: string): MaybePromise<Value | undefined> {
  return andThen(attribute(owner, name), (found) => (found === undefined ? item(owner, name) : found));
}

/** Jinja's `owner[key]`. */
export function itemOrAttribute(owner: Value, key: Value): MaybePromise<Value | undefined> {
  return andThen(item(owner, key), (found) =>
    found === undefined && typeof key === 'string' ? attribute(owner, key) : found,
  );
}
