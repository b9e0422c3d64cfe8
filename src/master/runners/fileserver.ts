// The `fileserver` runner: what minions can fetch.
import { Param, p } from '../../contract/params.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import type { Manifest } from '../../link/protocol.ts';
import { defineRunner } from './declare.ts';

const backend = new Param("'roots', the only backend", (value) =>
  asList(value).every((name) => name === 'roots') ? null : undefined,
).default(null);

function listing(name: string, what: string, pick: (manifest: Manifest) => Value) {
  return defineRunner({
    name: `fileserver.${name}`,
    doc: `List the ${what} of an environment.`,
    example: `fileserver.${name} saltenv=prod`,
    params: { saltenv: p.text.default('base'), backend },
    run: async ({ files }, { saltenv }) => pick(await files.manifest(saltenv)),
  });
}

const envs = defineRunner({
  name: 'fileserver.envs',
  doc: 'List the environments.',
  example: 'fileserver.envs',
  params: { backend, sources: p.bool.default(false) },
  run: ({ files }, { sources }) =>
    sources ? dict({ roots: files.environments().sort() }) : files.environments().sort(),
});

const update = defineRunner({
  name: 'fileserver.update',
  doc: 'Returns True: the roots are read afresh for every job, so they are always up to date.',
  example: 'fileserver.update',
  params: { backend },
  run: () => true,
});

const clear = defineRunner({
  name: 'fileserver.clear_file_list_cache',
  aliases: ['fileserver.clear_cache', 'fileserver.clear_lock', 'fileserver.lock'],
  doc: 'Returns an empty dict: the roots have no cached listings and no locks.',
  example: 'fileserver.clear_file_list_cache',
  params: { saltenv: p.notNeeded, backend, remote: p.notNeeded },
  run: () => new Dict(),
});

export const fileserverRunners = [
  envs,
  update,
  clear,
  listing('file_list', 'files', ({ files }) => files.map(([path]) => path)),
  listing('dir_list', 'directories', ({ directories }) => directories),
  listing('empty_dir_list', 'empty directories', ({ emptyDirectories }) => emptyDirectories),
  listing('symlink_list', 'symbolic links', ({ symlinks }) => new Dict(symlinks)),
];
