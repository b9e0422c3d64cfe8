// Python's fnmatch: `*`, `?`, `[abc]` and `[!abc]`. Case matters, and neither `/` nor a leading dot is special.

const CACHE_SIZE = 512;
const compiled = new Map<string, RegExp>();

export function fnmatch(name: string, pattern: string): boolean {
  return hasGlobCharacters(pattern) ? compileGlob(pattern).test(name) : name === pattern;
}

export function hasGlobCharacters(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

/** Matches the whole of a name. Any text is a valid pattern. */
export function compileGlob(pattern: string): RegExp {
  let regex = compiled.get(pattern);
  if (!regex) {
    if (compiled.size >= CACHE_SIZE) compiled.clear();
    compiled.set(pattern, (regex = new RegExp(translate(pattern), 'su')));
  }
  return regex;
}

function translate(pattern: string): string {
  const runs = [''];
  for (const [token] of pattern.matchAll(/\*+|\[(?:![^]|[^!])[^\]]*\]|[^]/gu)) {
    if (token.startsWith('*')) runs.push('');
    else if (token === '?') runs[runs.length - 1] += '.';
    else runs[runs.length - 1] += token.startsWith('[') && token.length > 1 ? translateSet(token) : literal(token);
  }
  const [first, last] = [runs.shift()!, runs.pop()];
  // The first place where a middle run fits is always good enough; never trying another keeps matching polynomial.
  const middle = runs.map((run, index) => `(?=(.*?${run}))\\${index + 1}`).join('');
  return `^${first}${middle}${last === undefined ? '' : `.*${last}`}$`;
}

function translateSet(token: string): string {
  const isNegated = token[1] === '!';
  let members = '';
  for (const [, from, to] of token.slice(isNegated ? 2 : 1, -1).matchAll(/([^])(?:-([^]))?/gu)) {
    if (to === undefined) members += literal(from!);
    else if (from!.codePointAt(0)! <= to.codePointAt(0)!) members += `${literal(from!)}-${literal(to)}`;
  }
  return `[${isNegated ? '^' : ''}${members}]`;
}

function literal(character: string): string {
  return /[a-z]/i.test(character) ? character : `\\u{${character.codePointAt(0)!.toString(16)}}`;
}
