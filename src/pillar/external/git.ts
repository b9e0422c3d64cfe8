// git_pillar: each remote's branch is a pillar tree with a top file of its own.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import type { FileClient } from '../../files/client.ts';
import { LayeredFiles } from '../../files/layers.ts';
import type { Mount } from '../../git/mount.ts';
import { Dict } from '../../lang/values.ts';
import { failureCodeOf, messageOf } from '../../system/failure.ts';
import { Assembly, PlainPillarError } from '../assembly.ts';
import { readPillarTop, selectPillarSls } from '../top.ts';
import { PillarTree } from '../tree.ts';
import { defineSource } from './source.ts';

export const git = defineSource({
  name: 'git',
  params: { remotes: p.rest },
  async load(context, { remotes }) {
    const { pillarBranches } = await import('../../git/pillar-branches.ts');
    const branches = await pillarBranches(context, remotes).catch((error) => {
      throw failureCodeOf(error) === 'cmd.not_started' ? new PlainPillarError(messageOf(error)) : error;
    });
    const [assembly, pillar] = [new Assembly(context), new Dict()];
    const includes = setting(context.opts, 'git_pillar_includes');
    for (const own of branches.filter(({ isMounted }) => !isMounted)) {
      const others = includes ? branches.filter((each) => each !== own && each.saltenv === own.saltenv) : [];
      const files = new LayeredFiles([own, ...others].map(({ mount, saltenv }) => filesOf(mount, saltenv)));
      // The pillar so far has what the minion sent, on which a top file must not target.
      await mergeTree({ ...context, files, pillar: new Dict() }, own.saltenv, assembly, pillar);
    }
    if (assembly.errors.length > 0) throw new PlainPillarError([...new Set(assembly.errors)].join(' '));
    return pillar;
  },
});

function filesOf(mount: Mount, saltenv: string): FileClient {
  return { environments: () => [saltenv], list: () => mount.list(), find: (_, path) => mount.find(path) };
}

async function mergeTree(context: Context, saltenv: string, assembly: Assembly, pillar: Dict): Promise<void> {
  const selected = await assembly.attempt('The pillar top file', async () =>
    selectPillarSls(context, await readPillarTop(context, [saltenv], saltenv)),
  );
  await new PillarTree(context, assembly).mergeInto(pillar, selected ?? []);
}
