// The functions of `pip`.
import { brief } from '../../contract/brief.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p, Param } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { hideLogins } from '../../system/logins.ts';
import type { ToolResult } from '../../system/tools.ts';
import { installParams, Pip, placeParams } from './pip.ts';
import { canonicalName } from './requirements.ts';
import { upgradeChanges } from './states.ts';

export { states } from './states.ts';

/** A comma that is followed by a comparison belongs to the requirement. */
export const packagesParam = new Param('a list, or text with commas between the items', (value) =>
  typeof value === 'string' ? value.split(/,(?!\s*[<>=!~])(?![^[]*\])/).filter(Boolean) : p.textList.read(value),
).default([]);

const describe = ({ status, stdout, stderr }: ToolResult) =>
  dict({ retcode: status, stdout: hideLogins(stdout), stderr: hideLogins(stderr) });

export const functions: FunctionDeclaration[] = [
  brief(
    'pip.install gunicorn',
    'Installs Python packages.',
    { pkgs: packagesParam, ...installParams },
    async (context, args) => describe(await new Pip(context, args).install(args.pkgs)),
  ),
  brief(
    'pip.uninstall gunicorn',
    'Removes Python packages.',
    { pkgs: packagesParam, requirements: installParams.requirements, ...placeParams, saltenv: textOrNothing },
    async (context, args) => describe(await new Pip(context, args).uninstall(args.pkgs)),
  ),
  brief(
    'pip.list',
    'The installed packages whose names start with prefix, and their versions.',
    { prefix: textOrNothing, ...placeParams },
    async (context, args) => {
      const found = [...(await new Pip(context, args).installed())].filter(([key]) =>
        key.startsWith(canonicalName(args.prefix)),
      );
      return new Dict(found.map(([, { name, version }]) => [name, version]));
    },
  ),
  brief('pip.freeze', 'The installed packages as requirements.', placeParams, (context, args) =>
    new Pip(context, args).freeze(),
  ),
  brief(
    'pip.is_installed gunicorn',
    'Whether a package is installed.',
    { pkgname: p.text, ...placeParams },
    async (context, args) => (await new Pip(context, args).installed()).has(canonicalName(args.pkgname)),
  ),
  brief(
    'pip.version',
    'The version of pip.',
    placeParams,
    async (context, args) => /^pip (\S+)/m.exec(await new Pip(context, args).output('--version'))?.[1] ?? null,
  ),
  brief(
    'pip.list_upgrades',
    'The new version of each package that can be upgraded.',
    placeParams,
    async (context, args) => new Dict(await new Pip(context, args).upgrades()),
  ),
  brief(
    'pip.upgrade_available gunicorn',
    'Whether a newer version is on offer.',
    { pkg: p.text, ...placeParams },
    async (context, args) =>
      [...(await new Pip(context, args).upgrades()).keys()].map(canonicalName).includes(canonicalName(args.pkg)),
  ),
  brief('pip.upgrade', 'Upgrades every package.', placeParams, async (context, args) =>
    upgradeChanges(await new Pip(context, args).upgradeAll()),
  ),
];

export const notes = [
  "`bin_env` is a virtual environment, an interpreter or a pip. Without it, the host's `python3 -m pip` is " +
    'used, where Salt would use its own Python; Debian 12 then needs `extra_args: [--break-system-packages]`.',
  'Where only pip can tell whether anything is to be done (`requirements`, `upgrade`, a path), `test=True` asks ' +
    '`pip install --dry-run`, which may download packages into its cache and run their build scripts. With ' +
    '`editable`, or pip before 22.2, a change is always predicted.',
  "A login in the address of an index, a proxy, a package or a requirements file is kept out of pip's command " +
    'line and of messages; one in `extra_args` is not. pip itself shows a login in the process list when it runs ' +
    'git, and when it fetches the build dependencies of a source package.',
  'Unlike Salt: a change is reported only if a version has changed or reinstalling is forced, and `pkgs` is ' +
    'also installed beside `requirements`.',
];
