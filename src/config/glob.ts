import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fnmatch } from '../lang/fnmatch.ts';

export function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

/** The existing paths that an absolute shell pattern names, sorted. */
export function expandGlob(pattern: string): string[] {
  let paths = ['/'];
  for (const part of pattern.split('/').filter(Boolean)) {
    paths = paths.flatMap((folder) => {
      if (!hasWildcard(part)) return [join(folder, part)];
      if (!existsSync(folder) || !statSync(folder).isDirectory()) return [];
      const names = readdirSync(folder).filter((name) => part.startsWith('.') || !name.startsWith('.'));
      return names.filter((name) => fnmatch(name, part)).map((name) => join(folder, name));
    });
  }
  return paths.filter((path) => existsSync(path)).sort();
}
