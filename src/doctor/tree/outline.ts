// Reads a sketch as YAML. Where the whole will not load, each top-level entry is tried by itself.
import { type Location, SourceError } from '../../lang/source.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { implies, type Place } from './branches.ts';
import type { Findings } from './findings.ts';
import { hasHole, isHole, showHoles } from './holes.ts';
import type { SketchLine } from './sketch.ts';

interface Line extends SketchLine {
  /** Its entry has no branches or computed lines inside, so its shape is what rendering will give. */
  readonly isPlain: boolean;
}

export interface Outline {
  readonly documents: Value[];
  /** It may have entries that the documents do not show. */
  isOpen: boolean;
}

/** Whether the entry at this place will have the shape that it has here. */
export const isPlain = (place: Location | undefined) => (place as Partial<Line> | undefined)?.isPlain !== false;

/** The same, and no value on its line is computed. */
export const isLiteral = (place: Location | undefined) =>
  isPlain(place) && !hasHole((place as Partial<Line> | undefined)?.text);

const isContent = ({ text }: SketchLine) => !/^\s*(#|$)/.test(text);
const isComputed = ({ text }: SketchLine) => isHole(text.trim());

export function readSketch(sketch: readonly SketchLine[], findings: Findings, outline: Outline): void {
  const entries: SketchLine[][] = [[]];
  for (const line of sketch) {
    if (isComputed(line) && !/^\s/.test(line.text)) {
      outline.isOpen = true;
      findings.unjudged(line, 'lines that a template computes');
    } else if (/^[^\s#\-\]}]/.test(line.text)) entries.push([]);
    entries.at(-1)!.push(line);
  }
  const pieces = entries.map(withoutComputedLines);
  const whole = load(pieces.flat());
  if (!(whole instanceof SourceError)) return void outline.documents.push(whole);

  const isSure =
    !sketch.some(isComputed) &&
    pieces
      .flat()
      .filter(isContent)
      .every((line) => line.branches.length === 0 && isLiteral(line));
  if (isSure) findings.mistake(whole.location, 'yaml syntax', whole.reason);
  const keys = new Map<Value, Place>();
  for (const piece of pieces) {
    const [data, first] = [load(piece), piece.find(isContent)];
    if (!first) continue;
    if (data instanceof SourceError) {
      outline.isOpen = true;
      if (!isSure) reportFault(data, piece, findings);
      continue;
    }
    outline.documents.push(data);
    for (const key of data instanceof Dict && !isSure ? data.keys() : []) {
      const other = keys.get(key);
      if (other && isRepeat(first, other))
        findings.mistake(
          first,
          'duplicate ID',
          `conflicting ID '${String(key)}': this key is already at ${other.file}:${other.line}`,
        );
      keys.set(key, first);
    }
  }
}

/** Two branches that merely happen to be in one sketch may never be in one rendering. */
const isRepeat = (one: Place, other: Place) => implies(one, other) && implies(other, one);

function withoutComputedLines(entry: readonly SketchLine[]): Line[] {
  const [first, ...rest] = entry.filter(isContent);
  const isPlain = !entry.some(isComputed) && rest.every((line) => isRepeat(line, first!));
  return entry.filter((line) => !isComputed(line)).map((line) => ({ ...line, isPlain }));
}

function load(lines: readonly Line[]): Value | SourceError {
  const text = lines.map((line) => `${line.text}\n`).join('');
  try {
    return loadYaml({ text, origin: (line) => lines[Math.min(line, lines.length) - 1]! });
  } catch (error) {
    if (error instanceof SourceError) return error;
    throw error;
  }
}

function reportFault({ location, reason }: SourceError, piece: readonly Line[], findings: Findings): void {
  const content = piece.filter(isContent);
  const index = content.indexOf(location as Line);
  // A computed value can span lines, and an anchor or the end of a quotation can be in another entry.
  const isNearHole = content.slice(Math.max(0, index - 1), index + 1).some(({ text }) => hasHole(text));
  const needsOthers = /\b(anchor|alias|closed)\b/.test(reason);
  if (isPlain(location) && index >= 0 && !isNearHole && !needsOthers)
    findings.mistake(location, 'yaml syntax', showHoles(reason));
  else findings.unjudged(location, 'YAML whose shape depends on rendering');
}
