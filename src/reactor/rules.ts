// The `reactor` setting: which files react to which tags.
import { fnmatch } from '../lang/fnmatch.ts';
import { str } from '../lang/repr.ts';
import { placeOf } from '../config/place.ts';
import { asList, Dict, type Value } from '../lang/values.ts';

export interface Rule {
  /** A glob for tags. */
  readonly pattern: string;
  /** Absolute paths, which may be globs, and `salt://` URLs. */
  readonly files: readonly string[];
}

/** Salt announces a start a second time, under its old tag `minion_start`, and older reactors listen for that. */
export function hears({ pattern }: Rule, tag: string): boolean {
  return fnmatch(tag, pattern === 'minion_start' ? 'salt/minion/*/start' : pattern);
}

/** An entry that is malformed is left out, with a complaint. */
export function readRules(given: Value, complain: (message: string) => void): Rule[] {
  const entries = asList(given);
  return entries.flatMap((entry, index) => {
    if (!(entry instanceof Dict)) {
      complain(`${placeOf(entries, index)}a reactor must be of the form 'TAG: [FILE, ...]', so this one is left out`);
      return [];
    }
    return [...entry].flatMap(([pattern, listed]) => {
      const files = asList(listed);
      if (files.length > 0 && files.every((file) => typeof file === 'string' && /^(\/|salt:\/\/)/.test(file)))
        return [{ pattern: str(pattern), files: files.map(str) }];
      const wanted = 'must list absolute paths or salt:// URLs';
      complain(`${placeOf(entry, pattern)}the reactor for '${str(pattern)}' ${wanted}, so it is left out`);
      return [];
    });
  });
}
