// `text % values` and `text.format(...)`.
import { floatRepr, repr, str } from '../repr.ts';
import { Dict, isNumber, PyError, toNumber, Tuple, typeName, type Value } from '../values.ts';
import { asFloat, asInt, expected, refuse, typeError, valueError } from './arguments.ts';
import { checkTextLength, repeatText } from './limits.ts';
import { fixed, isNegative, isWhole, significant, truncate } from './numbers.ts';
import { lengthOf, slice } from './sequences.ts';

interface Spec {
  readonly fill: string;
  /** `=` puts the padding between the sign and the digits. */
  readonly align: string;
  readonly sign: string;
  readonly isAlternate: boolean;
  readonly width: number;
  readonly grouping: string;
  readonly precision: number | undefined;
  readonly type: string;
}

const RADIXES = new Map(Object.entries({ b: 2, o: 8, x: 16, X: 16, d: 10, n: 10, '': 10 }));

function pad(prefix: string, body: string, { fill, align, width }: Spec): string {
  const missing = width - prefix.length - lengthOf(body);
  if (missing <= 0) return prefix + body;
  if (align === '=') return prefix + repeatText(fill, missing) + body;
  const before = align === '<' ? 0 : align === '^' ? Math.floor(missing / 2) : missing;
  return repeatText(fill, before) + prefix + body + repeatText(fill, missing - before);
}

function formatText(text: string, spec: Spec): string {
  return pad('', spec.precision === undefined ? text : str(slice(text, 0, spec.precision, null)), spec);
}

function finishNumber(isBelowZero: boolean, base: string, digits: string, tail: string, spec: Spec): string {
  const prefix = (isBelowZero ? '-' : spec.sign.replace('-', '')) + base;
  if (!spec.grouping || !digits) return pad(prefix, digits + tail, spec);
  checkTextLength(spec.width);
  const size = /[boxX]/.test(spec.type) ? 4 : 3;
  const room = spec.fill === '0' && spec.align === '=' ? spec.width - prefix.length - tail.length : 0;
  const padded = digits.padStart(room - Math.floor((room - 1) / (size + 1)), '0');
  const groups: string[] = [];
  for (let end = padded.length; end > 0; end -= size) groups.push(padded.slice(Math.max(0, end - size), end));
  return pad(prefix, groups.reverse().join(spec.grouping) + tail, spec);
}

function formatInteger(value: bigint, spec: Spec): string {
  const radix = RADIXES.get(spec.type) ?? 10;
  checkTextLength(spec.precision ?? 0);
  const digits = (value < 0n ? -value : value).toString(radix).padStart(spec.precision ?? 0, '0');
  const base = spec.isAlternate && radix !== 10 ? `0${spec.type}` : '';
  return finishNumber(value < 0n, base, spec.type === 'X' ? digits.toUpperCase() : digits, '', spec);
}

function scientific(value: number, places: number): string {
  const [digits, exponent] = significant(value, places + 1);
  const power = `${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
  return `${digits[0]}${places > 0 ? '.' : ''}${digits.slice(1)}e${power}`;
}

function general(value: number, { type, precision, isAlternate }: Spec): string {
  if (type === '' && precision === undefined) return floatRepr(Math.abs(value));
  const count = Math.max(1, precision ?? 6);
  const [, exponent] = significant(value, count);
  // Without a type there is always a decimal place, which takes the room of one digit.
  const isFixed = exponent >= -4 && exponent < (type === '' ? count - 1 : count);
  const text = isFixed ? fixed(value, count - 1 - exponent) : scientific(value, count - 1);
  const short = isAlternate ? text : text.replace(/(\.\d*?)0*(?=e|$)/, '$1').replace(/\.(?=e|$)/, '');
  return type === '' && /^\d+$/.test(short) ? `${short}.0` : short;
}

function formatFloat(given: number, spec: Spec): string {
  const type = spec.type.toLowerCase();
  const value = type === '%' ? given * 100 : given;
  let text: string;
  if (!Number.isFinite(value)) text = Number.isNaN(value) ? 'nan' : 'inf';
  else if (type === 'f' || type === '%') text = fixed(value, spec.precision ?? 6);
  else text = type === 'e' ? scientific(value, spec.precision ?? 6) : general(value, spec);
  if (spec.isAlternate && !text.includes('.')) text = text.replace(/^\d+/, '$&.');
  if (type !== spec.type) text = text.toUpperCase();
  const digits = /^\d*/.exec(text)![0];
  return finishNumber(isNegative(value), '', digits, text.slice(digits.length) + (type === '%' ? '%' : ''), spec);
}

function character(value: Value): string {
  if (typeof value === 'string' && lengthOf(value) === 1) return value;
  const code = asInt(value);
  if (code < 0 || code > 0x10ffff) throw valueError('there is no character with that number');
  return String.fromCodePoint(code);
}

function convert(value: Value, conversion: string): string {
  if (conversion === 's') return str(value);
  if (conversion === 'r') return repr(value);
  if (conversion !== 'a') throw valueError('a conversion must be !s, !r or !a');
  return repr(value).replace(/[^\0-\x7f]/gu, (wide) => {
    const hex = wide.codePointAt(0)!.toString(16);
    return hex.length === 2
      ? `\\x${hex}`
      : hex.length <= 4
        ? `\\u${hex.padStart(4, '0')}`
        : `\\U${hex.padStart(8, '0')}`;
  });
}

const PERCENT_FIELD = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;

export function percentFormat(template: string, values: Value): string {
  const positional = values instanceof Tuple ? values : [values];
  let used = 0;
  const next = (): Value => {
    if (used >= positional.length) throw typeError('the format has more fields than there are values');
    return positional[used++]!;
  };
  const named = (key: string): Value => {
    const value = (values instanceof Dict ? values : expected('a dict for named fields', values)).get(key);
    if (value === undefined) throw new PyError('KeyError', `there is no value for the field '${key}'`);
    used = 1;
    return value;
  };
  const field = (
    whole: string,
    key: string | undefined,
    flags: string,
    size: string,
    places: string | undefined,
    type: string,
  ) => {
    if (whole === '%%') return '%';
    const width = size === '*' ? asInt(next()) : Number(size);
    const precision = places === '*' ? Math.max(0, asInt(next())) : places === undefined ? undefined : Number(places);
    const value = key === undefined ? next() : named(key);
    const isLeft = flags.includes('-') || width < 0;
    const isZeroed = flags.includes('0') && !isLeft && !'srac'.includes(type);
    const spec: Spec = {
      fill: isZeroed ? '0' : ' ',
      align: isLeft ? '<' : isZeroed ? '=' : '>',
      sign: flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '',
      isAlternate: flags.includes('#'),
      width: Math.abs(width),
      grouping: '',
      precision,
      type,
    };
    if (/[sra]/.test(type)) return formatText(convert(value, type), spec);
    if (type === 'c') return pad('', character(value), spec);
    if (/[diu]/.test(type)) return formatInteger(BigInt(truncate(value)), spec);
    if (/[oxX]/.test(type))
      return formatInteger(isWhole(value) ? BigInt(value) : expected('a whole number', value), spec);
    if (/[efg]/i.test(type)) return formatFloat(asFloat(value), spec);
    throw valueError('the format has a % that starts no known field; write %% for a percent sign');
  };
  const text = template.replace(PERCENT_FIELD, field);
  // Python takes anything that can be indexed for a mapping, and lets a mapping go unused.
  const mayGoUnused = values instanceof Dict || (Array.isArray(values) && !(values instanceof Tuple));
  if (used < positional.length && !mayGoUnused) refuse('the format has fewer fields than there are values', values);
  return text;
}

const FORMAT_SPEC = /^(?:(.)?([<>=^]))?([-+ ]?)(#?)(0?)(\d*)([,_]?)(?:\.(\d+))?(.?)$/su;

/** `format(value, spec)`. */
export function formatValue(value: Value, specText: string): string {
  if (specText === '') return str(value);
  const isText = typeof value === 'string';
  const invalid = () => valueError(`the format ':${specText}' does not suit ${typeName(value)}`);
  if (!isText && !isNumber(value) && typeof value !== 'boolean') return refuse(invalid().message, value);
  const parts = FORMAT_SPEC.exec(specText);
  if (!parts) throw invalid();
  const [, fill, align, sign = '', alternate, zero, width, grouping = '', precision, type = ''] = parts;
  const spec: Spec = {
    fill: fill ?? (zero ? '0' : ' '),
    align: align ?? (isText ? '<' : zero ? '=' : '>'),
    sign,
    isAlternate: alternate === '#',
    width: Number(width),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  };
  if (isText) {
    if (!/^s?$/.test(type) || sign || alternate || grouping || align === '=') throw invalid();
    return formatText(value, spec);
  }
  if ((grouping === ',' && /[boxX]/.test(type)) || (grouping && /[cn]/.test(type))) throw invalid();
  if (isWhole(value) && (RADIXES.has(type) || type === 'c')) {
    if (precision !== undefined || (type === 'c' && (sign || alternate))) throw invalid();
    return type === 'c' ? pad('', character(value), spec) : formatInteger(BigInt(value), spec);
  }
  if (!/^[eEfFgGn%]?$/.test(type)) throw invalid();
  return formatFloat(toNumber(value), spec);
}

const BRACE_FIELD = /\{\{|\}\}|\{((?:\[[^\]]*\]|[^{}!:[])*)(?:!(.))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/gs;

export function braceFormat(
  template: string,
  args: readonly Value[],
  kwargs: Dict,
  member: (owner: Value, key: Value) => Value | undefined,
): string {
  let automatic = 0;
  let isNumbered = false;
  const lookUp = (path: string): Value => {
    const name = /^[^.[]*/.exec(path)![0];
    isNumbered ||= /^\d+$/.test(name);
    let value = /^\d*$/.test(name) ? args[name === '' ? automatic++ : Number(name)] : kwargs.get(name);
    if (isNumbered && automatic > 0) throw valueError('a format cannot mix {} with numbered fields');
    for (const [, attribute, key = ''] of path.slice(name.length).matchAll(/\.([^.[]*)|\[([^\]]*)\]/g)) {
      if (value !== undefined) value = member(value, attribute ?? (/^\d+$/.test(key) ? Number(key) : key));
    }
    if (value === undefined) throw new PyError('KeyError', `there is no value for the field {${path}}`);
    return value;
  };
  const expand = (text: string): string =>
    text.replace(BRACE_FIELD, (whole, path?: string, conversion?: string, spec?: string) => {
      if (whole.length === 1) throw valueError(`the format has a single '${whole}'; write it twice to keep it`);
      if (path === undefined) return whole[0]!;
      const value = lookUp(path);
      return formatValue(conversion === undefined ? value : convert(value, conversion), expand(spec ?? ''));
    });
  return expand(template);
}
