// Unified diffs with the hunks that Python's difflib chooses. Libraries use Myers' algorithm, which chooses others,
// and a diff is part of a state's `changes`.

type Span = readonly [oldStart: number, oldEnd: number, newStart: number, newEnd: number];

const CONTEXT_LINES = 3;
/** The search is quadratic at worst. Past this many steps, what is left is shown as replaced whole. */
const MAX_STEPS = 5_000_000;

/** Lines with their endings. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The lines of the diff. Headers end in a newline; the others end as they were given. */
export function unifiedDiff(before: readonly string[], after: readonly string[], [from, to] = ['', '']): string[] {
  const hunks: Span[][] = [];
  for (const span of changedSpans(before, after)) {
    const previous = hunks.at(-1)?.at(-1);
    if (previous && span[0] - previous[1] <= 2 * CONTEXT_LINES) hunks.at(-1)!.push(span);
    else hunks.push([span]);
  }
  const body = hunks.flatMap((spans) => formatHunk(spans, before, after));
  return body.length > 0 ? [`--- ${from}\n`, `+++ ${to}\n`, ...body] : [];
}

function formatHunk(spans: readonly Span[], before: readonly string[], after: readonly string[]): string[] {
  const [first, last] = [spans[0]!, spans.at(-1)!];
  const [lead, trail] = [Math.min(CONTEXT_LINES, first[0]), Math.min(CONTEXT_LINES, before.length - last[1])];
  const range = (start: number, end: number) =>
    end - start === 1 ? `${end}` : `${end === start ? start : start + 1},${end - start}`;
  const marked = (mark: string, lines: readonly string[], start: number, end: number) =>
    lines.slice(start, end).map((line) => mark + line);
  return [
    `@@ -${range(first[0] - lead, last[1] + trail)} +${range(first[2] - lead, last[3] + trail)} @@\n`,
    ...spans.flatMap(([oldStart, oldEnd, newStart, newEnd], index) => [
      ...marked(' ', before, spans[index - 1]?.[1] ?? oldStart - lead, oldStart),
      ...marked('-', before, oldStart, oldEnd),
      ...marked('+', after, newStart, newEnd),
    ]),
    ...marked(' ', before, last[1], last[1] + trail),
  ];
}

/** Ratcliff and Obershelp: keep the longest common run, then do the same on each side of it. */
function changedSpans(before: readonly string[], after: readonly string[]): Span[] {
  const places = placesOfLines(after);
  const changed: Span[] = [];
  const pending: Span[] = [[0, before.length, 0, after.length]];
  let steps = 0;
  for (let span; (span = pending.pop());) {
    const [oldStart, oldEnd, newStart, newEnd] = span;
    let [oldAt, newAt, size] = [oldStart, newStart, 0];
    let runs = new Map<number, number>();
    for (let row = oldStart; row < oldEnd && steps++ < MAX_STEPS; row++) {
      const longer = new Map<number, number>();
      for (const place of places.get(before[row]!) ?? []) {
        steps++;
        if (place < newStart || place >= newEnd) continue;
        const length = (runs.get(place - 1) ?? 0) + 1;
        longer.set(place, length);
        if (length > size) [oldAt, newAt, size] = [row - length + 1, place - length + 1, length];
      }
      runs = longer;
    }
    while (oldAt > oldStart && newAt > newStart && before[oldAt - 1] === after[newAt - 1])
      [oldAt, newAt, size] = [oldAt - 1, newAt - 1, size + 1];
    while (oldAt + size < oldEnd && newAt + size < newEnd && before[oldAt + size] === after[newAt + size]) size++;
    if (size > 0) pending.push([oldAt + size, oldEnd, newAt + size, newEnd], [oldStart, oldAt, newStart, newAt]);
    else if (oldStart < oldEnd || newStart < newEnd) changed.push(span);
  }
  return changed;
}

/** In a long text, lines that make up more than a hundredth of it cannot start a run. */
function placesOfLines(lines: readonly string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  lines.forEach((line, index) => places.get(line)?.push(index) ?? places.set(line, [index]));
  if (lines.length < 200) return places;
  for (const [line, found] of places) if (found.length > Math.floor(lines.length / 100) + 1) places.delete(line);
  return places;
}
