// Bounds on the values that a template can build. docs/limits.md lists them.
import { PyError } from '../values.ts';

export const MAX_TEXT_LENGTH = 128 * 2 ** 20;
export const MAX_ITEMS = 2_000_000;
export const MAX_INT_BITS = 65_536;

export function limitExceeded(what: string): PyError {
  return new PyError('LimitError', `${what} (see docs/limits.md)`);
}

export function checkTextLength(length: number): void {
  if (length > MAX_TEXT_LENGTH) throw limitExceeded(`a text would be longer than ${MAX_TEXT_LENGTH} characters`);
}

export function checkItemCount(count: number): void {
  if (count > MAX_ITEMS) throw limitExceeded(`a list would have more than ${MAX_ITEMS} items`);
}

export function repeatText(text: string, times: number): string {
  checkTextLength(text.length * times);
  return times > 0 ? text.repeat(times) : '';
}
