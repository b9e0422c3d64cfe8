// `file.pruned`, and the removal of empty directories that `file.rmdir` shares with it.
import { readdirSync, rmdirSync } from 'node:fs';
import { defineState, failed, succeeded } from '../../../contract/declare.ts';
import { p } from '../../../contract/params.ts';
import { dict } from '../../../lang/values.ts';
import { messageOf } from '../../../system/failure.ts';
import { isDirectory, pathParam, plainPath, requireStat } from '../paths.ts';
import { walkTree } from '../tree.ts';

const DAY_MS = 86_400_000;

/** The deepest first. */
function foldersOf(root: string, recurse: boolean): string[] {
  const below = recurse ? walkTree(root).filter(({ stats }) => stats.isDirectory()) : [];
  return [...below.map((entry) => entry.path).reverse(), root];
}

function isOldEnough(folder: string, days: number | undefined): boolean {
  return !days || requireStat(folder).mtimeMs < Date.now() - days * DAY_MS;
}

export function removeEmpty(root: string, recurse: boolean, olderThanDays: number | undefined) {
  const [deleted, errors]: [string[], string[][]] = [[], []];
  for (const folder of foldersOf(root, recurse)) {
    if (!isOldEnough(folder, olderThanDays)) continue;
    try {
      rmdirSync(folder);
      deleted.push(folder);
    } catch (error) {
      errors.push([folder, messageOf(error)]);
    }
  }
  return { deleted, errors, result: errors.length === 0 && (recurse || deleted.length > 0) };
}

export const pruned = defineState({
  name: 'file.pruned',
  doc: 'Removes a directory if it is empty, optionally after the empty ones inside it.',
  example: '/var/spool/app:\n  file.pruned:\n    - recurse: True\n    - ignore_errors: True',
  params: {
    name: pathParam,
    recurse: p.bool.default(false),
    ignore_errors: p.bool.default(false),
    older_than: p.number.optional(),
  },
  plan(_, { name, ignore_errors: ignoresErrors, older_than: days, ...args }) {
    const [root, recurse] = [plainPath(name), args.recurse || ignoresErrors];
    if (!isDirectory(root)) return succeeded(`${name} is not a directory`);
    const oldEnough = foldersOf(root, recurse).filter((folder) => isOldEnough(folder, days));
    if (oldEnough.length === 0 || (ignoresErrors && oldEnough.every((folder) => readdirSync(folder).length > 0)))
      return succeeded(`There is nothing to remove at ${name}`);
    return {
      comment: `${name} would be removed where it is empty`,
      changes: dict({ deleted: name }),
      apply() {
        const { deleted, errors } = removeEmpty(root, recurse, days);
        if (errors.length > 0 && !ignoresErrors)
          return failed('file.conflict', `${name} could not be removed`, dict({ deleted, errors }));
        return succeeded(`Pruned ${name}`, dict({ deleted: recurse ? deleted.sort() : name }));
      },
    };
  },
});
