// Finds a tree's own code, without a sync.
import { dirname } from 'node:path';
import type { Config } from '../../config/load.ts';
import { EXTENSION_KINDS, ExtensionFile, findFiles, SOURCE_SUFFIX, syncedRoot } from '../../extensions/folders.ts';
import { sourcesIn } from '../../extensions/sync.ts';
import type { RootFiles } from '../../files/roots.ts';
import { UNSUPPORTED_KINDS } from '../../modules/saltutil/sync.ts';
import type { Findings } from './findings.ts';
import { shownPath } from './reader.ts';

/** Also reports the folders that Brine does not load. */
export async function findExtensions(
  configs: readonly Config[],
  roots: RootFiles,
  findings: Findings,
): Promise<ExtensionFile[]> {
  const files: ExtensionFile[] = [];
  for (const saltenv of roots.environments()) {
    const pathOf = (kind: string, path: string) => roots.find(saltenv, `_${kind}/${path}`)!.localPath();
    for (const kind of EXTENSION_KINDS)
      for (const path of await sourcesIn(roots, saltenv, kind))
        files.push(new ExtensionFile(kind, path.split('/')[0]!.replace(SOURCE_SUFFIX, ''), pathOf(kind, path)));
    for (const kind of UNSUPPORTED_KINDS) {
      for (const path of await sourcesIn(roots, saltenv, kind))
        if (dirname(path) === '.')
          findings.unsupported(
            { file: shownPath(pathOf(kind, path)), line: 1 },
            `folder _${kind}`,
            `Brine does not load _${kind}`,
          );
    }
  }
  // What an earlier sync left may no longer be in the tree.
  const configured = configs.flatMap((config) =>
    EXTENSION_KINDS.flatMap((kind) => findFiles(config, kind)).filter(
      ({ path }) => !path.startsWith(`${syncedRoot(config)}/`),
    ),
  );
  return [...files, ...configured];
}
