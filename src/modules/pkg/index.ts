// Questions about installed packages.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { databaseOf, listPackages } from './databases.ts';

const off = p.bool.default(false);
const listing = { versions_as_list: off, removed: off, purge_desired: off, use_context: p.notNeeded };

async function versionsByName(context: Context, args: Args<typeof listing>): Promise<Dict> {
  const versions = new Map<string, string[]>();
  for (const { name, version, state } of await listPackages(context)) {
    const isWanted = args.removed
      ? state === 'removed'
      : args.purge_desired
        ? state === 'purging'
        : state !== 'removed';
    if (isWanted) versions.set(name, [...(versions.get(name) ?? []), version].sort(databaseOf(context).compare));
  }
  return new Dict(Array.from(versions, ([name, all]) => [name, args.versions_as_list ? all : all.join(',')]));
}

export const functions: FunctionDeclaration[] = [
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
];
