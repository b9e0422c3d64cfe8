// A host's grains: the core ones, then the tree's own, then the `grains` file, then the `grains` setting.
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { readYamlDict } from '../config/yaml-file.ts';
import { findFiles } from '../extensions/folders.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { updateDict } from '../lang/merge.ts';
import { compileRegex } from '../lang/regex.ts';
import { str } from '../lang/repr.ts';
import { deepCopy, Dict } from '../lang/values.ts';
import { collectCoreGrains } from '../modules/grains/core/index.ts';
import { Logger } from '../system/log.ts';
import { keptDnsGrains } from './dns-grains.ts';

export async function loadGrains(config: Config, id: string, log = new Logger()): Promise<Dict> {
  const { opts, folders } = config;
  const grains = new Dict([...collectCoreGrains({ id, opts }), ...(keptDnsGrains(config) ?? [])]);
  const files = findFiles(config, 'grains');
  if (files.length > 0) await (await import('./own-grains.ts')).addOwnGrains(config, log, id, grains, files);
  for (const name of grains.keys()) {
    if (setting(opts, 'grains_blacklist').some((pattern) => isBlocked(str(name), pattern))) grains.delete(name);
  }
  for (const own of [readYamlDict(join(folders.config, 'grains')), deepCopy(setting(opts, 'grains'))]) {
    if (setting(opts, 'grains_deep_merge')) updateDict(grains, own);
    else for (const [name, value] of own) grains.set(name, value);
  }
  return grains;
}

/** A pattern may be a glob or a regular expression. */
function isBlocked(name: string, pattern: string): boolean {
  try {
    return fnmatch(name, pattern) || Boolean(compileRegex(pattern).fullmatch(name));
  } catch {
    return false;
  }
}
