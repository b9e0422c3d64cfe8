// Python's virtual environments.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import {
  defineState,
  failedBy,
  type FunctionDeclaration,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { commaList, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict } from '../../lang/values.ts';
import { hideLogins } from '../../system/logins.ts';
import { flag, outputOf, type ToolResult, valued } from '../../system/tools.ts';
import { which } from '../../system/which.ts';
import { runAs } from '../cmd/tool.ts';
import { requireAbsolute } from '../file/paths.ts';
import { packagesParam } from '../pip/index.ts';
import { installParams, Pip } from '../pip/pip.ts';

const off = p.bool.default(false);
const text = textOrNothing;

const createParams = {
  venv_bin: text,
  system_site_packages: off,
  distribute: p.notNeeded,
  clear: off,
  python: text,
  extra_search_dir: commaList.default([]),
  never_download: p.notNeeded,
  prompt: text,
  user: text,
};

async function create(context: Context, path: string, args: Args<typeof createParams>): Promise<ToolResult> {
  const chosen = args.venv_bin || str((await callFunction(context, 'config.option', ['virtualenv.venv_bin'])) ?? '');
  const usesVenv = chosen ? /^(py)?venv$/.test(chosen) : !which('virtualenv', context.environment.PATH);
  const program = usesVenv
    ? [args.python || 'python3', '-m', 'venv']
    : [
        chosen || 'virtualenv',
        ...valued('--python', args.python),
        ...args.extra_search_dir.map((folder) => `--extra-search-dir=${folder}`),
      ];
  const options = [
    ...flag('--system-site-packages', args.system_site_packages),
    ...flag('--clear', args.clear),
    ...valued('--prompt', args.prompt),
  ];
  const result = await runAs(context, [...program, ...options, requireAbsolute(path)], args);
  outputOf(result, 'cmd.exit_status');
  return result;
}

async function askPython(context: Context, path: string, user: string, ...words: string[]): Promise<string> {
  return outputOf(await runAs(context, [join(path, 'bin/python'), ...words], { user }), 'cmd.exit_status').trim();
}

export const functions: FunctionDeclaration[] = [
  brief(
    'virtualenv.create /srv/shop/env',
    'Makes a virtual environment.',
    { path: p.text, ...createParams },
    async (context, args) => {
      const { status, stdout, stderr } = await create(context, args.path, args);
      return dict({ retcode: status, stdout, stderr });
    },
  ),
  brief(
    'virtualenv.get_site_packages /srv/shop/env',
    "The folder of an environment's packages.",
    { venv: p.text },
    (context, { venv }) => askPython(context, venv, '', '-c', 'import sysconfig; print(sysconfig.get_path("purelib"))'),
  ),
];

const { requirements, cwd, env_vars, index_url, extra_index_url, pre_releases, no_deps, no_binary, proxy } =
  installParams;

export const states: StateDeclaration[] = [
  defineState({
    name: 'virtualenv.managed',
    aliases: ['virtualenv.manage'],
    doc: 'Makes a virtual environment exist, with the packages of requirements and pip_pkgs in it.',
    example:
      '/srv/shop/env:\n  virtualenv.managed:\n    - requirements: salt://shop/requirements.txt\n    - user: shop',
    params: {
      name: p.text,
      ...createParams,
      requirements,
      cwd,
      env_vars,
      index_url,
      extra_index_url,
      pre_releases,
      no_deps,
      no_binary,
      proxy,
      pip_pkgs: packagesParam,
      pip_upgrade: off,
      pip_ignore_installed: off,
      pip_no_cache_dir: off,
      pip_cache_dir: text,
      pip_exists_action: text,
      pip_download: p.unsupported,
      pip_download_cache: p.unsupported,
      no_use_wheel: p.unsupported,
      process_dependency_links: p.unsupported,
      use_wheel: p.notNeeded,
      use_vt: p.notNeeded,
    },
    async plan(context, args) {
      const { name, user, pip_pkgs } = args;
      const pip = new Pip(context, {
        ...args,
        bin_env: requireAbsolute(name),
        upgrade: args.pip_upgrade,
        ignore_installed: args.pip_ignore_installed,
        no_cache_dir: args.pip_no_cache_dir,
        cache_dir: args.pip_cache_dir,
        exists_action: args.pip_exists_action,
      });
      const exists = existsSync(join(name, 'bin/python'));
      const creates = !exists || args.clear;
      const installs = args.requirements.length + pip_pkgs.length > 0;
      const unchanged = succeeded('The environment is up to date');
      if (!creates && (!installs || (context.state.isTest && !(await pip.wouldInstall(pip_pkgs))))) return unchanged;
      return {
        comment: creates ? 'The environment would be made' : 'Packages would be installed in the environment',
        changes: new Dict(),
        async apply() {
          const changes = new Dict();
          const version = () => askPython(context, name, user, '--version');
          try {
            const cleared =
              exists &&
              args.clear &&
              dict({ cleared_packages: (await pip.freeze()).map(hideLogins), old: await version() });
            if (creates) await create(context, name, args);
            for (const [key, value] of cleared || []) changes.set(key, value);
            if (creates) changes.set('new', await version());
            if (installs) {
              const before = await pip.freeze();
              await pip.install(pip_pkgs);
              const after = await pip.freeze();
              const [added, gone] = [
                after.filter((each) => !before.includes(each)).map(hideLogins),
                before.filter((each) => !after.includes(each)).map(hideLogins),
              ];
              if (added.length + gone.length > 0)
                changes.set('packages', dict({ new: added.length > 0 ? added : '', old: gone.length > 0 ? gone : '' }));
            }
          } catch (error) {
            return failedBy(error, changes);
          }
          return changes.size > 0
            ? succeeded(creates ? 'Made the environment' : 'Installed packages', changes)
            : unchanged;
        },
      };
    },
  }),
];

export const notes = [
  'Environments are made with `venv_bin`, else the setting `virtualenv.venv_bin`, else `virtualenv` if it is ' +
    'installed, else `python3 -m venv`.',
  'Unlike Salt: `test=True` predicts packages for an environment that exists, in the way that [pip](pip.md) ' +
    'describes, and the change `new` holds the version of Python.',
];
