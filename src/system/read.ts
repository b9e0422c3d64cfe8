// Forgiving reads of /proc, /sys and /etc, where any entry may be missing or closed to this user.
import { readdirSync, readFileSync, realpathSync } from 'node:fs';

export function readSystemFile(path: string): string | undefined {
  return orUndefined(() => readFileSync(path, 'utf8'));
}

export function listSystemFolder(path: string): string[] {
  return orUndefined(() => readdirSync(path)) ?? [];
}

export function resolveSystemLink(path: string): string | undefined {
  return orUndefined(() => realpathSync.native(path));
}

/** The words of each line that has any. */
export function wordsByLine(text = ''): string[][] {
  return text.split('\n').flatMap((line) => (line.trim() ? [line.trim().split(/\s+/)] : []));
}

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
