// The grains from a tree's `_grains`. A function that fails costs only its own.
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import type { ExtensionFile } from '../extensions/folders.ts';
import { TreeExtensions } from '../extensions/index.ts';
import { updateDict } from '../lang/merge.ts';
import { Dict } from '../lang/values.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { bareContext } from './bare-context.ts';

export async function addOwnGrains(
  config: Config,
  log: Logger,
  id: string,
  grains: Dict,
  files: readonly ExtensionFile[],
): Promise<void> {
  const extensions = new TreeExtensions(bareContext(config, log, { id, grains, pillar: new Dict() }));
  for (const file of files) {
    for (const collect of (await extensions.hooksOfFile(file))?.grains ?? []) {
      const own = await collect(extensions.context).catch((error) =>
        log.error(`Grains are left out: ${messageOf(error)}`),
      );
      if (!(own instanceof Dict)) continue;
      if (setting(config.opts, 'grains_deep_merge')) updateDict(grains, own);
      else for (const [name, value] of own) grains.set(name, value);
    }
  }
  extensions.close();
}
