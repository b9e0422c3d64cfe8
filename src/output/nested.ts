// The default layout: one value a line, indented by depth.
import { isUtf8 } from 'node:buffer';
import { compare, compareText } from '../lang/compare.ts';
import { repr, str } from '../lang/repr.ts';
import { Dict, isNumber, PyObject, type Value } from '../lang/values.ts';
import { linesOf, type Paint } from './style.ts';

export function nestedLines(data: Value, paint: Paint, { indent = 0, isFailure = false } = {}): string[] {
  const lines: string[] = [];
  const [keyColour, listColour] = isFailure ? (['red', 'red'] as const) : (['cyan', 'green'] as const);
  const show = (value: Value, depth: number, bullet: string): void => {
    const margin = ' '.repeat(depth);
    if (value instanceof PyObject) {
      show(value.toData(), depth, bullet);
    } else if (value instanceof Dict) {
      if (depth > 0) lines.push(margin + paint(keyColour, '----------'));
      for (const [key, item] of sortedEntries(value)) {
        lines.push(`${margin}${paint(keyColour, str(key))}:`);
        show(item, depth + 4, '');
      }
    } else if (Array.isArray(value)) {
      for (const item of value) {
        const isContainer = Array.isArray(item) || item instanceof Dict;
        if (isContainer) lines.push(margin + paint(listColour, '|_'));
        show(item, isContainer ? depth + 2 : depth, '- ');
      }
    } else if (typeof value === 'string' || value instanceof Uint8Array) {
      const text = typeof value === 'string' ? value : isUtf8(value) ? Buffer.from(value).toString() : repr(value);
      for (const [index, line] of linesOf(text).entries()) {
        lines.push(margin + paint('green', (index === 0 ? bullet : ' '.repeat(bullet.length)) + line));
      }
    } else {
      lines.push(margin + paint('lightYellow', bullet + repr(value)));
    }
  };
  show(data, indent, '');
  return lines;
}

export function sortedEntries(data: Dict): [Value, Value][] {
  const entries = [...data];
  const byNumber = entries.every(([key]) => isNumber(key));
  return entries.sort(([left], [right]) => (byNumber ? compare(left, right) : compareText(str(left), str(right))));
}
