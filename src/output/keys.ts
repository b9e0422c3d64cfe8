// The layout of `brine-key`'s lists.
import { str } from '../lang/repr.ts';
import { asList, Dict } from '../lang/values.ts';
import { sortedEntries } from './nested.ts';
import type { Colour, Paint } from './style.ts';

const SECTIONS = new Map<string, readonly [title: string, heading: Colour, entries: Colour]>([
  ['local', ['Local Keys:', 'lightMagenta', 'magenta']],
  ['minions', ['Accepted Keys:', 'lightGreen', 'green']],
  ['minions_denied', ['Denied Keys:', 'lightMagenta', 'magenta']],
  ['minions_pre', ['Unaccepted Keys:', 'lightRed', 'red']],
  ['minions_rejected', ['Rejected Keys:', 'lightBlue', 'blue']],
]);

export function keyLines(data: Dict, paint: Paint): string[] {
  return sortedEntries(data).flatMap(([section, keys]) => {
    const [title, heading, colour] = SECTIONS.get(str(section)) ?? [`${str(section)}:`, 'cyan', 'cyan'];
    const entries =
      keys instanceof Dict ? sortedEntries(keys).map(([id, key]) => `${str(id)}:  ${str(key)}`) : asList(keys).map(str);
    return [paint(heading, title), ...entries.map((entry) => paint(colour, entry))];
  });
}
