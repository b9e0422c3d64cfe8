// Runs the sources of the `ext_pillar` setting in order.
import { setting } from '../../config/settings.ts';
import { bindArguments } from '../../contract/bind.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, deepCopy, Dict } from '../../lang/values.ts';
import { decryptGpg } from '../../render/gpg.ts';
import { type Assembly, PlainPillarError } from '../assembly.ts';
import { cmdJson, cmdYaml } from './command.ts';
import { fileTree } from './file-tree.ts';
import { git } from './git.ts';
import { mergeOwnSource } from './own.ts';
import { puppet } from './puppet.ts';
import { defineSource, type ExternalSource } from './source.ts';
import { stack } from './stack.ts';

const gpg = defineSource({
  name: 'gpg',
  params: { args: p.rest, kwargs: p.keywords },
  async load(context) {
    // In place: merging a decrypted copy would keep the encrypted items of lists under `pillar_merge_lists`.
    await decryptGpg(context, context.pillar);
    return new Dict();
  },
});

export const SOURCES: readonly ExternalSource[] = [cmdJson, cmdYaml, fileTree, git, gpg, puppet, stack];

/** Changes `context.pillar`. */
export async function mergeExternalPillar(context: Context, assembly: Assembly): Promise<void> {
  for (const entry of setting(context.opts, 'ext_pillar')) {
    if (!(entry instanceof Dict))
      throw new PlainPillarError("each item of the setting 'ext_pillar' must have the form 'SOURCE: ARGUMENTS'");
    for (const [name, given] of deepCopy(entry)) {
      if (setting(context.opts, 'exclude_ext_pillar').includes(str(name))) continue;
      await assembly.attempt(`The external pillar '${str(name)}'`, async () => {
        if (await mergeOwnSource(context, assembly, str(name), given)) return;
        const source = SOURCES.find((each) => each.name === name);
        if (!source)
          throw new PlainPillarError(
            `it is not supported; there are ${SOURCES.map((each) => each.name).join(', ')}. For one in _pillar, call saltutil.sync_pillar`,
          );
        const args =
          given instanceof Dict ? bindArguments(source, [], given) : bindArguments(source, asList(given), new Dict());
        assembly.merge(context.pillar, await source.load(context, args));
      });
    }
  }
}
