// What the settings say should become of a new key.
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { compileRegex } from '../lang/regex.ts';
import type { Applicant } from '../store/keys.ts';
import { errorCode } from '../system/failure.ts';

export function keyPolicy(config: Config, id: string, warn: (message: string) => void): Applicant['policy'] {
  const lists = (name: 'autoreject_file' | 'autosign_file') =>
    patternsIn(config, name, warn).some((pattern) => fnmatch(id, pattern) || matchesRegex(id, pattern));
  if (lists('autoreject_file')) return 'rejected';
  return setting(config.opts, 'auto_accept') || lists('autosign_file') ? 'accepted' : 'pending';
}

/** Read on every use, so that an edit needs no restart. */
function patternsIn(
  { opts, folders }: Config,
  name: 'autoreject_file' | 'autosign_file',
  warn: (message: string) => void,
): string[] {
  const given = setting(opts, name);
  if (!given) return [];
  const file = resolve(folders.config, given);
  try {
    const forbidden = setting(opts, 'permissive_pki_access') ? 0o002 : 0o022;
    if (name === 'autosign_file' && statSync(file).mode & forbidden) {
      warn(`${file} is ignored because other users can write to it`);
      return [];
    }
    return readFileSync(file, 'utf8')
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line !== '' && !line.startsWith('#'));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  }
}

function matchesRegex(id: string, pattern: string): boolean {
  try {
    return Boolean(compileRegex(pattern).fullmatch(id));
  } catch {
    // A glob such as `*.example.com` is no regular expression.
    return false;
  }
}
