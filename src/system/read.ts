// Forgiving reads of /proc, /sys and /etc, where any entry may be missing or closed to this user.
import { readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';

export function readSystemFile(path: string): string | undefined {
  return orUndefined(() => readFileSync(path, 'utf8'));
}

export function listSystemFolder(path: string): string[] {
  return orUndefined(() => readdirSync(path)) ?? [];
}

export function resolveSystemLink(path: string): string | undefined {
  return orUndefined(() => realpathSync.native(path));
}

export function resolveLinkText(path: string): string | undefined {
  return orUndefined(() => readlinkSync(path));
}

/** The ids of the running processes. */
export function listProcessIds(): string[] {
  return listSystemFolder('/proc').filter((name) => /^\d+$/.test(name));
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
