// Python's str() and repr().
import { Dict, isFloat, isNumber, PyObject, toNumber, Tuple, type Value } from './values.ts';

export function str(value: Value): string {
  if (typeof value === 'string') return value;
  return value instanceof PyObject ? value.str() : repr(value);
}

export function repr(value: Value, enclosing: readonly Value[] = []): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') return quote(value, /[\\'\p{C}\p{Z}]/gu);
  if (isNumber(value)) return isFloat(value) ? floatRepr(toNumber(value)) : String(value);
  if (value instanceof Uint8Array) return `b${quote(Buffer.from(value).toString('latin1'), /[\\']|[^ -~]/g)}`;
  if (value instanceof PyObject) return value.repr();
  if (enclosing.includes(value)) return value instanceof Dict ? '{...}' : '[...]';
  const inside = [...enclosing, value];
  if (value instanceof Dict) {
    return `{${Array.from(value, ([key, item]) => `${repr(key, inside)}: ${repr(item, inside)}`).join(', ')}}`;
  }
  const items = value.map((item) => repr(item, inside)).join(', ');
  if (!(value instanceof Tuple)) return `[${items}]`;
  return value.length === 1 ? `(${items},)` : `(${items})`;
}

export function floatRepr(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const ESCAPES = new Map(Object.entries({ '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t', ' ': ' ' }));

function quote(text: string, special: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(special, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : character;
    return ESCAPES.get(character) ?? escapeCodePoint(character.codePointAt(0) ?? 0);
  });
  return mark + body + mark;
}

function escapeCodePoint(code: number): string {
  const hex = code.toString(16);
  if (code < 0x100) return `\\x${hex.padStart(2, '0')}`;
  return code < 0x10000 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
