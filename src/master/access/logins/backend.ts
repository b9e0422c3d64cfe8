// What the backends of `external_auth` have in common.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Dict } from '../../../lang/values.ts';

export interface Attempt {
  readonly username: string;
  readonly password: string;
  readonly opts: Dict;
  /** The backend's part of `external_auth`. */
  readonly section: Dict;
}

/** Returns the user's groups, or undefined for a wrong name or password. Throws if it cannot tell. */
export type Backend = (attempt: Attempt) => Promise<string[] | undefined>;

export function isSameSecret(left: string, right: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(left), digest(right));
}
