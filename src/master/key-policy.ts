// What the settings say should become of a new key.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { compileRegex } from '../lang/regex.ts';
import type { Applicant } from '../store/keys.ts';

type Warn = (message: string) => void;

export function keyPolicy(
  { opts, folders }: Config,
  { id, grains = {} }: { id: string; grains?: Record<string, string> | undefined },
  warn: Warn,
): Applicant['policy'] {
  const pathOf = (name: 'autoreject_file' | 'autosign_file' | 'autosign_grains_dir') =>
    setting(opts, name) && resolve(folders.config, setting(opts, name)!);
  const lists = (lines: string[]) => lines.some((pattern) => fnmatch(id, pattern) || matchesRegex(id, pattern));
  const trusted = (file: string | null) => linesOf(file, setting(opts, 'permissive_pki_access') ? 0o002 : 0o022, warn);
  if (lists(linesOf(pathOf('autoreject_file'), 0, warn))) return 'rejected';
  if (setting(opts, 'auto_accept') || lists(trusted(pathOf('autosign_file')))) return 'accepted';

  // The names come from the folder, never from the applicant.
  const folder = pathOf('autosign_grains_dir');
  const names = folder && existsSync(folder) ? readdirSync(folder).filter((name) => Object.hasOwn(grains, name)) : [];
  return names.some((name) => trusted(join(folder!, name)).includes(grains[name]!)) ? 'accepted' : 'pending';
}

/** Read on every use, so that an edit needs no restart. A file with any of the `forbidden` mode bits has none. */
function linesOf(file: string | null, forbidden: number, warn: Warn): string[] {
  const stats = file ? statSync(file, { throwIfNoEntry: false }) : undefined;
  if (!file || !stats?.isFile()) return [];
  if (stats.mode & forbidden) {
    warn(`${file} is ignored because other users can write to it`);
    return [];
  }
  const lines = readFileSync(file, 'utf8')
    .split('\n')
    .map((line) => line.trim());
  return lines.filter((line) => line !== '' && !line.startsWith('#'));
}

function matchesRegex(id: string, pattern: string): boolean {
  try {
    return Boolean(compileRegex(pattern).fullmatch(id));
  } catch {
    // A glob such as `*.example.com` is no regular expression.
    return false;
  }
}
