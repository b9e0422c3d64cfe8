// Python's `shlex.split`.
import { PyError } from './values.ts';

/** Splits text into words as a POSIX shell would, expanding nothing. */
export function splitWords(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  const pieces = text.matchAll(/([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]+(?=["\\])|\\[^])*)"|\\([^])|([^ \t\r\n'"\\]+)|[^]/g);
  for (const [piece, space, single, double, escaped, plain] of pieces) {
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    const part = single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain;
    if (part === undefined)
      throw new PyError('ValueError', piece === '\\' ? 'the text ends in a backslash' : `a ${piece} is never closed`);
    word = (word ?? '') + part;
  }
  return word === undefined ? words : [...words, word];
}

/** Python's `shlex.quote`: text as one word of a shell command. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}
