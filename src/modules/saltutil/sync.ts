// `saltutil.sync_*`. Brine does not load a tree's own Python, so each succeeds only if the tree has none of its kind.
import type { Context } from '../../contract/context.ts';
import { defineFunction } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';

const KINDS =
  `beacons clouds engines executors grains log_handlers matchers modules output pillar proxymodules renderers returners sdb
  serializers states thorium utils`.split(/\s+/);

const params = {
  saltenv: p.textList.optional(),
  refresh: p.bool.default(true),
  extmod_whitelist: p.notNeeded,
  extmod_blacklist: p.notNeeded,
};

async function requireNone(
  { files }: Context,
  kinds: readonly string[],
  saltenvs: readonly string[] | undefined,
): Promise<void> {
  const folders = kinds.map((kind) => `_${kind === 'proxymodules' ? 'proxy' : kind}/`);
  for (const saltenv of saltenvs?.flatMap((names) => names.split(',')) ?? (await files.environments())) {
    const found = (await files.list(saltenv)).files.find(
      (path) => path.endsWith('.py') && folders.some((folder) => path.startsWith(folder)),
    );
    if (found)
      throw new BrineError(
        'unsupported',
        `Python extensions are not supported, and the environment '${saltenv}' has ${found}`,
      );
  }
}

export const syncFunctions = [
  ...KINDS.map((kind) =>
    defineFunction({
      name: `saltutil.sync_${kind}`,
      aliases: kind === 'output' ? ['saltutil.sync_outputters'] : [],
      doc: `Check that the tree has no Python ${kind}, which are not supported.`,
      example: `saltutil.sync_${kind}`,
      params,
      async run(context, { saltenv, refresh }) {
        await requireNone(context, [kind], saltenv);
        if (refresh && kind === 'grains') await context.host.refreshGrains();
        if (refresh && kind === 'pillar') await context.host.refreshPillar();
        return [];
      },
    }),
  ),
  defineFunction({
    name: 'saltutil.sync_all',
    doc: 'Check that the tree has no Python extensions, which are not supported, and refresh grains and pillar.',
    example: 'saltutil.sync_all',
    params: { ...params, clean_pillar_cache: p.notNeeded },
    async run(context, { saltenv, refresh }) {
      await requireNone(context, KINDS, saltenv);
      if (refresh) await context.host.refreshGrains();
      return new Dict(KINDS.map((kind) => [kind, []]));
    },
  }),
];
