// Collects rendered text, and remembers where each piece of it came from.
import { checkTextLength } from '../python/limits.ts';
import type { Location, SourceText } from '../source.ts';

/** A piece of the template's own text runs over as many source lines as it has; a printed value stays on its line. */
type Origin = Location & { readonly type?: string };

export class Output implements SourceText {
  text = '';
  readonly #starts: number[] = [];
  readonly #origins: (Origin | Output)[] = [];
  #lineStarts: number[] | undefined;

  constructor(private readonly start: Location) {}

  write(text: string, origin: Origin | Output): void {
    if (text === '') return;
    checkTextLength(this.text.length + text.length);
    this.#starts.push(this.text.length);
    this.#origins.push(origin);
    this.text += text;
  }

  /** A line belongs to whatever wrote its first visible character. */
  origin(line: number): Location {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)];
    const indent = /[ \t]*/y;
    indent.lastIndex = this.#lineStarts[Math.max(0, line - 1)] ?? this.text.length;
    indent.test(this.text);
    return this.#locate(Math.min(indent.lastIndex, this.text.length - 1));
  }

  #locate(offset: number): Location {
    let [low, high] = [0, this.#starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.#starts[middle]! <= offset) low = middle;
      else high = middle;
    }
    const [origin = this.start, start = 0] = [this.#origins[low], this.#starts[low]];
    if (origin instanceof Output) return origin.#locate(offset - start);
    const isOwnText = 'type' in origin && origin.type === 'text';
    return {
      file: origin.file,
      line: origin.line + (isOwnText ? this.text.slice(start, offset).split('\n').length - 1 : 0),
    };
  }
}
