// Turns requests into one transaction of the package manager.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { databaseOf } from './databases.ts';
import { differences, type Inventory, inventoryOf, transact, type Transaction } from './inventory.ts';
import { managerParams, type Offer, type PackageManager, type Target } from './manager.ts';
import { type Request, requestParams, satisfies, sourcesParam } from './requests.ts';

const off = p.bool.default(false);
export const installParams = {
  ...managerParams,
  debconf: textOrNothing,
  ...requestParams,
  sources: sourcesParam,
  reinstall: off,
  update_holds: off,
  verify_ssl: p.bool.default(true),
  saltenv: textOrNothing,
};
export type InstallArgs = Args<typeof installParams>;

const MAX_VERSIONS_NAMED = 10;

export async function fetchPackage(context: Context, source: string, args: InstallArgs): Promise<string> {
  const address = parseSource(source, args.saltenv || context.saltenv);
  return (await requireSource(context, address, { verifyTls: args.verify_ssl, useEtag: true })).localPath();
}

function chooseVersion(
  context: Context,
  { name, version }: Request,
  offer: Offer | undefined,
  args: InstallArgs,
): string {
  const { compare } = databaseOf(context);
  const offered = [...(offer?.versions ?? [])].sort(compare).reverse();
  // The manager's own choice comes first, since it follows the pins of the host.
  const ranked = offer?.candidate ? [offer.candidate, ...offered] : offered;
  const chosen =
    version === 'latest'
      ? offer?.candidate
      : ranked.find((each) => satisfies(compare, each, version, { ignore_epoch: args.ignore_epoch }));
  if (chosen) return chosen;
  if (offered.length === 0) throw new BrineError('pkg.not_found', `No repository has a package ${name}`);
  const others = offered.slice(0, MAX_VERSIONS_NAMED).join(', ');
  throw new BrineError('pkg.not_found', `No repository has ${name} in version ${version}. On offer: ${others}`);
}

function actionFor(context: Context, current: string | undefined, version: string | undefined, args: InstallArgs) {
  if (current === undefined) return 'install';
  const order = version === undefined ? 0 : databaseOf(context).compare(version, current);
  return order < 0 ? 'downgrade' : order === 0 && args.reinstall ? 'reinstall' : 'upgrade';
}

async function installFromRepositories(
  context: Context,
  manager: PackageManager,
  requests: readonly Request[],
  args: InstallArgs,
): Promise<void> {
  const installed = await inventoryOf(context);
  const versioned = requests.filter(({ version }) => version).map(({ name }) => name);
  const offers = versioned.length > 0 ? await manager.offers(versioned) : undefined;
  const targets = requests.map((request): Target => {
    const { name } = request;
    const version = request.version ? chooseVersion(context, request, offers?.get(name), args) : undefined;
    const action = actionFor(context, installed.get(name)?.at(-1), version, args);
    return { name, version, isNewest: request.version === 'latest', action };
  });
  await manager.install(targets);
}

/** The managers know a package file by its suffix, which a cached one may lack. */
async function installFiles(
  context: Context,
  manager: PackageManager,
  requests: readonly Request[],
  args: InstallArgs,
) {
  const installed = await inventoryOf(context);
  mkdirSync(context.folders.cache, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(context.folders.cache, 'packages-'));
  try {
    const targets: Target[] = [];
    for (const { source } of requests) {
      const path = join(folder, `${targets.length}${manager.fileSuffix}`);
      copyFileSync(await fetchPackage(context, source!, args), path);
      const { name, version } = await manager.inspect(path);
      targets.push({ name, path, action: actionFor(context, installed.get(name)?.at(-1), version, args) });
    }
    await manager.install(targets);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** As in Salt, naming a package overrides its hold with apt, and needs `update_holds` with dnf. */
async function holdsToLift(manager: PackageManager, names: readonly string[], args: InstallArgs): Promise<string[]> {
  if (names.length === 0 || manager.kind === 'apk') return [];
  const held = (await manager.holds()).filter((name) => names.includes(name));
  if (held.length === 0 || manager.kind === 'apt' || args.update_holds) return held;
  throw new BrineError('pkg.held', `These packages are held: ${held.join(', ')}`);
}

export async function install(
  context: Context,
  manager: PackageManager,
  requests: readonly Request[],
  args: InstallArgs,
): Promise<Transaction> {
  const transaction = await transact(context, async (before: Inventory) => {
    if (args.debconf && manager.kind === 'apt')
      await callFunction(context, 'debconf.set_file', [args.debconf, args.saltenv || context.saltenv]);
    const present = requests.map(({ name }) => name).filter((name) => before.has(name));
    const held = await holdsToLift(manager, present, args);
    if (held.length > 0) await manager.setHeld(held, false);
    try {
      await (requests[0]?.source ? installFiles : installFromRepositories)(context, manager, requests, args);
    } finally {
      if (held.length > 0) await manager.setHeld(held, true);
    }
  });
  if (!args.reinstall || transaction.error) return transaction;
  const installed = await inventoryOf(context);
  for (const { name } of requests) {
    const version = installed.get(name)?.join(',');
    if (version && !transaction.changes.has(name)) transaction.changes.set(name, dict({ old: version, new: version }));
  }
  return transaction;
}

/** Of the requests, the names that are there to remove. With `purges`, that includes what a removal left behind. */
export async function removable(
  context: Context,
  requests: readonly Request[],
  purges: boolean,
  ignore_epoch: boolean | undefined,
): Promise<string[]> {
  const { compare } = databaseOf(context);
  const inventories = [await inventoryOf(context), ...(purges ? [await inventoryOf(context, 'removed')] : [])];
  const isThere = ({ name, version }: Request) =>
    inventories.some((inventory) =>
      inventory.get(name)?.some((each) => satisfies(compare, each, version, { ignore_epoch })),
    );
  return requests
    .filter(isThere)
    .map(({ name }) => name)
    .sort();
}

export async function remove(
  context: Context,
  manager: PackageManager,
  names: readonly string[],
  purges: boolean,
): Promise<Transaction> {
  const leftBefore = await inventoryOf(context, 'removed');
  const { changes, error } = await transact(context, () => manager.remove(names, purges));
  if (!purges || manager.kind !== 'apt') return { changes, error };
  const removed = differences(leftBefore, await inventoryOf(context, 'removed'));
  return { changes: removed.size + changes.size > 0 ? dict({ removed, installed: changes }) : changes, error };
}
