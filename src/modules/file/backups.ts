// `backup: minion`. The copies go where Salt puts them, under Salt's names, so that old and new ones stand together.
import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { listSystemFolder } from '../../system/read.ts';
import { copyAside } from './content.ts';

export interface Backup {
  readonly path: string;
  readonly time: Date;
}

function folderFor({ opts }: Context, directory: string): string {
  const cachedir = opts.get('__salt_cachedir');
  return join(
    setting(opts, 'root_dir'),
    typeof cachedir === 'string' ? cachedir : '/var/cache/salt/minion',
    'file_backup',
    directory,
  );
}

export function wantsBackup(context: Context, mode: string | undefined): boolean {
  return ['minion', 'both'].includes(mode || setting(context.opts, 'backup_mode'));
}

export function backUp(context: Context, path: string): void {
  const folder = folderFor(context, dirname(path));
  const microseconds = Math.floor((performance.timeOrigin + performance.now()) * 1000);
  const [weekday, month, day, year, time] = new Date(microseconds / 1000).toString().split(' ');
  const stamp = [weekday, month, day, time, String(microseconds).slice(-6), year].join('_');
  // The original may have been protected only by its directory.
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  copyAside(path, join(folder, `${basename(path)}_${stamp}`));
}

/** By the name of the original, newest first. */
export function backupsIn(context: Context, directory: string): Map<string, Backup[]> {
  const folder = folderFor(context, directory);
  const backups = new Map<string, Backup[]>();
  for (const file of listSystemFolder(folder)) {
    const [, name, month, day, time, fraction, year] =
      /^(.*)_\w{3}_(\w{3})_(\d\d)_([\d:]{8})_(\d{3})\d{3}_(\d{4})$/s.exec(file) ?? [];
    if (name === undefined) continue;
    const backup = { path: join(folder, file), time: new Date(`${month} ${day} ${year} ${time}.${fraction}`) };
    backups.set(
      name,
      [...(backups.get(name) ?? []), backup].sort((left, right) => +right.time - +left.time),
    );
  }
  return backups;
}
