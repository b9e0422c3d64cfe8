// Reads and edits interfaces(5) files. Whatever belongs to other interfaces stays as it is, comments included.
import { basename, dirname, join, resolve } from 'node:path';
import { listSystemFolder } from '../../system/read.ts';
import { expandGlob } from '../file/glob.ts';
import { isFile } from '../file/paths.ts';
import { readConfig } from './change.ts';

interface Stanza {
  /** Of its first line. Empty for comments and blank lines between stanzas. */
  readonly words: string[];
  text: string;
}

const KEYWORD = /^(iface|mapping|auto|allow-\S+|rename|source|source-dir\w*|no-auto-down|no-scripts)$/;
const SELECTORS = ['auto', 'allow-auto', 'allow-hotplug'];

const wordsOf = (line: string) => line.replace(/\\\r?\n/g, ' ').match(/\S+/g) ?? [];
const logicalLines = (text: string) => text.match(/[ \t]*#.*\n?|(?:\\\r?\n|[^\n])+\n?|\n/g) ?? [];
const isBlank = ([first = '#']: readonly string[]) => first.startsWith('#');

/** The texts of the result add up to the input. */
export function parseStanzas(text: string): Stanza[] {
  const stanzas: Stanza[] = [];
  let gap = '';
  for (const line of logicalLines(text)) {
    const words = wordsOf(line);
    if (isBlank(words)) {
      gap += line;
      continue;
    }
    const open = KEYWORD.test(words[0]!) ? undefined : stanzas.at(-1);
    if (open) open.text += gap + line;
    else stanzas.push({ words: [], text: gap }, { words, text: line });
    gap = '';
  }
  return [...stanzas, { words: [], text: gap }];
}

/** A file and all that it sources, by path. */
export function readWithSources(path: string, found = new Map<string, string>()): Map<string, string> {
  if (found.has(path)) return found;
  found.set(path, readConfig(path) ?? '');
  for (const { words } of parseStanzas(found.get(path)!)) {
    if (!words[0]?.startsWith('source')) continue;
    const matches = words.slice(1).flatMap((pattern) => expandGlob(resolve(dirname(path), pattern)));
    const inFolder = (folder: string) =>
      listSystemFolder(folder)
        .map((name) => join(folder, name))
        .filter((each) => /^[\w-]+$/.test(basename(each)));
    for (const file of (words[0] === 'source' ? matches : matches.flatMap(inFolder)).filter(isFile))
      readWithSources(file, found);
  }
  return found;
}

const defines = ({ words }: Stanza, name: string) => words[0] === 'iface' && words[1] === name;
const selects = ({ words }: Stanza, name: string) => SELECTORS.includes(words[0] ?? '') && words.includes(name, 1);

export function definesInterface(text: string, name: string): boolean {
  return parseStanzas(text).some((stanza) => defines(stanza, name));
}

/** One interface's lines from these files, in the layout that Brine writes. */
export function describeInterface(texts: Iterable<string>, name: string): string {
  const stanzas = [...texts].flatMap(parseStanzas);
  const selectors = stanzas
    .filter((each) => selects(each, name))
    .map(({ words }) => words[0]!.replace('allow-auto', 'auto'));
  const heads = ['auto', 'allow-hotplug'].filter((each) => selectors.includes(each)).map((each) => `${each} ${name}\n`);
  const bodies = stanzas
    .filter((stanza) => defines(stanza, name))
    .flatMap(({ text }) => logicalLines(text).filter((line) => !isBlank(wordsOf(line))))
    .map((line) => line.replace(/\\\r?\n/g, ' ').trim())
    .map((line) => (/^iface\s/.test(line) ? `${wordsOf(line).join(' ')}\n` : `    ${line.replace(/\s+/, ' ')}\n`));
  return [...heads, ...bodies].join('');
}

/** Puts `replacement` where the interface was defined, or else at the end. An empty one only removes. */
export function replaceInterface(text: string, name: string, replacement: string): string {
  const stanzas = parseStanzas(text);
  const place = stanzas.findIndex((stanza) => defines(stanza, name));
  const kept = stanzas.map((stanza, index) => {
    if (defines(stanza, name)) return index === place ? replacement : '';
    if (!selects(stanza, name)) return stanza.text;
    const others = stanza.words.filter((word, position) => position === 0 || word !== name);
    return others.length > 1 ? `${others.join(' ')}\n` : '';
  });
  return place >= 0 || !replacement ? kept.join('') : appendStanza(kept.join(''), replacement);
}

export function appendStanza(text: string, stanza: string): string {
  return text.trim() ? `${text.replace(/\n*$/, '\n\n')}${stanza}` : stanza;
}
