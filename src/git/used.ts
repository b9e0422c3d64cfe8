// Whether the settings ask for git at all. The rest of this folder is loaded only if they do.
import { setting } from '../config/settings.ts';
import { Dict, type Value } from '../lang/values.ts';

export type Backend = 'roots' | 'gitfs';

const isGitSource = (source: Value) => source instanceof Dict && source.has('git');

export function backendsOf(opts: Dict): Backend[] {
  return [...new Set(setting(opts, 'fileserver_backend').map((name) => (name === 'roots' ? name : 'gitfs')))];
}

export function usesGit(opts: Dict): boolean {
  return backendsOf(opts).includes('gitfs') || setting(opts, 'ext_pillar').some(isGitSource);
}

/** Whether a setting can hold the login for a remote. */
export function mayHoldGitLogin(name: Value, value: Value): boolean {
  if (name === 'ext_pillar') return Array.isArray(value) && value.some(isGitSource);
  return typeof name === 'string' && /^(gitfs|git_pillar)_(user|password|passphrase|remotes)$/.test(name);
}
