// Questions about installed packages.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { packageManager, requireApt } from './choose.ts';
import { databaseOf } from './databases.ts';
import { describeInstalled } from './details.ts';
import { inventoryOf } from './inventory.ts';
import { plainName } from './requests.ts';

const off = p.bool.default(false);
const listing = { versions_as_list: off, removed: off, purge_desired: off, use_context: p.notNeeded };

async function versionsByName(context: Context, args: Args<typeof listing>): Promise<Dict> {
  const versions = await inventoryOf(context, args.removed ? 'removed' : args.purge_desired ? 'purging' : undefined);
  return new Dict(Array.from(versions, ([name, all]) => [name, args.versions_as_list ? [...all] : all.join(',')]));
}

/** The installed packages among the names, or all of them. */
async function filesByName(context: Context, names: readonly Value[]): Promise<Dict> {
  const [manager, installed] = [packageManager(context), await inventoryOf(context)];
  const files = new Dict();
  for (const name of names.length > 0 ? names.map(str) : installed.keys()) {
    if (!installed.has(name)) throw new BrineError('pkg.not_found', `${name} is not installed`);
    files.set(name, await manager.files(name));
  }
  return files;
}

export const installedQueries: FunctionDeclaration[] = [
  defineFunction({
    name: 'pkg.list_pkgs',
    doc: 'The installed packages and their versions.',
    example: 'pkg.list_pkgs',
    params: listing,
    run: versionsByName,
  }),
  defineFunction({
    name: 'pkg.version',
    doc: 'The installed version of a package, or empty text. Several names or a glob give a dict.',
    example: 'pkg.version nginx',
    params: { names: p.rest, ...listing },
    async run(context, args) {
      const installed = await versionsByName(context, args);
      const names = args.names.map(str);
      const found = new Dict();
      for (const name of names) {
        if (!name.includes('*')) found.set(name, installed.get(name) ?? (args.versions_as_list ? [] : ''));
        else for (const [each, version] of installed) if (fnmatch(str(each), name)) found.set(each, version);
      }
      return found.size === 1 && !names.some((name) => name.includes('*')) ? found.get(names[0]!)! : found;
    },
  }),
  defineFunction({
    name: 'pkg.version_cmp',
    doc: "-1, 0 or 1, as the first version is older than, equal to or newer than the second, by this host's rules.",
    example: `pkg.version_cmp '"1.10"' '"1.9"'`,
    readOnly: true,
    params: { pkg1: p.value, pkg2: p.value, ignore_epoch: off },
    run(context, { pkg1, pkg2, ignore_epoch }) {
      const [left = '', right = ''] = [pkg1, pkg2].map((version) =>
        ignore_epoch ? str(version).replace(/^[^:]*:/, '') : str(version),
      );
      return Math.sign(databaseOf(context).compare(left, right));
    },
  }),
  brief(
    'pkg.normalize_name zsh:amd64',
    "A name without the host's own architecture.",
    { name: p.text },
    (context, args) => plainName(context, args.name),
  ),
  brief(
    'pkg.owner /usr/bin/ssh',
    'The package that has a file, or empty text. Several paths give a dict.',
    { paths: p.rest },
    async (context, { paths }) => {
      const owners = new Dict();
      for (const path of paths) owners.set(path, await packageManager(context).owner(str(path)));
      return owners.size > 1 ? owners : ([...owners.values()][0] ?? '');
    },
  ),
  brief('pkg.file_list nginx', 'The files of packages, in one list.', { names: p.rest }, async (context, { names }) => {
    const files = [...(await filesByName(context, names)).values()].flatMap((each) => asList(each).map(str));
    return dict({ errors: [], files: [...new Set(files)].sort() });
  }),
  brief('pkg.file_dict nginx', 'The files of each package.', { names: p.rest }, async (context, { names }) =>
    dict({ errors: [], packages: await filesByName(context, names) }),
  ),
  brief(
    'pkg.info_installed nginx',
    'The version, description, size and origin of installed packages.',
    {
      names: p.rest,
      failhard: p.bool.default(true),
      attr: commaList.optional(),
      all_versions: off,
      errors: p.notNeeded,
    },
    (context, args) => describeInstalled(context, args.names.map(str), args),
  ),
  brief(
    'pkg.get_selections state=hold',
    'The packages that dpkg is to install, hold, remove or purge.',
    { pattern: p.text.default('*'), state: p.text.optional() },
    async (context, { pattern, state }) => {
      const selections = [...(await requireApt(context).selections(pattern))];
      const wishes = state ? [state] : [...new Set(selections.map(([, wish]) => wish))];
      return new Dict(
        wishes.map((wish) => [wish, selections.filter((each) => each[1] === wish).map(([name]) => name)]),
      );
    },
  ),
];
