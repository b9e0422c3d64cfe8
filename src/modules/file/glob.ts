// Python's `glob.glob`.
import { fnmatch, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { listSystemFolder } from '../../system/read.ts';
import { lstatOf } from './paths.ts';

/** A wildcard matches neither `/` nor a leading dot. */
export function expandGlob(pattern: string): string[] {
  let paths = [''];
  for (const [, part = '', slashes] of pattern.matchAll(/([^/]*)(\/*)/g)) {
    const isMatch = (name: string) => fnmatch(name, part) && (part.startsWith('.') || !name.startsWith('.'));
    const namesIn = (folder: string) =>
      hasGlobCharacters(part)
        ? listSystemFolder(folder || '.')
            .filter(isMatch)
            .sort()
        : [part];
    paths = paths.flatMap((folder) => namesIn(folder).map((name) => folder + name + slashes));
  }
  return paths.filter((path) => lstatOf(path));
}
