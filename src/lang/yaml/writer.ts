// Lays out YAML text: indentation, and the quoting and folding of scalars.
import { ESCAPES } from './scalars.ts';

export type ScalarStyle = '' | "'" | '"' | '|' | '>';

export interface ScalarPlace {
  /** The indentation of continuation lines. */
  readonly indent: number;
  readonly inFlow: boolean;
  /** A key that stands before its colon on one line. */
  readonly isKey: boolean;
}

const LETTERS = new Map([...ESCAPES].slice(0, -3).map(([letter, character]) => [character, letter]));
// Unicode's line separators are escaped too, since YAML 1.1 and 1.2 disagree on what they mean.
const UNPRINTABLE = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NOT_ASCII = /[^\n -~]/;
const NOT_PLAIN_IN_BLOCK = /^(?:[#,[\]{}&*!|>'"%@` ]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $|\n/;
const NOT_PLAIN_IN_FLOW = /[,?[\]{}:]/;

export class Writer {
  text = '';
  column = 0;
  /** A `|+` scalar came last, so only a marker can show where the document ends. */
  isOpenEnded = false;
  #afterSpace = true;
  /** The line holds nothing but indentation and the `-`, `?` or `:` that count as such. */
  #inMargin = true;
  readonly #unprintable: RegExp;

  constructor(
    readonly step: number,
    readonly width: number,
    allowUnicode: boolean,
  ) {
    this.#unprintable = allowUnicode ? UNPRINTABLE : NOT_ASCII;
  }

  #write(text: string): void {
    this.text += text;
    this.column += text.length;
    this.#afterSpace = this.#inMargin = this.isOpenEnded = false;
  }

  #breakLine(): void {
    this.text += '\n';
    this.column = 0;
    this.#inMargin = true;
  }

  /** Punctuation that touches what is before it. */
  attach(mark: string): void {
    this.#write(mark);
  }

  word(text: string): void {
    this.#write(this.#afterSpace ? text : ` ${text}`);
  }

  openBracket(bracket: string): void {
    this.word(bracket);
    this.#afterSpace = true;
  }

  bullet(mark: string): void {
    this.word(mark);
    this.#inMargin = true;
  }

  indentTo(indent: number): void {
    if (!this.#inMargin || this.column > indent || (this.column === indent && !this.#afterSpace)) this.#breakLine();
    this.text += ' '.repeat(indent - this.column);
    this.column = indent;
    this.#afterSpace = true;
  }

  /** The wanted style if the text can have it here, else the next one that can hold it. */
  styleFor(text: string, wanted: ScalarStyle, { inFlow, isKey }: ScalarPlace): ScalarStyle {
    if (wanted === '"' || this.#unprintable.test(text) || text.includes(' \n')) return '"';
    if (wanted === '|' || wanted === '>') return inFlow || isKey || text === '' || text.endsWith(' ') ? '"' : wanted;
    if (text.includes('\n ')) return '"';
    const isPlain = wanted === '' && !NOT_PLAIN_IN_BLOCK.test(text) && !(inFlow && NOT_PLAIN_IN_FLOW.test(text));
    return isPlain ? '' : "'";
  }

  scalar(text: string, style: ScalarStyle, place: ScalarPlace): void {
    if (style === '|' || style === '>') return this.#block(text, style, place.indent);
    this.word(style);
    if (style === '"') this.#doubleQuoted(text, place);
    else this.#folded(style ? text.replaceAll("'", "''") : text, place);
    this.attach(style);
  }

  #mayFold({ isKey }: ScalarPlace): boolean {
    return !isKey && this.column > this.width;
  }

  #folded(text: string, place: ScalarPlace): void {
    if (this.column + text.length <= this.width && !text.includes('\n')) return this.#write(text);
    for (const { 0: piece, index } of text.matchAll(/ +|\n+|[^ \n]+/g)) {
      if (piece[0] === '\n') {
        for (let count = 0; count <= piece.length; count++) this.#breakLine();
        this.indentTo(place.indent);
      } else if (piece === ' ' && index > 0 && index < text.length - 1 && this.#mayFold(place)) {
        this.indentTo(place.indent);
      } else this.#write(piece);
    }
  }

  #doubleQuoted(text: string, place: ScalarPlace): void {
    const characters = [...text];
    characters.forEach((character, index) => {
      const isInnerGap =
        character === ' ' && index > 0 && index < characters.length - 1 && characters[index - 1] !== ' ';
      if (isInnerGap && this.#mayFold(place)) {
        this.indentTo(place.indent);
        if (characters[index + 1] === ' ') this.#write('\\');
      } else {
        this.#write('\n"\\'.includes(character) || this.#unprintable.test(character) ? escape(character) : character);
      }
    });
  }

  #block(text: string, style: '|' | '>', indent: number): void {
    const keepsBreaks = text === '\n' || text.endsWith('\n\n');
    this.word(style + (/^[ \n]/.test(text) ? this.step : '') + (keepsBreaks ? '+' : text.endsWith('\n') ? '' : '-'));
    this.#breakLine();
    let isIndented = true;
    for (const { 0: piece, index } of text.matchAll(/\n+|[^\n]+/g)) {
      if (piece[0] === '\n') {
        const wouldFold = style === '>' && !isIndented && /[^ ]/.test(text.charAt(index + piece.length));
        for (let count = wouldFold ? -1 : 0; count < piece.length; count++) this.#breakLine();
        continue;
      }
      isIndented = piece[0] === ' ';
      this.#afterSpace = true;
      this.indentTo(indent);
      if (style === '|' || isIndented) this.#write(piece);
      else this.#foldedLine(piece, indent);
    }
    this.#afterSpace = true;
    this.isOpenEnded = keepsBreaks;
  }

  /** Under `>`, a line can be broken at the last space of any gap. */
  #foldedLine(line: string, indent: number): void {
    line.split(/ (?! )/).forEach((word, index) => {
      if (index > 0 && this.column > this.width) this.indentTo(indent);
      else if (index > 0) this.#write(' ');
      this.#write(word);
    });
  }
}

function escape(character: string): string {
  const letter = LETTERS.get(character);
  if (letter) return `\\${letter}`;
  const hex = character.codePointAt(0)!.toString(16).toUpperCase();
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
