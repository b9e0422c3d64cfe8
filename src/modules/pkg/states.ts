// The states of `pkg` that remove and upgrade.
import { defineState, failed, failedBy, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { packageManager } from './choose.ts';
import { removable, remove } from './install.ts';
import { inventoryOf, transact } from './inventory.ts';
import { managerParams } from './manager.ts';
import { refreshLists } from './refresh.ts';
import { isPackageName, readRequests, requestParams } from './requests.ts';

const off = p.bool.default(false);

function removal(word: 'removed' | 'purged', doc: string): StateDeclaration {
  const purges = word === 'purged';
  const declaration = defineState({
    name: `pkg.${word}`,
    doc,
    example: `telnet:\n  pkg.${word}`,
    params: { name: p.text, ...requestParams, ...managerParams, refresh: p.notNeeded },
    async plan(context, args) {
      const given = readRequests(context, args, (name) => name);
      const requests = given.filter(({ name }) => isPackageName(name));
      // What cannot be a package is not installed either, so as in Salt the state holds.
      const warnings = given.flatMap(({ name }) =>
        isPackageName(name) ? [] : `'${name}' cannot be the name of a package`,
      );
      const find = () => removable(context, requests, purges, args.ignore_epoch);
      const names = await find();
      if (names.length === 0) return { ...succeeded('None of the packages is installed'), warnings };
      return {
        warnings,
        comment: `Would be ${word}: ${names.join(', ')}`,
        changes: new Dict(names.map((name) => [name, dict({ old: '', new: word })])),
        async apply() {
          const { changes, error } = await remove(context, packageManager(context, args), names, purges);
          if (error) return failedBy(error, changes);
          const left = await find();
          return left.length > 0
            ? failed('pkg.failed', `The package manager succeeded, but left ${left.join(', ')}`, changes)
            : succeeded(`Now ${word}: ${names.join(', ')}`, changes);
        },
      };
    },
  });
  return { ...declaration, react: declaration.plan };
}

export const removalStates: StateDeclaration[] = [
  removal('removed', 'Removes packages and those that depend on them, and keeps their configuration.'),
  removal('purged', 'Removes packages with their configuration, also what an earlier removal left.'),
];

export const uptodate = defineState({
  name: 'pkg.uptodate',
  doc: 'Applies every upgrade on offer, or those of pkgs.',
  example: 'upgrades:\n  pkg.uptodate:\n    - refresh: True',
  params: { name: p.text, refresh: off, pkgs: requestParams.pkgs, dist_upgrade: off, ...managerParams },
  async plan(context, args) {
    const manager = packageManager(context, args);
    const only = args.pkgs && readRequests(context, args).map(({ name }) => name);
    if (args.refresh) await refreshLists(context, manager);
    const installed = await inventoryOf(context);
    const offered = await manager.upgrades(args.dist_upgrade || only !== undefined);
    const upgrades = [...offered].filter(([name]) => only?.includes(name) ?? true);
    if (upgrades.length === 0) return succeeded('There is nothing to upgrade');
    const targets = upgrades.map(([name, version]) => ({ name, version, isNewest: true, action: 'upgrade' as const }));
    return {
      comment: `Would upgrade ${upgrades.map(([name]) => name).join(', ')}`,
      changes: new Dict(
        upgrades.map(([name, version]) => [name, dict({ old: installed.get(name)?.join(',') ?? '', new: version })]),
      ),
      async apply() {
        const { changes, error } = await transact(context, () =>
          only ? manager.install(targets) : manager.upgrade(args.dist_upgrade),
        );
        return error ? failedBy(error, changes) : succeeded(`Upgraded ${[...changes.keys()].join(', ')}`, changes);
      },
    };
  },
});
