// Reads logrotate's configuration with its includes, and edits one directive in place.
import { join } from 'node:path';
import { splitLines } from '../../lang/difflib.ts';
import { str } from '../../lang/repr.ts';
import { splitWords } from '../../lang/shlex.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { listSystemFolder } from '../../system/read.ts';
import { readTextFile, saveText, type TextFile, withFinalNewline } from '../file/edits/text-file.ts';
import { isDirectory, isFile } from '../file/paths.ts';

interface Place {
  readonly file: TextFile;
  /** Indexes of lines: the first, and the one after the last. */
  readonly start: number;
  readonly end: number;
}

interface Directive extends Place {
  readonly value: Value;
}

/** Its place is its closing brace. */
interface Stanza extends Place {
  readonly directives: Map<string, Directive>;
}

export interface Config {
  readonly main: TextFile;
  readonly globals: Map<string, Directive>;
  readonly stanzas: Map<string, Stanza>;
  /** The keys that each included file sets. */
  readonly includes: Map<string, string[]>;
}

const SCRIPT = /^(prerotate|postrotate|firstaction|lastaction|preremove)$/;
/** logrotate skips backups and the leavings of package managers. */
const TABOO = /(,v|~|\.(bak|cfsaved|disabled|dpkg-\w+|new|old|orig|rpm\w+|swp|ucf-\w+))$/;

export const intIfPossible = (value: Value): Value =>
  typeof value === 'string' && /^[+-]?\d{1,15}$/.test(value) ? Number(value) : value;

export function readConfig(path: string): Config {
  const config: Config = { main: readTextFile(path), globals: new Map(), stanzas: new Map(), includes: new Map() };
  readInto(config, config.main, new Set());
  return config;
}

function readInto(config: Config, file: TextFile, seen: Set<string>): string[] {
  if (seen.has(file.path)) return [];
  seen.add(file.path);
  const lines = splitLines(file.text).map((line) => line.trim());
  const keys: string[] = [];
  let [paths, open]: [string[], Map<string, Directive> | undefined] = [[], undefined];
  for (let start = 0; start < lines.length; start++) {
    const line = lines[start]!;
    if (line === '' || line.startsWith('#')) continue;
    if (open && line.startsWith('}')) {
      for (const path of paths) config.stanzas.set(path, { file, start, end: start, directives: open });
      keys.push(...paths);
      [paths, open] = [[], undefined];
    } else if (!open && /^[/"'~{]/.test(line)) {
      paths.push(...splitWords(line.replace(/\{.*/, '')));
      if (line.includes('{')) open = new Map();
    } else {
      const [key = '', ...words] = line.split(/[\s=]+/);
      const end = SCRIPT.test(key) ? lines.indexOf('endscript', start) + 1 || lines.length : start + 1;
      (open ?? config.globals).set(key, {
        file,
        start,
        end,
        value: words.length > 0 ? intIfPossible(words.join(' ')) : true,
      });
      if (!open) keys.push(key);
      if (key === 'include') include(config, words.join(' '), seen);
      start = end - 1;
    }
  }
  return keys;
}

function include(config: Config, path: string, seen: Set<string>): void {
  const names = isDirectory(path)
    ? listSystemFolder(path)
        .filter((name) => !TABOO.test(name))
        .sort()
    : [''];
  for (const name of names.filter((each) => isFile(join(path, each))))
    config.includes.set(name || path, readInto(config, readTextFile(join(path, name)), seen));
}

export function describeDirectives(directives: ReadonlyMap<string, Directive>): Dict {
  return new Dict(Array.from(directives, ([key, { value }]) => [key, value]));
}

/** False if it is not set. */
export function valueOf(config: Config, stanza: string | undefined, key: string): Value {
  return (stanza === undefined ? config.globals : config.stanzas.get(stanza)?.directives)?.get(key)?.value ?? false;
}

/** True sets a directive without a value, and False removes it. Returns the way to save the change. */
export function editDirective(config: Config, path: string | undefined, key: string, value: Value): () => void {
  const text = value === true ? key : `${key} ${str(value)}`;
  if (!/^\w+( .*)?$/.test(text) || !/^.*$/.test(path ?? '') || (SCRIPT.test(key) && value !== false))
    throw new BrineError('argument.invalid', `${JSON.stringify(text)} is not a one-line directive of logrotate`);
  if (path === undefined ? config.stanzas.has(key) : config.globals.has(path))
    throw new BrineError(
      'argument.invalid',
      `'setting' is needed for a stanza, and only for one: see '${path ?? key}'`,
    );
  const stanza = path === undefined ? undefined : config.stanzas.get(path);
  const old = (path === undefined ? config.globals : stanza?.directives)?.get(key);
  const { file, start, end } = old ?? stanza ?? { file: config.main, start: 0, end: 0 };
  const lines = splitLines(withFinalNewline(file.text));
  const indent = old ? /^\s*/.exec(lines[start]!)![0] : path === undefined ? '' : '    ';
  const line = value === 0 || isTruthy(value) ? `${indent}${text}\n` : '';
  if (path !== undefined && !stanza) lines.push(line && `${/\s/.test(path) ? `"${path}"` : path} {\n${line}}\n`);
  else lines.splice(start, end - start, line);
  return () => saveText(file, lines.join(''));
}
