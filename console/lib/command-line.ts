// The command that submits the same job as the form.
import { shellQuote } from '../../src/lang/shlex.ts';
import { HIDDEN } from './text.ts';

/** Each kind of target: its name here, the option of `brine`, and an example. */
export const TARGET_KINDS = {
  compound: ['Compound', '-C', 'web* and G@os:Debian'],
  glob: ['Glob', '', 'web*'],
  list: ['List', '-L', 'web1, web2'],
  pcre: ['Regex', '-E', String.raw`web\d+`],
  grain: ['Grain', '-G', 'os:Debian'],
  grain_pcre: ['Grain regex', '-P', 'os:(Debian|Ubuntu)'],
  pillar: ['Pillar', '-I', 'role:web'],
  pillar_pcre: ['Pillar regex', '-J', 'role:web.*'],
  ipcidr: ['Network', '-S', '10.0.0.0/8'],
  nodegroup: ['Nodegroup', '-N', 'production'],
} as const;
export type TargetKind = keyof typeof TARGET_KINDS;

export const isTargetKind = (name: string | undefined): name is TargetKind => Object.hasOwn(TARGET_KINDS, name ?? '');

export interface Target {
  readonly target: string;
  readonly target_type: TargetKind;
}

/** A compound target of one plain word is a glob, and a list is split as `brine -L` splits it. */
export function targetOf(typed: string, kind: TargetKind): Target {
  const target =
    kind === 'list'
      ? typed
          .split(/[\s,]+/)
          .filter(Boolean)
          .join(',')
      : typed.trim();
  return { target, target_type: kind === 'compound' && !/[\s@()]/.test(target) ? 'glob' : kind };
}

export interface Request extends Target {
  readonly function: string;
  readonly words: string[];
  readonly ttl: number;
  readonly batch?: string | undefined;
}

/** A word with hidden characters is written with escapes, so that what is copied is what is seen. */
function quote(word: string): string {
  // To zsh, a word that starts with `=` names a program.
  if (word.search(HIDDEN) < 0) return shellQuote(word).replace(/^=.*/, "'$&'");
  const bytes = (text: string) =>
    Array.from(new TextEncoder().encode(text), (byte) => `\\x${byte.toString(16).padStart(2, '0')}`);
  return `$'${word.replace(/['\\]/g, '\\$&').replace(HIDDEN, (character) => bytes(character).join(''))}'`;
}

function timeWord(seconds: number): string {
  if (seconds > 0 && seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds > 0 && seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

export function commandLine({ target, target_type, function: fun, words, ttl, batch }: Request): string {
  const flag = TARGET_KINDS[target_type][1];
  const options = ['--ttl', timeWord(ttl), ...(batch ? ['-b', batch] : []), ...(flag ? [flag] : [])];
  const operands = [target, fun, ...words];
  const guard = operands.some((word) => word.startsWith('-')) ? ['--'] : [];
  return ['brine', ...options, ...guard, ...operands].map(quote).join(' ');
}

/** As the field for arguments takes them. The name of a named one stays outside the quotes. */
export function typedWords(words: readonly string[]): string {
  return words
    .map((word) => word.replace(/^(\w+=(?!$))?(.*)$/s, (_, name: string = '', rest: string) => name + shellQuote(rest)))
    .join(' ');
}
