// Which branch, tag or commit of a gitfs remote stands for which environment.
import { fnmatch } from '../lang/fnmatch.ts';
import { compileRegex } from '../lang/regex.ts';
import { isLikeCommitId, type Refs } from './mirror.ts';
import type { GitfsRemote } from './remotes.ts';

function matches(name: string, pattern: string): boolean {
  if (name === pattern || fnmatch(name, pattern)) return true;
  try {
    return Boolean(compileRegex(pattern).fullmatch(name));
  } catch {
    // A glob such as `*-dev` is no regular expression.
    return false;
  }
}

function isExposed({ saltenv_whitelist: allowed, saltenv_blacklist: barred }: GitfsRemote, saltenv: string) {
  const isIn = (patterns: readonly string[]) => patterns.some((pattern) => matches(saltenv, pattern));
  return (allowed.length === 0 || isIn(allowed)) && !isIn(barred);
}

export function environmentsOf(remote: GitfsRemote, { branches, tags }: Refs): string[] {
  const refs = remote.ref_types.flatMap((type) => [...(type === 'branch' ? branches : type === 'tag' ? tags : [])]);
  const mapped = [...remote.saltenvs].filter(([, { ref }]) => ref);
  const isTaken = (name: string) =>
    name === (remote.saltenvs.get('base')?.ref || remote.base) || mapped.some(([, { ref }]) => ref === name);
  const own = remote.disable_saltenv_mapping ? [] : refs.flatMap(([name]) => (isTaken(name) ? [] : name));
  const isThere = (ref: string) => refs.some(([name]) => name === ref) || isCommitId(remote, ref);
  const named = ['base', ...mapped.map(([saltenv]) => saltenv)].filter((each) => refsFor(remote, each).some(isThere));
  return [...new Set([...named, ...own])].filter((saltenv) => isExposed(remote, saltenv));
}

function isCommitId({ ref_types }: GitfsRemote, name: string): boolean {
  return ref_types.includes('sha') && isLikeCommitId(name);
}

/** The names to look for, in order. */
export function refsFor(remote: GitfsRemote, saltenv: string): string[] {
  if (!isExposed(remote, saltenv)) return [];
  const usual = saltenv === 'base' ? remote.base : remote.disable_saltenv_mapping ? '' : saltenv;
  const wanted = remote.all_saltenvs || remote.saltenvs.get(saltenv)?.ref || usual;
  return wanted ? [wanted, remote.fallback].filter(Boolean) : [];
}
