// Writes a function's arguments as the words of a command line.
import { joinArguments, splitArguments } from './arguments.ts';
import { parseArguments } from './command-line.ts';
import { dumpJson } from './json.ts';
import { repr, str } from './repr.ts';
import { Dict, PyError, type Value } from './values.ts';

/** Unlike `equals`, it tells 1 from 1.0 and from True. */
const means = (words: readonly string[], arg: readonly Value[]) => repr(parseArguments(words)) === repr([...arg]);

function spellings(value: Value): string[] {
  try {
    const json = dumpJson(value, { ensureAscii: false });
    return value instanceof Dict || Array.isArray(value) ? [json] : [str(value), json];
  } catch (error) {
    if (error instanceof PyError) return [];
    throw error;
  }
}

/** Words that `parseArguments` reads as exactly these arguments, if there are any. */
export function wordsOf(arg: readonly Value[]): string[] | undefined {
  const { args, kwargs } = splitArguments(arg);
  const spell = (prefix: string, value: Value, alone: Value[]) =>
    spellings(value)
      .map((text) => prefix + text)
      .find((word) => !/[\0\r\p{Cs}]/u.test(word) && means([word], alone));
  const words = [
    ...args.map((value) => spell('', value, [value])),
    ...Array.from(kwargs, ([name, value]) =>
      spell(`${str(name)}=`, value, joinArguments([], new Dict([[name, value]]))),
    ),
  ];
  return words.every((word) => word !== undefined) ? words : undefined;
}
