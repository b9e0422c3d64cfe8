// What an archive holds, whatever its format.
import { BrineError } from '../../system/failure.ts';

export interface Member {
  /** As the archive has it, with a slash after a directory. */
  readonly name: string;
  readonly kind: 'directory' | 'file' | 'link';
}

export interface Archive {
  list(): Promise<Member[]>;
  /** Into an empty folder that only this user can enter. Returns the names extracted. */
  extract(folder: string): Promise<string[]>;
}

export type Format = 'tar' | 'zip';

export function formatOf(address: string, given: string | undefined): Format {
  const name = address.replace(/^(\w+:\/\/[^?#]*).*/, '$1').toLowerCase();
  const format =
    given?.toLowerCase() ??
    (/\.(tar(\.\w+)?|t[gx]z|tbz2?|tlz|tzst)$/.test(name) ? 'tar' : /\.(zip|rar)$/.exec(name)?.[1]);
  if (format === 'tar' || format === 'zip') return format;
  if (format === 'rar') throw new BrineError('unsupported', 'rar archives are not supported');
  throw new BrineError('argument.invalid', "set 'archive_format' to tar or zip");
}

/** The steps from the target to a member. As with tar, a leading slash does not count. */
export function stepsTo(name: string): string[] {
  const steps = name.split('/').filter((step) => step !== '' && step !== '.');
  if (steps.includes('..'))
    throw new BrineError('argument.invalid', `the archive's member ${JSON.stringify(name)} leads outside the target`);
  return steps;
}

/** The kind of every path, with the directories that the archive only implies, parents first. */
export function layoutOf(members: readonly Member[]): Map<string, Member['kind']> {
  const layout = new Map<string, Member['kind']>();
  for (const { name, kind } of members) {
    stepsTo(name).forEach((_, index, steps) => {
      const [path, own] = [steps.slice(0, index + 1).join('/'), index === steps.length - 1 ? kind : 'directory'];
      if ((layout.get(path) ?? own) !== own)
        throw new BrineError(
          'argument.invalid',
          `the archive has ${JSON.stringify(path)} both as a ${layout.get(path)} and as a ${own}`,
        );
      layout.set(path, own);
    });
  }
  return layout;
}
