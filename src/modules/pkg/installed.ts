// The states `pkg.installed` and `pkg.latest`.
import {
  defineState,
  failed,
  failedBy,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { optionalSwitch } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { packageManager, requireApt } from './choose.ts';
import { databaseOf } from './databases.ts';
import { holdChange, setHolds, wronglyHeld } from './holds.ts';
import { fetchPackage, install, installParams } from './install.ts';
import { differences, inventoryOf } from './inventory.ts';
import type { PackageManager } from './manager.ts';
import { blameRefresh, refresherFor } from './refresh.ts';
import { readRequests, type Request, satisfies } from './requests.ts';

const off = p.bool.default(false);
const params = {
  name: p.text,
  refresh: optionalSwitch,
  ...installParams,
  hold: optionalSwitch,
  allow_updates: off,
  resolve_capabilities: off,
  pkg_verify: p.unsupported,
  skip_suggestions: p.notNeeded,
  watch_flags: p.notNeeded,
};
type InstalledArgs = Args<typeof params>;

/** The requests that the installed packages do not meet. */
async function unmet(
  context: StateContext,
  manager: PackageManager,
  requests: readonly Request[],
  args: InstalledArgs,
): Promise<Request[]> {
  const { compare } = databaseOf(context);
  const installed = await inventoryOf(context);
  const newest = requests.filter(({ name, version }) => version === 'latest' && installed.has(name));
  const offers = newest.length > 0 ? await manager.offers(newest.map(({ name }) => name)) : undefined;
  async function isMet({ name, version, source }: Request): Promise<boolean> {
    const versions = installed.get(name);
    if (!versions) return args.resolve_capabilities && !version && manager.isProvided(name);
    if (source) {
      const inFile = await manager.inspect(await fetchPackage(context, source, args));
      return versions.some((each) => compare(each, inFile.version) === 0);
    }
    if (version !== 'latest') return versions.some((each) => satisfies(compare, each, version, args));
    const candidate = offers?.get(name)?.candidate;
    return !candidate || versions.some((each) => compare(each, candidate) >= 0);
  }
  const found = [];
  for (const request of requests) if (!(await isMet(request))) found.push(request);
  return found;
}

/** Salt writes a hold as a second line of the package's versions. */
function addHoldChange(changes: Dict, name: string, hold: { old: string; new: string }, isAlone: boolean): void {
  const earlier = changes.get(name);
  const joined = (key: 'old' | 'new') =>
    [str(earlier instanceof Dict ? (earlier.get(key) ?? '') : '')].filter(Boolean).concat(hold[key]).join('\n');
  changes.set(name, dict({ old: earlier || isAlone ? joined('old') : undefined, new: joined('new') }));
}

async function explainMissed(manager: PackageManager, missed: readonly Request[], changes: Dict): Promise<Outcome> {
  const names = missed.map(({ name }) => name).join(', ');
  const [{ name, source }] = missed as [Request];
  if (source)
    return failed('pkg.not_found', `The files in 'sources' are not packages of these names: ${names}`, changes);
  if (!(await manager.isProvided(name)))
    return failed(
      'pkg.failed',
      `The package manager succeeded, but these are not installed as asked: ${names}`,
      changes,
    );
  const comment = `${name} is only a name that another package provides. Use that one's, or resolve_capabilities: True.`;
  return failed('pkg.not_found', comment, changes);
}

async function planInstall(context: StateContext, args: InstalledArgs, requests: Request[]): Promise<Outcome | Plan> {
  const manager = packageManager(context, args);
  const refresh = refresherFor(context, manager, args.refresh);
  if (requests.some(({ version }) => version === 'latest')) await refresh();
  const names = requests.map(({ name }) => name);
  const needed = args.reinstall ? requests : await unmet(context, manager, requests, args);
  const purging = await inventoryOf(context, 'purging');
  const toKeep = names.filter((name) => purging.has(name));
  const holds = args.hold === undefined ? [] : await wronglyHeld(manager, names, args.hold);
  const steps = [
    ...needed.map(({ name, version }) => `install ${name} ${version}`.trim()),
    ...toKeep.map((name) => `unmark ${name} for purging`),
    ...holds.map((name) => `${args.hold ? 'hold' : 'release'} ${name}`),
  ].join(', ');
  if (!steps)
    return succeeded(names.length > 0 ? `Already installed: ${names.join(', ')}` : 'There is nothing to install');

  const predicted = [...needed.map(({ name }) => name), ...toKeep];
  return {
    comment: `Would ${steps}`,
    changes: new Dict(predicted.map((name) => [name, dict({ old: '', new: 'installed' })])),
    async apply() {
      if (needed.length > 0) await refresh();
      const { changes, error } =
        needed.length > 0 ? await install(context, manager, needed, args) : { changes: new Dict() };
      if (error) return failedBy(error, changes);
      try {
        if (toKeep.length > 0) {
          await requireApt(context).select(toKeep.map((name) => [name, 'install']));
          changes.set('purge_desired', differences(purging, await inventoryOf(context, 'purging')));
        }
        const missed = args.downloadonly ? [] : await unmet(context, manager, needed, args);
        if (missed.length > 0) return await explainMissed(manager, missed, changes);
        for (const name of args.hold === undefined ? [] : await setHolds(manager, names, args.hold))
          addHoldChange(changes, name, holdChange(manager, args.hold!), needed.length === 0);
      } catch (later) {
        return failedBy(later, changes);
      }
      return succeeded(`Done: ${steps}`, changes);
    },
  };
}

const planInstalled = (context: StateContext, args: InstalledArgs) =>
  planInstall(context, args, readRequests(context, args));

async function planLatest(context: StateContext, args: InstalledArgs): Promise<Outcome | Plan> {
  if (args.sources?.length)
    throw new BrineError('argument.invalid', "pkg.latest takes no 'sources'; pkg.installed does");
  const requests = readRequests(context, args).map(({ name }) => ({ name, version: 'latest' }));
  const planned = await planInstall(context, args, requests);
  if (!('apply' in planned)) return planned;
  // Unless an earlier state brings a repository, a dry run can tell that a name is unknown.
  const { isTest, allLow } = context.state;
  if (isTest && !allLow.some((low) => low.get('state') === 'pkgrepo')) {
    const offers = await packageManager(context, args).offers(requests.map(({ name }) => name));
    const unknown = requests.find(({ name }) => !offers.get(name)?.candidate);
    if (unknown)
      throw blameRefresh(context, new BrineError('pkg.not_found', `No repository has a package ${unknown.name}`));
  }
  // Salt predicts no changes for this state.
  return { ...planned, changes: new Dict() };
}

export const installStates: StateDeclaration[] = [
  defineState({
    name: 'pkg.installed',
    doc: 'Installs packages, from repositories or from files, in one transaction.',
    example: "web:\n  pkg.installed:\n    - pkgs:\n      - nginx\n      - curl: '>=7.80'",
    params,
    plan: planInstalled,
    react: planInstalled,
  }),
  defineState({
    name: 'pkg.latest',
    doc: 'Keeps packages installed in the newest version on offer.',
    example: 'openssl:\n  pkg.latest',
    params,
    plan: planLatest,
    react: planLatest,
  }),
];
