// The `fileserver` runner: what minions can fetch.
import { Param, p } from '../../contract/params.ts';
import type { Backend } from '../../git/used.ts';
import { Dict, type Value } from '../../lang/values.ts';
import type { Manifest } from '../../link/protocol.ts';
import { defineRunner, type RunnerContext } from './declare.ts';

/** A name with a dash before it leaves that backend out. */
export const backend = new Param("a list of 'roots' and 'gitfs'", (value) => {
  const names = p.textList.read(value)?.flatMap((each) => each.split(',').map((name) => name.trim()));
  const known = names?.map((name) => name.replace(/git$/, 'gitfs'));
  return known?.every((name) => /^-?(roots|gitfs)$/.test(name)) ? known : undefined;
}).default([]);

export function chosenBackends({ files }: RunnerContext, names: readonly string[]): Backend[] {
  const wantsAll = names.every((name) => name.startsWith('-'));
  return files.backends.filter((name) => (wantsAll || names.includes(name)) && !names.includes(`-${name}`));
}

function listing(name: string, what: string, pick: (manifest: Manifest) => Value) {
  return defineRunner({
    name: `fileserver.${name}`,
    doc: `List the ${what} of an environment.`,
    example: `fileserver.${name} saltenv=prod`,
    params: { saltenv: p.text.default('base'), backend },
    run: async (context, args) =>
      pick(await context.files.manifestOf(args.saltenv, chosenBackends(context, args.backend))),
  });
}

const envs = defineRunner({
  name: 'fileserver.envs',
  doc: 'List the environments.',
  example: 'fileserver.envs',
  params: { backend, sources: p.bool.default(false) },
  async run(context, args) {
    const backends = chosenBackends(context, args.backend);
    const namesIn = async (those: Backend[]) => (await context.files.environments(those)).sort();
    if (!args.sources) return namesIn(backends);
    return new Dict(await Promise.all(backends.map(async (name) => [name, await namesIn([name])] as const)));
  },
});

const clear = defineRunner({
  name: 'fileserver.clear_file_list_cache',
  aliases: ['fileserver.clear_lock', 'fileserver.lock'],
  doc: 'Returns an empty dict: no listing is cached, and no lock outlives its process.',
  example: 'fileserver.clear_file_list_cache',
  params: { saltenv: p.notNeeded, backend, remote: p.notNeeded },
  run: () => new Dict(),
});

const clearGitLock = defineRunner({
  name: 'cache.clear_git_lock',
  doc: 'Says that no locks were removed: none outlives its process.',
  example: 'cache.clear_git_lock gitfs',
  params: { role: p.text, remote: p.notNeeded, type: p.notNeeded },
  run: () => 'No locks were removed',
});

export const fileserverRunners = [
  clearGitLock,
  envs,
  clear,
  listing('file_list', 'files', ({ files }) => files.map(([path]) => path)),
  listing('dir_list', 'directories', ({ directories }) => directories),
  listing('empty_dir_list', 'empty directories', ({ emptyDirectories }) => emptyDirectories),
  listing('symlink_list', 'symbolic links', ({ symlinks }) => new Dict(symlinks)),
];
