// Collects rendered text, and remembers where each piece of it came from.
import { checkTextLength } from '../python/limits.ts';
import type { Location, SourceText } from '../source.ts';

/** A piece of the template's own text runs over as many source lines as it has; a printed value stays on its line. */
type Origin = Location & { readonly type?: string };

const INDENT = /[ \t]*/y;

export class Output implements SourceText {
  text = '';
  readonly #starts: number[] = [];
  readonly #origins: (Origin | Output)[] = [];
  readonly #located = new Map<number, Location>();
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
    const known = this.#located.get(line);
    if (known) return known;
    this.#lineStarts ??= lineStartsOf(this.text);
    INDENT.lastIndex = this.#lineStarts[Math.max(0, line - 1)] ?? this.text.length;
    INDENT.test(this.text);
    const location = this.#locate(Math.min(INDENT.lastIndex, this.text.length - 1));
    this.#located.set(line, location);
    return location;
  }

  #locate(offset: number): Location {
    let low = 0;
    let high = this.#starts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.#starts[middle]! <= offset) low = middle;
      else high = middle;
    }
    const origin = this.#origins[low] ?? this.start;
    const start = this.#starts[low] ?? 0;
    if (origin instanceof Output) return origin.#locate(offset - start);
    let { line } = origin;
    if ((origin as Origin).type === 'text')
      for (let at = this.text.indexOf('\n', start); at >= 0 && at < offset; at = this.text.indexOf('\n', at + 1))
        line++;
    return { file: origin.file, line };
  }
}

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}
