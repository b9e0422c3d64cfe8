// Looks after the minion itself.
import { readdirSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { defineFunction, type Module } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { joinArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { jobFunctions } from './jobs.ts';
import { syncFunctions, syncStates } from './sync.ts';

const refreshPillar = defineFunction({
  name: 'saltutil.refresh_pillar',
  aliases: ['saltutil.pillar_refresh', 'saltutil.refresh_beacons'],
  doc: 'Compile pillar again. When this returns, the minion and targets on the master both see the new data.',
  example: 'saltutil.refresh_pillar',
  params: { wait: p.notNeeded, timeout: p.notNeeded, clean_cache: p.notNeeded },
  async run({ host, pillar }) {
    await host.refreshPillar();
    if (pillar.has('_errors')) throw new BrineError('pillar.failed', asList(pillar.get('_errors')).map(str).join('\n'));
    return true;
  },
});

const refreshGrains = defineFunction({
  name: 'saltutil.refresh_grains',
  doc: 'Collect grains again, and compile pillar with them.',
  example: 'saltutil.refresh_grains',
  params: { refresh_pillar: p.notNeeded, clean_pillar_cache: p.notNeeded },
  run: ({ host }) => host.refreshGrains().then(() => true),
});

const refreshModules = defineFunction({
  name: 'saltutil.refresh_modules',
  aliases: ['saltutil.refresh_matchers'],
  doc: 'Load extensions again within this job. Each new job does so anyway.',
  example: 'saltutil.refresh_modules',
  params: { async: p.notNeeded },
  readOnly: true,
  run({ registry }) {
    registry.extensions?.reload();
    return true;
  },
});

const clearCache = defineFunction({
  name: 'saltutil.clear_cache',
  doc: 'Delete the files that this minion has fetched. The journal, the keys and synced extensions are kept.',
  example: 'saltutil.clear_cache',
  params: {},
  run({ folders }) {
    for (const name of existsSync(folders.cache) ? readdirSync(folders.cache) : [])
      rmSync(join(folders.cache, name), { recursive: true, force: true });
    return true;
  },
});

const revokeAuth = defineFunction({
  name: 'saltutil.revoke_auth',
  doc: "Ask the master to delete this minion's key.",
  example: 'saltutil.revoke_auth',
  params: { preserve_minion_cache: p.unsupported },
  run: ({ host }) => host.revokeKey(),
});

function onMaster(kind: 'runner' | 'wheel', example: string) {
  return defineFunction({
    name: `saltutil.${kind}`,
    doc: `Call a ${kind} function, from pillar, a reactor or an orchestration.`,
    example: `saltutil.${kind} ${example}`,
    params: {
      name: p.text,
      args: p.rest,
      arg: p.list.default([]),
      kwarg: p.dict.optional(),
      saltenv: p.notNeeded,
      kwargs: p.keywords,
    },
    run({ host }, { name, args, arg, kwarg, kwargs }) {
      if (!host.onMaster)
        throw new BrineError('unsupported', 'this works only on the master. A minion has publish.runner');
      // For a runner, Salt takes `arg` and `kwarg` by position too: ('jobs.lookup_jid', [jid], {'missing': True}).
      const [list, named = null] = args;
      const isPacked =
        kind === 'runner' && Array.isArray(list) && args.length <= 2 && (named ?? new Dict()) instanceof Dict;
      const allNamed = new Dict([...(isPacked && named instanceof Dict ? named : []), ...(kwarg ?? []), ...kwargs]);
      return host.onMaster(kind, name, joinArguments([...(isPacked ? list : args), ...arg], allNamed));
    },
  });
}

export const functions: Module['functions'] = [
  refreshPillar,
  refreshGrains,
  refreshModules,
  clearCache,
  revokeAuth,
  onMaster('runner', 'manage.up'),
  onMaster('wheel', 'key.list_all'),
  ...jobFunctions,
  ...syncFunctions,
];

export const states = syncStates;

export const notes = [
  '`cmd`, `cmd_iter`, `mmodule`, `update`, `regen_keys`, `find_cached_job` and `clear_job_cache` are not supported. Results are kept on the master, for `brine-run jobs.lookup_jid`.',
  '[Extensions](../extensions.md) describes what is synced, and when.',
];
