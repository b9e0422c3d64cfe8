// A position in YAML text: white space, comments and document markers.
import { SourceError, type SourceText } from '../source.ts';

const FORBIDDEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

export class Cursor {
  readonly text: string;
  position = 0;
  line = 1;
  lineStart = 0;
  /** The line on which the last piece of content ended. */
  contentLine = 0;

  constructor(readonly source: SourceText) {
    this.text = source.text.replace(/^\ufeff/, '').replace(/\r\n?|\x85/g, '\n');
    const forbidden = this.text.search(FORBIDDEN);
    if (forbidden >= 0)
      this.fail('control characters are not allowed', this.text.slice(0, forbidden).split('\n').length);
  }

  fail(reason: string, line = this.line): never {
    const isPastLastLine = line === this.line && line > 1 && this.lineStart === this.text.length;
    throw new SourceError('yaml', reason, this.source.origin(isPastLastLine ? line - 1 : line));
  }

  get column(): number {
    return this.position - this.lineStart;
  }

  /** True when no content stands before this position on its line. */
  get startsLine(): boolean {
    return this.line > this.contentLine;
  }

  /** The character ahead, or '' at the end. */
  peek(offset = 0): string {
    return this.text.charAt(this.position + offset);
  }

  isBlank(offset: number): boolean {
    return !(this.text.charCodeAt(this.position + offset) > 0x20);
  }

  /** Whether this character is ahead with white space after it. */
  atIndicator(character: string): boolean {
    return this.peek() === character && this.isBlank(1);
  }

  atMarker(marker: '---' | '...'): boolean {
    return this.position === this.lineStart && this.text.startsWith(marker, this.position) && this.isBlank(3);
  }

  atDocumentEnd(): boolean {
    if (this.position >= this.text.length) return true;
    return this.position === this.lineStart && (this.atMarker('---') || this.atMarker('...'));
  }

  /** Moves over content. */
  take(length = 1): void {
    this.position += length;
    this.contentLine = this.line;
  }

  /** Takes what a sticky pattern matches here. */
  match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text);
    if (match) this.take(match[0].length);
    return match;
  }

  /** Moves over the line break ahead. */
  nextLine(): void {
    this.lineStart = ++this.position;
    this.line++;
  }

  lineEnd(): number {
    const end = this.text.indexOf('\n', this.position);
    return end < 0 ? this.text.length : end;
  }

  /** Moves to the next content. Outside brackets, a tab may not stand where it could count as indentation. */
  skipSpace(inFlow = false): void {
    for (;;) {
      while (this.text.charCodeAt(this.position) === 0x20) this.position++;
      const character = this.peek();
      if (character === '\n') this.nextLine();
      else if (character === '#') this.position = this.lineEnd();
      else if (character !== '\t') return;
      else if (inFlow || !this.startsLine) this.position++;
      else this.#skipTabbedBlankLine();
    }
  }

  #skipTabbedBlankLine(): void {
    const end = this.lineEnd();
    if (!/^[ \t]*(?:#|$)/.test(this.text.slice(this.position, end))) this.fail('a tab cannot indent YAML; use spaces');
    this.position = end;
  }
}
