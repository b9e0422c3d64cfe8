// Collects a mapping's entries: refuses repeated keys and applies `<<`.
import { str } from '../repr.ts';
import { asList, Dict, type Value } from '../values.ts';
import type { Cursor } from './cursor.ts';
import { recordLines } from './locations.ts';

/** The key `<<`, when it has no quotes. */
export const MERGE = Symbol('<<');
export type Key = Value | typeof MERGE;

export class MappingBuilder {
  readonly #own = new Dict();
  readonly #lines = new Map<Value, number>();
  /** From the weakest to the strongest. */
  readonly #merged: [Dict, line: number][] = [];

  constructor(private readonly cursor: Cursor) {}

  add(key: Key, value: Value, line: number): void {
    if (key === MERGE) {
      for (const other of value === null ? [value] : asList(value).toReversed()) {
        if (!(other instanceof Dict)) this.cursor.fail("'<<' takes a mapping or a list of mappings", line);
        this.#merged.push([other, line]);
      }
      return;
    }
    if (key instanceof Dict || Array.isArray(key)) {
      this.cursor.fail('a key cannot be a mapping or a list; is this a {{ }} that no template rendered?', line);
    }
    if (this.#own.has(key)) {
      const first = this.cursor.source.origin(this.#lines.get(key) ?? line);
      this.cursor.fail(`conflicting ID '${str(key)}': this key is already at ${first.file}:${first.line}`, line);
    }
    this.#own.set(key, value);
    this.#lines.set(key, line);
  }

  finish(): Dict {
    const mapping = this.#merged.length > 0 ? this.#withMerged() : this.#own;
    recordLines(mapping, this.cursor.source, this.#lines);
    return mapping;
  }

  #withMerged(): Dict {
    const mapping = new Dict();
    for (const [other, line] of this.#merged) {
      for (const [key, value] of other) {
        if (this.#own.has(key)) continue;
        mapping.set(key, value);
        this.#lines.set(key, line);
      }
    }
    for (const [key, value] of this.#own) mapping.set(key, value);
    return mapping;
  }
}
