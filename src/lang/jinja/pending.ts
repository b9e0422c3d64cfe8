// Loops that stay synchronous until a step is really pending.
import { andThen, type MaybePromise } from '../values.ts';

/** Repeats `step` until it gives something other than undefined. */
export function until<T>(step: () => MaybePromise<T | undefined>): MaybePromise<T> {
  for (;;) {
    const result = step();
    if (result instanceof Promise) return finish(result, step);
    if (result !== undefined) return result;
  }
}

async function finish<T>(pending: Promise<T | undefined>, step: () => MaybePromise<T | undefined>): Promise<T> {
  let result: T | undefined = await pending;
  while (result === undefined) {
    const next = step();
    result = next instanceof Promise ? await next : next;
  }
  return result;
}

/** The first result that is not undefined, trying the items in turn. */
export function firstResult<T, U>(
  items: readonly T[],
  attempt: (item: T) => MaybePromise<U | undefined>,
  from = 0,
): MaybePromise<U | undefined> {
  for (let index = from; index < items.length; index++) {
    const result = attempt(items[index]!);
    if (result instanceof Promise)
      return result.then((found) => (found === undefined ? firstResult(items, attempt, index + 1) : found));
    if (result !== undefined) return result;
  }
  return undefined;
}

export function mapInTurn<T, U>(
  items: readonly T[],
  change: (item: T) => MaybePromise<U>,
  results: U[] = [],
): MaybePromise<U[]> {
  while (results.length < items.length) {
    const result = change(items[results.length]!);
    if (result instanceof Promise)
      return andThen(result, (value) => (results.push(value), mapInTurn(items, change, results)));
    results.push(result);
  }
  return results;
}
