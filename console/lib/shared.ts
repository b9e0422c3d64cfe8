// A value that several parts of the page show.
import { useLayoutEffect, useState } from 'preact/hooks';

export class Shared<T> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  /** Returns what ends it. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useShared<T>(shared: Shared<T>): T {
  const [, setSeen] = useState<unknown>(shared.value);
  useLayoutEffect(() => {
    setSeen(shared.value);
    return shared.listen(() => setSeen(shared.value));
  }, [shared]);
  return shared.value;
}
