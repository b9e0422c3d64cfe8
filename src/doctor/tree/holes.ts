// A hole stands in a sketch for text that only rendering can tell. YAML reads one as a plain word.
import { Dict, type Value } from '../../lang/values.ts';

const HOLE = /\ue000\d+\ue001/g;

/** Numbered, since two keys with holes need not be the same key. */
export const hole = (number: number) => `\ue000${number}\ue001`;

export const isHole = (text: string) => /^\ue000\d+\ue001$/.test(text);

export function hasHole(value: Value | undefined): boolean {
  if (typeof value === 'string') return value.includes('\ue000');
  if (value instanceof Dict) return [...value].some(([key, item]) => hasHole(key) || hasHole(item));
  return Array.isArray(value) && value.some(hasHole);
}

export const showHoles = (text: string) => text.replace(HOLE, '{{...}}');

/** The pieces of a text that are written out. */
export const writtenParts = (text: string) => text.split(HOLE);

/** Whether filling the holes of `pattern` can give `text`. */
export function mayBecome(pattern: string, text: string): boolean {
  const [first = '', ...parts] = writtenParts(pattern);
  const last = parts.pop();
  if (last === undefined) return pattern === text;
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}
