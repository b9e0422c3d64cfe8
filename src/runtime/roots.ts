// The file and pillar roots that the settings describe.
import { setting } from '../config/settings.ts';
import { RootFiles, type RootOptions } from '../files/roots.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { compileRegex } from '../lang/regex.ts';
import type { Dict } from '../lang/values.ts';

export function ignoredBy(opts: Dict): (path: string) => boolean {
  const globs = setting(opts, 'file_ignore_glob');
  const patterns = setting(opts, 'file_ignore_regex').map((pattern) => compileRegex(pattern));
  const matches = (path: string) =>
    globs.some((glob) => fnmatch(path, glob)) || patterns.some((pattern) => pattern.search(path));
  // Salt's documented patterns, such as `/\.git($|/)`, expect a slash before the first name too.
  return (path) => matches(path) || matches(`/${path}`);
}

export function fileRoots(opts: Dict, options: RootOptions = {}): RootFiles {
  return new RootFiles(setting(opts, 'file_roots'), {
    followSymlinks: setting(opts, 'fileserver_followsymlinks'),
    ignoreSymlinks: setting(opts, 'fileserver_ignoresymlinks'),
    isIgnored: ignoredBy(opts),
    ...options,
  });
}

export function pillarRoots(opts: Dict): RootFiles {
  return new RootFiles(setting(opts, 'pillar_roots'));
}
