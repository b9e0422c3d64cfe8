// Reads a function's arguments from the command line, where each is YAML unless it only resembles it.
import { joinArguments } from './arguments.ts';
import { plainSource, SourceError } from './source.ts';
import { Dict, PyObject, type Value } from './values.ts';
import { loadYaml } from './yaml/load.ts';

const NAMED = /^([\p{L}_][\p{L}\p{N}_.-]*)=(?!=)(.*)$/su;

/** `unparsed` names the arguments whose values stay text. */
export function parseArguments(words: readonly string[], unparsed: readonly string[] = []): Value[] {
  const args: Value[] = [];
  const kwargs = new Dict();
  for (const word of words) {
    const [, name, text = ''] = NAMED.exec(word) ?? [];
    // A script of several lines that starts by setting a variable is not a named argument, unless its value opens a block.
    const isScript = text.trimEnd().includes('\n') && !/^[[{]/.test(text);
    if (name === undefined || isScript) args.push(parseValue(word));
    else kwargs.set(name, unparsed.includes(name) ? text : parseValue(text));
  }
  return joinArguments(args, kwargs);
}

/** For a list of arguments that is data already: only text such as `cwd=/tmp` is read, as a named argument. */
export function withNamedText(arg: readonly Value[]): Value[] {
  return arg.flatMap((item) => (typeof item === 'string' && NAMED.test(item) ? parseArguments([item]) : [item]));
}

export function parseValue(text: string): Value {
  if (text === 'None') return null;
  if (/[\t\r\n]/.test(text) || /^\s*(---|\.\.\.|[|>!]|[\d_]*_[\d_]*|)\s*$/.test(text)) return text;
  let value: Value;
  try {
    value = loadYaml(plainSource(text, 'argument'));
  } catch (error) {
    if (error instanceof SourceError) return text;
    throw error;
  }
  if (value instanceof Dict) return text.startsWith('{') ? value : text;
  if (Array.isArray(value)) return text.startsWith('[') ? value : text;
  if (value instanceof PyObject || value instanceof Uint8Array) return text;
  const wouldLoseText = text.includes('#') && (value === null || typeof value === 'string');
  return wouldLoseText ? text : value;
}
