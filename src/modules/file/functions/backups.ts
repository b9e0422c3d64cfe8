// Functions on the copies that `backup: minion` keeps.
import { rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { alsoNamed, brief } from '../../../contract/brief.ts';
import type { Context } from '../../../contract/context.ts';
import { p } from '../../../contract/params.ts';
import { Dict, dict } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { backUp, type Backup, backupsIn } from '../backups.ts';
import { writeContent } from '../content.ts';
import { pathParam, realPath, requireStat, statOf } from '../paths.ts';

const listParams = { path: pathParam, limit: p.int.optional() };
const oneParams = { path: pathParam, backup_id: p.int };

function backupsOf(context: Context, path: string): Backup[] {
  return backupsIn(context, dirname(path)).get(basename(path)) ?? [];
}

function describe(backups: readonly Backup[], limit: number | undefined): Dict {
  return new Dict(
    backups.slice(0, limit).map(({ path, time }, id) => {
      const when = `${time.toString().slice(0, 24)}.${/_(\d{6})_\d{4}$/.exec(path)![1]}`;
      return [id, dict({ 'Backup Time': when, Size: requireStat(path).size, Location: path })];
    }),
  );
}

function requireBackup(context: Context, path: string, id: number): string {
  const backup = backupsOf(context, path)[id];
  if (!backup) throw new BrineError('file.not_found', `${path} has no backup ${id}`);
  return backup.path;
}

export const backupFunctions = [
  alsoNamed(
    'file.list_backup',
    brief(
      'file.list_backups /etc/app.conf',
      'The backups of a file, newest first.',
      listParams,
      (context, { path, limit }) => describe(backupsOf(context, path), limit),
    ),
  ),
  brief(
    'file.list_backups_dir /etc/',
    'The backups of each file in a directory.',
    listParams,
    (context, { path, limit }) => {
      const backups = backupsIn(context, path.endsWith('/') ? path : dirname(path));
      return new Dict(Array.from(backups, ([name, each]) => [name, describe(each, limit)]));
    },
  ),
  brief(
    'file.restore_backup /etc/app.conf 0',
    'Puts a backup back, after backing up what is there.',
    oneParams,
    (context, { path, backup_id: id }) => {
      const [backup, present] = [requireBackup(context, path, id), statOf(path)];
      if (present) backUp(context, path);
      const { uid, gid, mode } = present ?? requireStat(backup);
      writeContent(realPath(path), { path: backup }, present, { uid, gid, mode: mode & 0o7777 });
      return dict({ result: true, comment: `Restored ${path} from ${backup}` });
    },
  ),
  alsoNamed(
    'file.remove_backup',
    brief('file.delete_backup /etc/app.conf 0', 'Removes a backup.', oneParams, (context, { path, backup_id: id }) => {
      const backup = requireBackup(context, path, id);
      rmSync(backup);
      return dict({ result: true, comment: `Removed ${backup}` });
    }),
  ),
];
