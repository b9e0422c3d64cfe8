// The functions of `pkg` that change what is installed.
import { brief } from '../../contract/brief.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { wordsByLine } from '../../system/read.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { packageManager, requireApt } from './choose.ts';
import { install, installParams, removable, remove } from './install.ts';
import { changesOrThrow, transact } from './inventory.ts';
import { managerParams } from './manager.ts';
import { refreshLists } from './refresh.ts';
import { checkName, readRequests, requestParams } from './requests.ts';

const off = p.bool.default(false);
const WISHES = ['install', 'hold', 'deinstall', 'purge'];

function removal(example: string, doc: string, purges: boolean): FunctionDeclaration {
  const { pkgs, ...others } = requestParams;
  return brief(example, doc, { name: textOrNothing, pkgs, ...others, ...managerParams }, async (context, args) => {
    const names = await removable(context, readRequests(context, withCommas(args)), purges, args.ignore_epoch);
    if (names.length === 0) return new Dict();
    return changesOrThrow(await remove(context, packageManager(context, args), names, purges));
  });
}

/** On the command line, `a,b` names two packages. */
function withCommas<Given extends { name: string; pkgs: unknown }>(args: Given): Given {
  return args.pkgs || !args.name.includes(',')
    ? args
    : { ...args, pkgs: args.name.split(',').map((name) => [name, '']) };
}

export const changeFunctions: FunctionDeclaration[] = [
  brief(
    'pkg.install nginx',
    'Installs or upgrades packages, and gives the old and new version of each that changed.',
    { name: textOrNothing, refresh: optionalSwitch, ...installParams },
    async (context, args) => {
      const [manager, requests] = [packageManager(context, args), readRequests(context, withCommas(args))];
      if (requests.length === 0) return new Dict();
      if (args.refresh) await refreshLists(context, manager);
      return changesOrThrow(await install(context, manager, requests, args));
    },
  ),
  removal('pkg.remove telnet', 'Removes packages, and keeps their configuration.', false),
  removal('pkg.purge telnet', 'Removes packages with their configuration.', true),
  brief(
    'pkg.upgrade',
    'Applies every upgrade on offer. With dist_upgrade, apt may also add and remove packages.',
    { refresh: optionalSwitch, dist_upgrade: off, download_only: off, ...managerParams },
    async (context, args) => {
      const manager = packageManager(context, { ...args, downloadonly: args.downloadonly || args.download_only });
      if (args.refresh ?? true) await refreshLists(context, manager);
      return changesOrThrow(await transact(context, () => manager.upgrade(args.dist_upgrade)));
    },
  ),
  brief(
    'pkg.refresh_db',
    'Fetches the lists of available packages. With failhard, a repository that the manager passes over is an error.',
    {
      cache_valid_time: managerParams.cache_valid_time,
      failhard: off,
      ...(managerParams as Omit<typeof managerParams, 'cache_valid_time'>),
    },
    (context, args) => refreshLists(context, packageManager(context, args), args.failhard),
  ),
  brief(
    'pkg.autoremove',
    'Removes the packages that were installed for others and are needed no longer. Only for apt.',
    { list_only: off, purge: off },
    async (context, { list_only, purge }) => {
      const apt = requireApt(context);
      return list_only ? apt.unneeded() : changesOrThrow(await transact(context, () => apt.removeUnneeded(purge)));
    },
  ),
  brief(
    `pkg.set_selections selection='{"hold": ["nginx"]}'`,
    'Tells dpkg what to do with packages, from a dict or from a file as dpkg --get-selections writes it.',
    { path: textOrNothing, selection: p.dict.optional(), clear: p.unsupported, saltenv: textOrNothing },
    async (context, { path, selection = new Dict(), saltenv }) => {
      const file = path && (await requireSource(context, parseSource(path, saltenv || context.saltenv)));
      const wishes = [
        ...wordsByLine(file && (await file.read()).toString()),
        ...[...selection].flatMap(([wish, names]) => asList(names).map((name) => [str(name), str(wish)])),
      ].map(([name = '', wish = '']) => {
        if (WISHES.includes(wish)) return [checkName(name), wish] as const;
        throw new BrineError('argument.invalid', `the selection of ${name} must be one of ${WISHES.join(', ')}`);
      });
      const apt = requireApt(context);
      const before = await apt.selections();
      const changed = wishes.filter(([name, wish]) => before.get(name) !== wish);
      await apt.select(changed);
      return new Dict(changed.map(([name, wish]) => [name, dict({ old: before.get(name) ?? null, new: wish })]));
    },
  ),
];
