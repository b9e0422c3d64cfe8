// Python's `re`, on JavaScript's engine. Mistakes are thrown as a `PyError` of kind `re.error`.
import { translate, type Translation } from './regex/emit.ts';
import { CONTROL_ESCAPES, parseRegex, regexError, RegexFlag } from './regex/parse.ts';
import { tuple, type Value } from './values.ts';

export { RegexFlag };

const CACHE_SIZE = 512;
const compiled = new Map<string, Regex>();

/** `flags` is a sum of `RegexFlag` values. */
export function compileRegex(pattern: string, flags = 0): Regex {
  const key = `${flags}:${pattern}`;
  let regex = compiled.get(key);
  if (!regex) {
    if (compiled.size >= CACHE_SIZE) compiled.clear();
    compiled.set(key, (regex = new Regex(pattern, flags)));
  }
  return regex;
}

/** Python's `re.escape`. */
export function escapeRegex(text: string): string {
  return text.replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, '\\$&');
}

export class RegexMatch {
  /** In UTF-16 units, for `slice`. */
  readonly start: number;
  readonly end: number;
  readonly text: string;

  constructor(
    private readonly regex: Regex,
    private readonly found: RegExpExecArray,
  ) {
    this.text = found[0];
    this.start = found.index;
    this.end = found.index + found[0].length;
  }

  /** Null for a group that took no part in the match. */
  group(key: number | string = 0): string | null {
    const index = this.regex.groupIndex(key);
    return index === 0 ? this.text : (this.found.groups?.[`g${index}`] ?? null);
  }

  groups(): (string | null)[] {
    return Array.from({ length: this.regex.groupCount }, (_, index) => this.group(index + 1));
  }
}

/** A template with `\1` and `\g<name>`, or a function whose result is taken as it is. */
export type Replacement = string | ((match: RegexMatch) => string);

export class Regex {
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
  readonly #translation: Translation;
  #anywhere?: RegExp;
  #atStart?: RegExp;
  #whole?: RegExp;
  #nonEmpty?: RegExp;

  constructor(
    readonly pattern: string,
    flags: number,
  ) {
    const parsed = parseRegex(pattern, flags);
    this.groupCount = parsed.groupCount;
    this.groupNames = parsed.groupNames;
    this.#translation = translate(parsed.root, pattern);
  }

  groupIndex(key: number | string): number {
    const index = typeof key === 'string' ? this.groupNames.get(key) : key;
    if (index === undefined || index > this.groupCount) throw regexError(`'${this.pattern}' has no group ${key}`);
    return index;
  }

  #build(before: string, after: string, mode: 'g' | 'y'): RegExp {
    return new RegExp(before + this.#translation.source + after, this.#translation.flags + mode);
  }

  #run(regex: RegExp, text: string, position: number): RegexMatch | undefined {
    regex.lastIndex = position;
    const found = regex.exec(text);
    return found ? new RegexMatch(this, found) : undefined;
  }

  search(text: string, position = 0): RegexMatch | undefined {
    const match = this.#run((this.#anywhere ??= this.#build('', '', 'g')), text, position);
    // V8 also tries assertions between the two halves of a surrogate pair.
    const isInsidePair = match && match.start > 0 && text.codePointAt(match.start - 1)! > 0xffff;
    return isInsidePair ? this.search(text, match.start + 1) : match;
  }

  match(text: string): RegexMatch | undefined {
    return this.#run((this.#atStart ??= this.#build('', '', 'y')), text, 0);
  }

  fullmatch(text: string): RegexMatch | undefined {
    return this.#run((this.#whole ??= this.#build('', '$', 'y')), text, 0);
  }

  *finditer(text: string): Generator<RegexMatch> {
    let match = this.search(text);
    while (match) {
      yield match;
      match = match.text ? this.search(text, match.end) : this.#afterEmpty(text, match.end);
    }
  }

  /** After an empty match Python looks for a longer one at the same place, where JavaScript moves on. */
  #afterEmpty(text: string, position: number): RegexMatch | undefined {
    if (position >= text.length) return undefined;
    if (this.#translation.mayPreferEmpty) {
      const longer = this.#run(
        (this.#nonEmpty ??= this.#build('(?=(?<rest>[^]*))', '(?!\\k<rest>)', 'y')),
        text,
        position,
      );
      if (longer) return longer;
    }
    return this.search(text, position + (text.codePointAt(position)! > 0xffff ? 2 : 1));
  }

  /** Whole matches, the only group's text, or tuples of groups. */
  findall(text: string): Value[] {
    return Array.from(this.finditer(text), (match) => {
      if (this.groupCount <= 1) return match.group(this.groupCount) ?? '';
      return tuple(match.groups().map((group) => group ?? ''));
    });
  }

  /** A `count` of 0 replaces every match. */
  sub(replacement: Replacement, text: string, count = 0): string {
    return this.subn(replacement, text, count).text;
  }

  subn(replacement: Replacement, text: string, count = 0): { text: string; count: number } {
    const expand = typeof replacement === 'string' ? this.#template(replacement) : replacement;
    let [result, position, done] = ['', 0, 0];
    for (const match of count < 0 ? [] : this.finditer(text)) {
      result += text.slice(position, match.start) + expand(match);
      position = match.end;
      if (++done === count) break;
    }
    return { text: result + text.slice(position), count: done };
  }

  split(text: string, maxsplit = 0): (string | null)[] {
    const parts: (string | null)[] = [];
    let [position, done] = [0, 0];
    for (const match of maxsplit < 0 ? [] : this.finditer(text)) {
      parts.push(text.slice(position, match.start), ...match.groups());
      position = match.end;
      if (++done === maxsplit) break;
    }
    return [...parts, text.slice(position)];
  }

  #template(template: string): (match: RegexMatch) => string {
    const tokens = template.matchAll(/[^\\]+|\\(?:g<([^>]+)>|(0[0-7]{0,2}|[0-7]{3})|(\d\d?)|([^]?))/g);
    const parts = Array.from(tokens, ([text, name, octal, digits, escaped]): string | number => {
      const group = name ?? digits;
      if (group !== undefined) return this.groupIndex(/^\d+$/.test(group) ? Number(group) : group);
      if (octal !== undefined && parseInt(octal, 8) <= 0xff) return String.fromCharCode(parseInt(octal, 8));
      if (escaped === '\\') return '\\';
      const control = CONTROL_ESCAPES.get(escaped ?? '');
      if (control !== undefined) return String.fromCharCode(control);
      if (/^\\([a-z\d]|$)/i.test(text)) throw regexError(`'${text}' is not a known escape in a replacement`);
      return text;
    });
    return (match) => parts.map((part) => (typeof part === 'string' ? part : (match.group(part) ?? ''))).join('');
  }
}
