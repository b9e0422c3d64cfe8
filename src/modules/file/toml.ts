// Writes TOML. Libraries lay it out otherwise than Salt does, which would rewrite every file that it made.
import { dumpJson } from '../../lang/json.ts';
import { str } from '../../lang/repr.ts';
import { Dict, isNumber, typeName, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';

function quote(text: string): string {
  return dumpJson(text, { ensureAscii: false }).replaceAll('\x7f', '\\u007f');
}

function keyOf(key: Value): string {
  return /^[\w-]+$/.test(str(key)) ? str(key) : quote(str(key));
}

function inline(value: Value): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'boolean' || isNumber(value)) return str(value).toLowerCase();
  if (Array.isArray(value)) return `[${value.map((item) => ` ${inline(item)},`).join('')}]`;
  if (value instanceof Dict)
    return `{ ${Array.from(value, ([key, item]) => `${keyOf(key)} = ${inline(item)}`).join(', ')} }`;
  throw new BrineError('argument.invalid', `TOML cannot hold this ${typeName(value)}`);
}

function isTableList(value: Value): value is Dict[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => item instanceof Dict);
}

/** A table's plain keys and lists of tables, then its inner tables, level by level. None is left out. */
function blocksOf(root: Dict, rootPath: readonly string[], rootHeader: string): string[] {
  const blocks: string[] = [];
  const queue = [{ table: root, path: rootPath, header: rootHeader }];
  for (const { table, path, header } of queue) {
    const [pairs, lists]: [string[], string[]] = [[], []];
    const queued = queue.length;
    for (const [key, value] of table) {
      const inner = [...path, keyOf(key)];
      if (value instanceof Dict) queue.push({ table: value, path: inner, header: `[${inner.join('.')}]\n` });
      else if (isTableList(value)) lists.push(...value.map((each) => entryOf(each, inner)));
      else if (value !== null) pairs.push(`${keyOf(key)} = ${inline(value)}\n`);
    }
    const body = pairs.join('') + lists.join('');
    // A table that holds only tables is implied by their headers.
    if (table === root || body || queue.length === queued) blocks.push(header + body);
  }
  return blocks;
}

function entryOf(table: Dict, path: readonly string[]): string {
  const [own, ...inner] = blocksOf(table, path, `[[${path.join('.')}]]\n`);
  return `${own}\n${inner.join('')}`;
}

export function dumpToml(data: Dict): string {
  return blocksOf(data, [], '').reduce((text, block) => text + (!text || text.endsWith('\n\n') ? '' : '\n') + block);
}
