// Where the entries of loaded YAML stood, kept beside the values so that they stay plain data.
import type { Location, SourceText } from '../source.ts';
import type { Dict, Value } from '../values.ts';

interface Entries {
  readonly source: SourceText;
  /** Lines of the loaded text. They go through `source.origin` only when someone asks. */
  readonly lines: readonly number[] | ReadonlyMap<Value, number>;
}

const entriesOf = new WeakMap<Dict | Value[], Entries>();

export function recordLines(container: Dict | Value[], source: SourceText, lines: Entries['lines']): void {
  entriesOf.set(container, { source, lines });
}

/** The place of a dict's key or a list's item. Only the very container that `loadYaml` made has one, not a copy. */
export function locationOf(container: Dict | Value[], keyOrIndex: Value): Location | undefined {
  const entries = entriesOf.get(container);
  if (!entries) return undefined;
  const { source, lines } = entries;
  const line = 'get' in lines ? lines.get(keyOrIndex) : lines[Number(keyOrIndex)];
  return line === undefined ? undefined : source.origin(line);
}
