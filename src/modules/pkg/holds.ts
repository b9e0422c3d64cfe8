// Holding packages at their version: the functions and the states.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import {
  defineState,
  type FunctionDeclaration,
  type Outcome,
  type Plan,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { packageManager } from './choose.ts';
import type { PackageManager } from './manager.ts';
import { readRequests, type RequestArgs, requestParams, sourcesParam } from './requests.ts';

/** Those of the names whose hold is not as wanted. */
export async function wronglyHeld(
  manager: PackageManager,
  names: readonly string[],
  isHeld: boolean,
): Promise<string[]> {
  const held = await manager.holds();
  return names.filter((name) => held.includes(name) !== isHeld);
}

export function holdChange({ kind }: PackageManager, isHeld: boolean): { old: string; new: string } {
  const free = kind === 'apt' ? 'install' : '';
  return isHeld ? { old: free, new: 'hold' } : { old: 'hold', new: free };
}

/** Gives the names that changed. */
export async function setHolds(manager: PackageManager, names: readonly string[], isHeld: boolean): Promise<string[]> {
  const wrong = await wronglyHeld(manager, names, isHeld);
  if (wrong.length === 0) return wrong;
  await manager.setHeld(wrong, isHeld);
  // Both apt-mark and versionlock pass over a name that they do not know.
  const missed = await wronglyHeld(manager, wrong, isHeld);
  if (missed.length === 0) return wrong;
  throw new BrineError(
    'pkg.not_found',
    `These packages could not be ${isHeld ? 'held' : 'released'}: ${missed.join(', ')}`,
  );
}

async function report(manager: PackageManager, names: readonly string[], isHeld: boolean): Promise<Dict> {
  const changed = await setHolds(manager, names, isHeld);
  return new Dict(
    names.map((name) => {
      const changes = dict(changed.includes(name) ? holdChange(manager, isHeld) : {});
      // Salt's words, since the states put them in their changes.
      const status =
        changes.size > 0
          ? `${isHeld ? 'now' : 'no longer'} being held`
          : `already set ${isHeld ? '' : 'not '}to be held`;
      return [name, dict({ name, changes, result: true, comment: `Package ${name} is ${status}.` })];
    }),
  );
}

const namesIn = (context: Context, args: RequestArgs) => readRequests(context, args).map(({ name }) => name);

function holdFunction(example: string, doc: string, isHeld: boolean): FunctionDeclaration {
  const params = {
    name: textOrNothing,
    pkgs: requestParams.pkgs,
    sources: sourcesParam,
    normalize: requestParams.normalize,
  };
  return brief(example, doc, params, (context, args) => {
    const names = namesIn(context, args);
    if (names.length === 0) throw new BrineError('argument.invalid', "give one of 'name', 'pkgs' and 'sources'");
    return report(packageManager(context), names, isHeld);
  });
}

export const holdFunctions: FunctionDeclaration[] = [
  holdFunction('pkg.hold nginx', 'Keeps packages at their version.', true),
  holdFunction('pkg.unhold nginx', 'Lets held packages be upgraded again.', false),
  brief('pkg.list_holds', 'The names of the held packages.', { full: p.unsupported }, (context) =>
    packageManager(context).holds(),
  ),
];

function planHolds(manager: PackageManager, toHold: string[], toRelease: string[]): Outcome | Plan {
  const steps = [...toHold.map((name) => `${name} held`), ...toRelease.map((name) => `${name} released`)].join(', ');
  if (!steps) return succeeded('The holds are as they should be');
  return {
    comment: `Would leave ${steps}`,
    changes: new Dict(),
    apply: async () =>
      succeeded(
        `Left ${steps}`,
        new Dict([...(await report(manager, toHold, true)), ...(await report(manager, toRelease, false))]),
      ),
  };
}

const stateParams = { name: p.text, version: p.notNeeded, pkgs: requestParams.pkgs };

export const holdStates: StateDeclaration[] = [
  defineState({
    name: 'pkg.held',
    doc: 'Keeps packages at the version that is installed. With replace, all other holds are released.',
    example: 'nginx:\n  pkg.held',
    params: { ...stateParams, replace: p.bool.default(false) },
    async plan(context, { name, pkgs, replace }) {
      const [manager, names] = [packageManager(context), namesIn(context, { name, pkgs })];
      const surplus = replace ? (await manager.holds()).filter((held) => !names.includes(held)) : [];
      return planHolds(manager, await wronglyHeld(manager, names, true), surplus);
    },
  }),
  defineState({
    name: 'pkg.unheld',
    doc: 'Releases the holds of packages; with all, every hold.',
    example: 'nginx:\n  pkg.unheld',
    params: { ...stateParams, all: p.bool.default(false) },
    async plan(context, { name, pkgs, all }) {
      const manager = packageManager(context);
      const held = all ? await manager.holds() : await wronglyHeld(manager, namesIn(context, { name, pkgs }), false);
      return planHolds(manager, [], held);
    },
  }),
];
