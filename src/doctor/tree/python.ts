// Reads a tree's Python for what it takes from Salt. It is never run.
import { pythonSources } from '../../extensions/python/sources.ts';
import type { Checker } from './checker.ts';

const SOURCES = pythonSources([]);
const RENAMED = new Map(
  Array.from(SOURCES['_brine/imports.py']!.matchAll(/"?(\w+)"?[:=] ?"(\w+)"/g), ([, from = '', to = '']) => [from, to]),
);
const COMMENT_OR_TEXT = /#.*|("""|''')(?:\\[^]|[^\\])*?(?:\1|$)|(["'])(?:\\[^]|[^\\\n])*?(?:\2|(?=\n)|$)/g;
const IMPORT =
  /^[ \t]*(?:from[ \t]+(salt\b[\w.]*)[ \t]+import[ \t]*(\([^)]*\)|(?:\\\n|.)*)|import[ \t]+((?:\\\n|.)*))/gm;

/** With comments and the insides of strings blanked, so that every character keeps its place. */
export function codeOf(text: string): string {
  return text.replace(COMMENT_OR_TEXT, (found) => {
    const blank = found.replace(/[^\n]/g, ' ');
    return found.startsWith('#') ? blank : `"${blank.slice(1)}`;
  });
}

function sourceOf(parts: readonly string[]): string | undefined {
  return SOURCES[`${parts.join('/')}.py`] ?? SOURCES[`${parts.join('/')}/__init__.py`];
}

/** The start of a dotted name that Brine's `salt` package lacks, if it lacks any. */
function missingPart({ features }: Checker, dotted: string): string | undefined {
  const parts = dotted.split('.');
  const [, second, file, member] = parts;
  if (second === 'modules' || second === 'states') {
    const [sort, known] =
      second === 'modules' ? (['function', features.functions] as const) : (['state', features.states] as const);
    if (file === undefined) return undefined;
    const module = RENAMED.get(file) ?? file;
    if (!features.hasModule(sort, module)) return parts.slice(0, 3).join('.');
    const name = `${module}.${member}`;
    return member === undefined || known.has(name) || SOURCES['_brine/imports.py']!.includes(`"${name}"`)
      ? undefined
      : parts.slice(0, 4).join('.');
  }
  let length = 1;
  while (length < parts.length && sourceOf(parts.slice(0, length + 1)) !== undefined) length++;
  const next = parts[length];
  if (next === undefined || next === '*') return undefined;
  const definition = new RegExp(
    String.raw`^(?:(?:def|class) ${next}\b|(?:\w+ = |\w+, )*${next}\b[\w, ]*[:=]|(?:from \S+ )?import .*\b${next}\b)`,
    'm',
  );
  return definition.test(sourceOf(parts.slice(0, length))!) ? undefined : parts.slice(0, length + 1).join('.');
}

/** Whether the statement at this offset stands right under `try:`. */
function isTried(code: string, offset: number): boolean {
  const before = code
    .slice(0, code.indexOf('\n', offset) + 1 || undefined)
    .trimEnd()
    .split('\n');
  const indent = before.pop()!.search(/\S/);
  return /^\s*try\s*:/.test(before.findLast((line) => /\S/.test(line) && line.search(/\S/) < indent) ?? '');
}

export function checkPython(checker: Checker, file: string, given: string): void {
  const { features, findings } = checker;
  const text = given.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const code = codeOf(text);
  const placeAt = (offset: number) => ({ file, line: code.slice(0, offset).split('\n').length });
  const handled = new Set<string>();
  const check = (dotted: string, offset: number, isOptional = false) => {
    const missing = missingPart(checker, dotted);
    if (missing === undefined || handled.has(missing)) return;
    handled.add(missing);
    if (isOptional)
      findings.unjudged(
        placeAt(offset),
        'imports that Python code may do without',
        `Brine does not provide ${missing}`,
      );
    else findings.unsupported(placeAt(offset), `import ${missing}`, `Brine does not provide ${missing}`);
  };

  let importsSalt = false;
  for (const { 1: from, 2: members, 3: modules, index } of code.matchAll(IMPORT)) {
    for (const item of (members ?? modules ?? '').split(';')[0]!.split(',')) {
      const name = /[\w.]+|\*/.exec(item)?.[0];
      if (!name || (!from && !/^salt(\.|$)/.test(name))) continue;
      importsSalt ||= !from;
      check(from ? `${from}.${name}` : name, index, isTried(code, index));
    }
  }
  const rest = code.replace(IMPORT, (found) => ' '.repeat(found.length));
  if (importsSalt) for (const { 0: dotted, index } of rest.matchAll(/(?<![\w.])salt(?:\.\w+)+/g)) check(dotted, index);

  const isRunner = /(^|\/)_?runners\//.test(file);
  for (const { 1: table, 2: name = '', index } of text.matchAll(
    /__(salt|states|utils)__\[\s*["'](\w+\.\w+)["']\s*\]/g,
  )) {
    if (code[index] !== '_' || new RegExp(`["']${name}["'] +(not +)?in +__`).test(text)) continue;
    if (table !== 'utils')
      features.require(table === 'states' ? 'state' : isRunner ? 'runner' : 'function', name, placeAt(index));
    else if (!features.extensions.some((each) => each.kind === 'utils' && each.mayProvide(name.split('.')[0]!, false)))
      check(`salt.utils.${name}`, index);
  }
  for (const { 1: name = '', index } of code.matchAll(/(?<![\w.])(__[a-z_]+__)(?:\[|\.get\(|\.fire_event\()/g)) {
    const isThere = Object.values(SOURCES).some((source) => source.includes(name)) || name === '__builtins__';
    if (!isThere && !new RegExp(String.raw`^\s*${name}\s*[:=]`, 'm').test(code))
      findings.unsupported(placeAt(index), `variable ${name}`, `Brine does not provide ${name}`);
  }
}
