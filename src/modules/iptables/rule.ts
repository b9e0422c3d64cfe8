// Turns a rule's named arguments into the words that iptables takes.
import { str } from '../../lang/repr.ts';
import { splitWords } from '../../lang/shlex.ts';
import { asList, type Dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';

const NEGATION = /^(!\s*|not\s+)/;
/** A target's options must follow it. Those of a match may, so only the usual ones need to be known. */
const BEFORE_TARGET =
  /^([sdio]|source|destination|src|dst|(in|out)-interface|ctstate|syn|tcp-flags|icmp(v6)?-type|limit(-burst)?|(src|dst)-(range|type)|mac-source|[ug]id-owner|(source|destination)-ports?)$/;
/** Any other value with spaces is several words, as in `tcp-flags: SYN,RST SYN`. */
const FREE_TEXT = /^(comment|(nf|u)?log-prefix|string|hex-string)$/;

function option(key: string, value: Value, flag = key.length === 1 ? `-${key}` : `--${key}`): string[] {
  if (!/^\w[\w-]*$/.test(key)) throw new BrineError('argument.invalid', `'${key}' is not an option of iptables`);
  const items = asList(value === true ? null : value).map(str);
  if (FREE_TEXT.test(key)) return [flag, items.join(',').replace(/^(["'])(.*)\1$/s, '$2')];
  const text = items.map((item) => item.replace(NEGATION, '')).join(',');
  return [...(items.some((item) => NEGATION.test(item)) ? ['!'] : []), flag, ...splitWords(text)];
}

export function ruleWords(given: Dict): string[] {
  const rest = new Map(Array.from(given, ([key, value]) => [str(key), value]));
  const words: string[] = [];
  const take = (key: string) => {
    const value = rest.get(key);
    rest.delete(key);
    return value;
  };
  const loaded = asList(take('match'))
    .flatMap((each) => str(each).split(','))
    .map((each) => each.trim());
  const add = (key: string, flag?: string, match?: string) => {
    const value = take(key);
    if (value === undefined) return;
    if (match && !loaded.includes(match)) words.push('-m', match);
    if (match) loaded.push(match);
    words.push(...option(key, value, flag));
  };
  add('if', '-i');
  add('of', '-o');
  add('protocol', '-p');
  if (!loaded.includes('policy')) add('proto', '-p');
  words.push(...loaded.flatMap((match) => ['-m', ...splitWords(match)]));
  add('name_', '--name');
  for (const set of asList(take('match-set'))) words.push('-m', 'set', ...option('match-set', set));
  add('connstate', '--state', 'state');
  add('dport');
  add('sport');
  add('dports', undefined, 'multiport');
  add('sports', undefined, 'multiport');
  add('comment', undefined, 'comment');
  if (rest.get('set')) add('set', rest.get('set') === true ? '--set' : '--match-set');
  for (const key of [...rest.keys()].filter((each) => BEFORE_TARGET.test(each))) add(key);
  for (const key of ['target', 'jump', 'j']) add(key, '--jump');
  for (const key of Array.from(rest.keys())) add(key);
  return words;
}

/** As text that `splitWords` turns back into the same words. */
export function ruleText(words: readonly string[]): string {
  const isQuoted = (word: string, index: number) => words[index - 1] === '--comment' || !/^[^\s"'\\]+$/.test(word);
  return words.map((word, index) => (isQuoted(word, index) ? `"${word.replace(/["\\]/g, '\\$&')}"` : word)).join(' ');
}
