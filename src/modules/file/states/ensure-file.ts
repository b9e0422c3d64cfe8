// Brings one regular file to a wanted content, owner and mode: the work behind `managed`, `recurse` and `serialize`.
import { readFileSync, rmSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { setting } from '../../../config/settings.ts';
import { failed, type Outcome, type Plan, type StateContext, succeeded } from '../../../contract/declare.ts';
import type { ServedFile } from '../../../files/client.ts';
import { Dict, dict } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { hashFile } from '../../../system/hashes.ts';
import { shellQuote } from '../../../system/programs.ts';
import { readRange } from '../../../system/ranges.ts';
import { scratchPath } from '../../../system/scratch.ts';
import { runCommand } from '../../cmd/run.ts';
import { backUp, wantsBackup } from '../backups.ts';
import { bytesOf, type Content, diffContents, writeContent } from '../content.ts';
import { flagChanges, readFlags, runTool } from '../flags.ts';
import {
  defaultFileMode,
  ensureParent,
  type Metadata,
  metadataChanges,
  parentModeFor,
  resolveOwner,
  setMetadata,
} from '../metadata.ts';
import { isFile, lstatOf, realPath, requireStat, statOf } from '../paths.ts';

export interface WantedFile extends Metadata {
  readonly name: string;
  /** Without it an existing file keeps its content, and a new one is empty. */
  readonly content?: Buffer | ServedFile | undefined;
  readonly hasSource?: boolean;
  readonly attrs?: string | undefined;
  readonly makedirs: boolean;
  readonly dirMode?: number | undefined;
  readonly backup?: string | undefined;
  readonly showChanges: boolean;
  readonly followSymlinks?: boolean;
  readonly check?: ContentCheck | undefined;
}

/** Commands that must accept the new content, given as a file, before it is installed. */
export interface ContentCheck {
  readonly commands: readonly string[];
  readonly folder: string;
  readonly extension: string;
}

export async function planFile(context: StateContext, wanted: WantedFile): Promise<Outcome | Plan> {
  const { name, content } = wanted;
  let [path, stats] = [name, lstatOf(name)];
  if (stats?.isSymbolicLink() && wanted.followSymlinks !== false) [path, stats] = [realPath(name), statOf(name)];
  if (!stats) return planCreation(context, wanted, path, await materialize(content));
  if (!stats.isFile() && (stats.isDirectory() || (content && !stats.isSymbolicLink()))) {
    return failed('file.conflict', `${name} exists and is not a regular file`);
  }
  const isCurrent = !content || (stats.isFile() && (await hasContent(path, stats, content)));
  return planUpdate(context, wanted, path, stats, isCurrent ? undefined : await materialize(content));
}

async function hasContent(path: string, { size }: Stats, content: Buffer | ServedFile): Promise<boolean> {
  // The kernel's files do not report their true size.
  const isSized = !/^\/(proc|sys)\//.test(path);
  if (isSized && size !== (Buffer.isBuffer(content) ? content.length : content.size)) return false;
  if (!Buffer.isBuffer(content)) return hashFile(path) === (await content.hash());
  return content.equals(isSized ? readRange(path, 0, size + 1) : readFileSync(path));
}

async function materialize(content: Buffer | ServedFile | undefined): Promise<Content | undefined> {
  return !content || Buffer.isBuffer(content) ? content : { path: await content.localPath() };
}

function planCreation(context: StateContext, wanted: WantedFile, path: string, content: Content | undefined): Plan {
  const { name, user, group } = wanted;
  return {
    comment: `The file ${name} would be created`,
    changes: dict({ newfile: name }),
    async apply() {
      await checkContent(context, wanted, content, wanted.mode);
      ensureParent(path, wanted.makedirs, { user, group, mode: wanted.dirMode ?? parentModeFor(wanted.mode) });
      const mode = wanted.mode ?? defaultFileMode();
      writeContent(path, content ?? Buffer.alloc(0), undefined, { ...resolveOwner(wanted), mode });
      const created = content ? dict({ diff: 'New file' }) : dict({ new: `file ${name} created` });
      const reported = { user, group, mode: wanted.hasSource ? mode : wanted.mode };
      const changes = new Dict([...created, ...metadataChanges(freshOwnership(path), reported)]);
      return succeeded(`File ${name} created`, await setFlags(path, wanted.attrs, changes));
    },
  };
}

/** What Salt measures a new file's owner and mode against: a private file made in that directory. */
function freshOwnership(path: string): Pick<Stats, 'uid' | 'gid' | 'mode'> {
  const parent = requireStat(dirname(path));
  return {
    uid: process.geteuid?.() ?? 0,
    gid: parent.mode & 0o2000 ? parent.gid : (process.getegid?.() ?? 0),
    mode: 0o600,
  };
}

function planUpdate(
  context: StateContext,
  wanted: WantedFile,
  path: string,
  stats: Stats,
  content: Content | undefined,
): Outcome | Plan {
  const { name, attrs } = wanted;
  const metadata = metadataChanges(stats, wanted);
  const changes = content
    ? new Dict([['diff', describeReplacement(context, wanted, path, stats, content)], ...metadata])
    : metadata;
  const changesFlags = attrs !== undefined && stats.isFile() && flagChanges(readFlags(path), attrs).length > 0;
  if (changes.size === 0 && !changesFlags) return succeeded(`File ${name} is in the correct state`);
  return {
    comment: `The file ${name} would be changed`,
    changes: changesFlags ? new Dict(changes).set('attrs', attrs) : changes,
    async apply() {
      const old = stats.isFile() ? stats : undefined;
      if (content) {
        await checkContent(
          context,
          { ...wanted, user: wanted.user ?? old?.uid, group: wanted.group ?? old?.gid },
          content,
          wanted.mode ?? old?.mode,
        );
        if (old && wantsBackup(context, wanted.backup)) backUp(context, path);
        writeContent(path, content, old, { ...resolveOwner(wanted), mode: wanted.mode });
      } else {
        setMetadata(path, stats, wanted);
      }
      return succeeded(
        `File ${name} updated`,
        await setFlags(path, old || content ? attrs : undefined, new Dict(changes)),
      );
    },
  };
}

function describeReplacement(
  context: StateContext,
  wanted: WantedFile,
  path: string,
  stats: Stats,
  content: Content,
): string {
  if (stats.isSymbolicLink() && (!isFile(path) || bytesOf(content).equals(readFileSync(path))))
    return 'Replace symbolic link with regular file';
  if (setting(context.opts, 'obfuscate_templates')) return '<Obfuscated Template>';
  return wanted.showChanges ? diffContents({ path }, content) : '<show_changes=False>';
}

async function setFlags(path: string, attrs: string | undefined, changes: Dict): Promise<Dict> {
  if (attrs === undefined) return changes;
  const old = readFlags(path);
  const operations = flagChanges(old, attrs);
  if (operations.length === 0) return changes;
  await runTool('chattr', ...operations, path);
  return changes.set('attrs', dict({ old, new: attrs }));
}

/** The candidate has the file's owner, since checkers such as visudo look at that, but only the owner can read it. */
async function checkContent(
  context: StateContext,
  wanted: WantedFile,
  content: Content | undefined,
  mode = 0o600,
): Promise<void> {
  if (!wanted.check || !content) return;
  const { commands, folder, extension } = wanted.check;
  const candidate = scratchPath(folder) + extension;
  writeContent(candidate, content, undefined, { ...resolveOwner(wanted), mode: mode & 0o700 });
  try {
    for (const command of commands) {
      const options = { python_shell: true, redirect_stderr: true, ignore_retcode: true };
      const { retcode, stdout } = await runCommand(context, `${command.trimEnd()} ${shellQuote(candidate)}`, options);
      if (retcode !== 0)
        throw new BrineError(
          'cmd.exit_status',
          `check_cmd rejected the new content of ${wanted.name}\n${stdout}`.trim(),
        );
    }
  } finally {
    rmSync(candidate, { force: true });
  }
}
