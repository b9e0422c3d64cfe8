// Questions about what the repositories offer.
import { alsoNamed, brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { commaList, optionalSwitch } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { packageManager, requireApt } from './choose.ts';
import { databaseOf } from './databases.ts';
import { inventoryOf } from './inventory.ts';
import { managerParams, type PackageManager } from './manager.ts';
import { refreshLists } from './refresh.ts';
import { checkName, plainName } from './requests.ts';

const params = { refresh: optionalSwitch, ...managerParams };

async function refreshed(context: Context, args: Args<typeof params>): Promise<PackageManager> {
  const manager = packageManager(context, args);
  if (args.refresh ?? true) await refreshLists(context, manager);
  return manager;
}

/** For each name, the version that installing it would bring; empty if that is nothing new. */
async function newVersions(
  context: Context,
  names: readonly string[],
  args: Args<typeof params> & { show_installed?: boolean },
): Promise<string[]> {
  const plain = names.map((name) => checkName(plainName(context, name)));
  const offers = await (await refreshed(context, args)).offers(plain);
  const [installed, { compare }] = [await inventoryOf(context), databaseOf(context)];
  return plain.map((name) => {
    const candidate = offers.get(name)?.candidate ?? '';
    const isOld = !args.show_installed && installed.get(name)?.some((version) => compare(version, candidate) >= 0);
    return isOld ? '' : candidate;
  });
}

/** The fields of each stanza, by package and version. Of a field with several lines, the first. */
function parseStanzas(output: string, wanted: readonly string[]): Dict {
  const found = new Dict();
  for (const stanza of output.split('\n\n')) {
    const fields = new Map(
      Array.from(stanza.matchAll(/^([\w-]+): *(.*)$/gm), ([, key = '', text = '']) => [key, text]),
    );
    const [name, version] = [fields.get('Package'), fields.get('Version')];
    if (!name || !version) continue;
    const isShown = (key: string) =>
      key !== 'Package' && key !== 'Version' && (wanted.length === 0 || wanted.includes(key.toLowerCase()));
    const versions = new Dict(found.get(name) as Dict | undefined);
    found.set(name, versions.set(version, new Dict([...fields].filter(([key]) => isShown(key)))));
  }
  return found;
}

export const offerQueries: FunctionDeclaration[] = [
  brief(
    'pkg.show nginx filter=description',
    'What apt knows of each version of these packages.',
    { names: p.rest, refresh: p.bool.default(false), filter: commaList.default([]) },
    async (context, args) => {
      const [apt, names] = [requireApt(context), args.names.map(str).map(checkName)];
      if (args.refresh) await refreshLists(context, apt);
      const known = names.length > 0 ? [...(await apt.offers(names))] : [];
      const real = known.flatMap(([name, { versions }]) => (versions.length > 0 ? [name] : []));
      const shown = real.length > 0 ? await apt.output(['apt-cache', 'show', '--', ...real]) : '';
      return parseStanzas(
        shown,
        args.filter.map((key) => key.toLowerCase()),
      );
    },
  ),
  alsoNamed(
    'pkg.available_version',
    brief(
      'pkg.latest_version nginx',
      'The version on offer, or empty text if it is installed already. Several names give a dict.',
      { names: p.rest, show_installed: p.bool.default(false), ...params },
      async (context, args) => {
        const versions = args.names.length > 0 ? await newVersions(context, args.names.map(str), args) : [''];
        return versions.length === 1
          ? versions[0]!
          : new Dict(args.names.map((name, index) => [name, versions[index]!]));
      },
    ),
  ),
  brief(
    'pkg.upgrade_available nginx',
    'Whether a newer version is on offer.',
    { name: p.text, ...params },
    async (context, args) => (await newVersions(context, [args.name], args))[0] !== '',
  ),
  brief(
    'pkg.list_upgrades',
    'The new version of each package that can be upgraded.',
    { refresh: optionalSwitch, dist_upgrade: p.bool.default(true), ...managerParams },
    async (context, args) => new Dict(await (await refreshed(context, args)).upgrades(args.dist_upgrade)),
  ),
  brief(
    "pkg.list_repo_pkgs 'nginx*'",
    'Every version on offer of these packages, or of all, newest first.',
    { names: p.rest, byrepo: p.unsupported, ...managerParams },
    async (context, args) => {
      const offers = await packageManager(context, args).offers(args.names.map(str).map(checkName));
      return new Dict(
        [...offers].flatMap(([name, { versions }]) => (versions.length > 0 ? [[name, [...versions]]] : [])),
      );
    },
  ),
];
