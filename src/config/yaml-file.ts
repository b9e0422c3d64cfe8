// Reads one file of settings.
import { readFileSync } from 'node:fs';
import { formatLocation, type Location, plainSource } from '../lang/source.ts';
import { Dict, typeName } from '../lang/values.ts';
import { loadYaml } from '../lang/yaml/load.ts';
import { BrineError, errorCode, messageOf } from '../system/failure.ts';
import { lineNotUtf8 } from '../system/utf8.ts';

/** A YAML file that holds a dict. One that is missing or empty is an empty dict. */
export function readYamlDict(file: string): Dict {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return new Dict();
    throw new BrineError('config.invalid', `cannot read ${file}: ${messageOf(error)}`);
  }
  const text = bytes.toString();
  const strayLine = lineNotUtf8(bytes, /^\s*#/);
  if (strayLine > 0) throw invalid({ file, line: strayLine }, 'this is not UTF-8; save the file in that encoding');
  const content = loadYaml(plainSource(text, file)) ?? new Dict();
  if (content instanceof Dict) return content;
  const line = text.split('\n').findIndex((each) => !/^\s*(#|---|$)/.test(each)) + 1;
  throw invalid({ file, line }, `expected lines of 'name: value', not a ${typeName(content)}`);
}

export function invalid(location: Location | undefined, reason: string): BrineError {
  return new BrineError('config.invalid', location ? `${formatLocation(location)}: ${reason}` : reason);
}
