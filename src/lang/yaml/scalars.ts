// Reads the text of plain, quoted and block scalars.
import type { Cursor } from './cursor.ts';

const [TAB, NEWLINE, SPACE, HASH, COLON] = [0x09, 0x0a, 0x20, 0x23, 0x3a];

function isFlowPunctuation(code: number): boolean {
  return code === 0x2c || code === 0x5b || code === 0x5d || code === 0x7b || code === 0x7d;
}

/** Moves over blanks and line breaks, and counts the breaks. */
function skipBreaks(cursor: Cursor): number {
  let breaks = 0;
  for (
    let character = cursor.peek();
    character === ' ' || character === '\t' || character === '\n';
    character = cursor.peek()
  ) {
    if (character === '\n') {
      cursor.nextLine();
      breaks++;
    } else cursor.position++;
  }
  return breaks;
}

function fold(breaks: number): string {
  return breaks === 1 ? ' ' : '\n'.repeat(breaks - 1);
}

/** Where the plain text that starts at the cursor ends on this line, without trailing blanks. */
function plainLineEnd({ text, position }: Cursor, inFlow: boolean): number {
  let end = position;
  for (let at = position; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE || code === TAB) continue;
    if (code === NEWLINE || (code === HASH && (at > end || at === position))) break;
    if (code === COLON && !(text.charCodeAt(at + 1) > SPACE)) break;
    if (inFlow && (isFlowPunctuation(code) || (code === COLON && isFlowPunctuation(text.charCodeAt(at + 1))))) break;
    end = at + 1;
  }
  return end;
}

/** Outside brackets, the text goes on over every line that is indented beyond `parentIndent`. */
export function readPlain(cursor: Cursor, parentIndent: number, inFlow: boolean): string {
  let result = '';
  for (let end = plainLineEnd(cursor, inFlow); ;) {
    result += cursor.text.slice(cursor.position, end);
    cursor.take(end - cursor.position);
    if (cursor.peek() === ':') return result;
    const { position, line, lineStart } = cursor;
    const breaks = skipBreaks(cursor);
    const goesOn = breaks > 0 && (inFlow || indentOf(cursor) > parentIndent) && !cursor.atDocumentEnd();
    if (!goesOn || (end = plainLineEnd(cursor, inFlow)) === cursor.position) {
      cursor.position = position;
      cursor.line = line;
      cursor.lineStart = lineStart;
      return result;
    }
    result += fold(breaks);
  }
}

function indentOf({ text, lineStart }: Cursor): number {
  let at = lineStart;
  while (text.charCodeAt(at) === SPACE) at++;
  return at - lineStart;
}

/** Each one-letter escape of double quotes, and its character. */
export const ESCAPES: ReadonlyMap<string, string> = new Map(
  Array.from('0abtnvfre"\\N_LP /\t', (letter, index) => [
    letter,
    '\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029 /\t'[index]!,
  ]),
);
const CODE_ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;
const QUOTED_WORD = { "'": /[^' \t\n]+/y, '"': /[^"\\ \t\n]+/y };

/** Continuation lines may have any indentation, as the output of templates often does. */
export function readQuoted(cursor: Cursor, quote: '"' | "'"): string {
  const firstLine = cursor.line;
  let result = '';
  cursor.take();
  for (;;) {
    if (cursor.atDocumentEnd()) cursor.fail(`the ${quote} that opens here is never closed`, firstLine);
    const character = cursor.peek();
    if (character === quote) {
      cursor.take();
      if (quote === '"' || cursor.peek() !== quote) return result;
      result += quote;
      cursor.take();
    } else if (character === '\\' && quote === '"') {
      result += readEscape(cursor);
    } else if (cursor.isBlank(0)) {
      const start = cursor.position;
      const breaks = skipBreaks(cursor);
      result += breaks > 0 ? fold(breaks) : cursor.text.slice(start, cursor.position);
    } else {
      result += cursor.match(QUOTED_WORD[quote])![0];
    }
  }
}

function readEscape(cursor: Cursor): string {
  if (cursor.peek(1) === '\n') {
    cursor.take();
    return '\n'.repeat(skipBreaks(cursor) - 1);
  }
  const simple = ESCAPES.get(cursor.peek(1));
  if (simple !== undefined) {
    cursor.take(2);
    return simple;
  }
  const match = cursor.match(CODE_ESCAPE);
  const code = match ? parseInt(match[1] ?? match[2] ?? match[3]!, 16) : Infinity;
  if (code > 0x10ffff)
    cursor.fail('a backslash in double quotes starts an unknown escape; double it or use single quotes');
  return String.fromCodePoint(code);
}

const BLOCK_HEADER = /([|>])(?:([1-9])([-+])?|([-+])([1-9])?)?[ \t]*(?:#[^\n]*)?(?=\n|$)/y;

/** Reads `|` or `>` and the lines under it, and stops at the start of the first line that is not one of them. */
export function readBlock(cursor: Cursor, parentIndent: number): string {
  const header =
    cursor.match(BLOCK_HEADER) ??
    cursor.fail(`only a comment may follow '${cursor.peek()}' on its line; quote text that starts with it`);
  const [isFolded, chomping, stated] = [header[1] === '>', header[3] ?? header[4], header[2] ?? header[5]];
  if (cursor.peek() === '\n') cursor.nextLine();
  const indent = stated
    ? Math.max(parentIndent, 0) + Number(stated)
    : Math.max(firstIndent(cursor), parentIndent + 1, 1);
  let result = '';
  let breaks = 0;
  let previous: 'none' | 'text' | 'indented' = 'none';
  while (cursor.position < cursor.text.length) {
    const end = cursor.lineEnd();
    const margin = Math.min(indentOf(cursor), indent);
    const content = cursor.text.slice(cursor.position + margin, end);
    if (content !== '') {
      if (margin < indent) break;
      const kind = content[0] === ' ' || content[0] === '\t' ? 'indented' : 'text';
      result += (isFolded && previous === 'text' && kind === 'text' ? fold(breaks) : '\n'.repeat(breaks)) + content;
      previous = kind;
      breaks = 0;
    }
    cursor.position = end;
    if (cursor.peek() === '\n') {
      cursor.nextLine();
      breaks++;
    }
  }
  if (chomping === '+') return result + '\n'.repeat(breaks);
  return chomping !== '-' && previous !== 'none' && breaks > 0 ? `${result}\n` : result;
}

/** The deepest indentation up to and including the first line that has text. */
function firstIndent({ text, position }: Cursor): number {
  let deepest = 0;
  for (let at = position, spaces = 0; ; at++) {
    const code = text.charCodeAt(at);
    if (code === SPACE) deepest = Math.max(deepest, ++spaces);
    else if (code === NEWLINE) spaces = 0;
    else return deepest;
  }
}
