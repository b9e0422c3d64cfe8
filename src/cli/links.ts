// Makes links to this installation's commands: under Salt's names, or under Brine's for the single executable.
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrineError } from '../system/failure.ts';
import { which } from '../system/which.ts';
import { say, warn } from './streams.ts';

const SALT_SUFFIXES = ['', '-api', '-call', '-cp', '-key', '-master', '-minion', '-run', '-syndic'];
export const COMMAND_NAMES = {
  aliases: SALT_SUFFIXES.map((suffix) => `salt${suffix}`),
  links: [...SALT_SUFFIXES, '-doctor', '-python'].map((suffix) => `brine${suffix}`),
};

function targetOf(name: string, binFolder: URL): string {
  const isSingle = process.getBuiltinModule('node:sea').isSea();
  return isSingle ? process.execPath : realpathSync(join(fileURLToPath(binFolder), name.replace('salt', 'brine')));
}

/** Touches nothing that is not such a link already. */
export function manageLinks(names: readonly string[], given: string, binFolder: URL, shouldRemove: boolean): void {
  const folder = resolve(given);
  const links = names.map((name) => {
    const [path, target] = [join(folder, name), targetOf(name, binFolder)];
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const isOurs = stats?.isSymbolicLink() && existsSync(path) && realpathSync(path) === target;
    return { name, path, target, isOurs, isTaken: stats !== undefined && !isOurs };
  });
  const taken = links.filter(({ isTaken }) => isTaken).map(({ name }) => name);
  if (shouldRemove) {
    for (const { path } of links.filter(({ isOurs }) => isOurs)) {
      rmSync(path);
      say(`Removed ${path}`);
    }
    if (taken.length > 0) warn(`Left alone, as they are not links to this installation: ${taken.join(', ')}`);
    return;
  }
  if (taken.length > 0) {
    const advice = 'Nothing was changed. Remove those first, or choose a folder that comes earlier in PATH.';
    throw new BrineError('file.conflict', `${folder} already has ${taken.join(', ')}. ${advice}`);
  }
  mkdirSync(folder, { recursive: true });
  for (const { path, target, isOurs } of links) {
    if (!isOurs) symlinkSync(target, path);
    say(`${path} -> ${target}`);
  }
  const shadowed = links.find(({ name, target }) => !which(name) || realpathSync(which(name)!) !== target);
  if (shadowed)
    warn(`With this PATH, '${shadowed.name}' is ${which(shadowed.name) ?? 'not found'}. Put ${folder} first.`);
}
