// Functions that create, move, remove and re-own files.
import { closeSync, fsyncSync, linkSync, openSync, readlinkSync, renameSync, truncateSync, writeSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { brief } from '../../../contract/brief.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { str } from '../../../lang/repr.ts';
import { dict, type Value } from '../../../lang/values.ts';
import { BrineError, failure } from '../../../system/failure.ts';
import { resultToDict } from '../../cmd/run.ts';
import { writeContent } from '../content.ts';
import { runTool } from '../flags.ts';
import {
  type Account,
  accountParam,
  formatMode,
  makeDirectories,
  metadataChanges,
  modeParam,
  readMode,
  setMetadata,
} from '../metadata.ts';
import { makeNode, type Node, NODE_KINDS, touchPath } from '../nodes.ts';
import {
  isDirectory,
  kindOf,
  lstatOf,
  pathParam,
  plainPath,
  realPath,
  requireAbsolute,
  requireStat,
  statOf,
} from '../paths.ts';
import { patchOptionsParam, runPatch } from '../states/patch.ts';
import { removeEmpty } from '../states/pruned.ts';
import { copyTree, movePath, placeSymlink } from '../transfer.ts';
import { removePath, walkTree } from '../tree.ts';

const path = pathParam;
const no = p.bool.default(false);
const metadata = { user: accountParam, group: accountParam, mode: modeParam };

/** A dangling link is changed itself. */
function changeOwner(name: string, user: Account | undefined, group: Account | undefined, followsLinks: boolean): null {
  setMetadata(name, statOf(name, followsLinks) ?? requireStat(name, false), { user, group });
  return null;
}

/** Over what is there, with the owner and mode of the original. */
function copyFile(source: string, destination: string): void {
  const { uid, gid, mode } = requireStat(source);
  writeContent(realPath(destination), { path: source }, statOf(destination), {
    mode: mode & 0o7777,
    ...(process.geteuid?.() === 0 && { uid, gid }),
  });
}

function copyInto(source: string, destination: string): void {
  const entries = walkTree(source, { followsLinks: true });
  makeDirectories(destination);
  for (const entry of entries) {
    const copy = join(destination, relative(source, entry.path));
    if (isDirectory(entry.path)) makeDirectories(copy);
    else if (requireStat(entry.path).isFile()) copyFile(entry.path, copy);
    else throw new BrineError('unsupported', `${entry.path} is a special file, which cannot be copied`);
  }
}

async function ensureNode(node: Node, wanted: Args<typeof metadata>): Promise<Value> {
  const present = statOf(node.name);
  const changes =
    present && kindOf(present) === NODE_KINDS[node.ntype]
      ? metadataChanges(present, wanted)
      : await makeNode(node, wanted);
  setMetadata(node.name, requireStat(node.name), wanted);
  return dict({ name: node.name, changes, comment: '', result: true });
}

const nodeMetadata = { ...metadata, mode: modeParam.default(0o660, '0660') };
const device = { name: path, major: p.int, minor: p.int, ...nodeMetadata };
const selinuxContext = {
  user: p.text.optional(),
  role: p.text.optional(),
  type: p.text.optional(),
  range: p.text.optional(),
};

export const changing = [
  brief(
    'file.chown /srv/app app app',
    'Sets the owner and group of a file.',
    { path, user: accountParam, group: accountParam },
    (_, args) => changeOwner(args.path, args.user, args.group, true),
  ),
  brief(
    'file.lchown /srv/link app app',
    'Sets the owner and group of a link itself.',
    { path, user: accountParam, group: accountParam },
    (_, args) => changeOwner(args.path, args.user, args.group, false),
  ),
  brief('file.chgrp /srv/app app', 'Sets the group of a file.', { path, group: accountParam }, (_, args) =>
    changeOwner(args.path, undefined, args.group, true),
  ),
  brief(
    'file.set_mode /etc/shadow 0640',
    'Sets the mode of a file, and returns it.',
    { path, mode: new Param(modeParam.expects, readMode) },
    (_, args) => {
      setMetadata(args.path, requireStat(args.path), { mode: args.mode });
      return formatMode(requireStat(args.path).mode);
    },
  ),
  brief(
    'file.mkdir /srv/app/logs',
    'Makes a directory, with its parents.',
    { dir_path: path, ...metadata },
    (_, args) => {
      makeDirectories(resolve(args.dir_path), args);
      return true;
    },
  ),
  brief(
    'file.makedirs /srv/app/logs/',
    'Makes the directory that a path would be in.',
    { path, ...metadata },
    (_, args) => {
      const folder = resolve(args.path.endsWith('/') ? args.path : dirname(args.path));
      if (isDirectory(folder)) return `Directory '${folder}' already exists`;
      makeDirectories(folder, args);
      return null;
    },
  ),
  brief(
    'file.makedirs_perms /srv/app/logs app app 0750',
    'Makes a directory, with its parents.',
    { name: path, ...metadata, mode: modeParam.default(0o755, '0755') },
    (_, args) => {
      makeDirectories(resolve(args.name), args);
      return null;
    },
  ),
  brief(
    'file.touch /run/flag',
    'Creates an empty file, or sets its times.',
    { name: path, atime: p.number.optional(), mtime: p.number.optional() },
    (_, args) => {
      touchPath(args.name, args.atime, args.mtime);
      return true;
    },
  ),
  brief(
    'file.truncate /var/log/app.log 0',
    'Cuts or extends a file to a length.',
    { path, length: p.int },
    (_, args) => {
      truncateSync(args.path, args.length);
      return null;
    },
  ),
  brief(
    'file.seek_write /srv/image data 4096',
    'Writes at an offset, and returns the number of bytes.',
    { path, data: p.value, offset: p.int },
    (_, args) => {
      const descriptor = openSync(args.path, 'r+');
      try {
        const bytes = args.data instanceof Uint8Array ? args.data : Buffer.from(str(args.data));
        const written = writeSync(descriptor, bytes, 0, bytes.length, args.offset);
        fsyncSync(descriptor);
        return written;
      } finally {
        closeSync(descriptor);
      }
    },
  ),
  brief('file.link /usr/bin/vim /usr/bin/vi', 'Makes a hard link.', { src: path, path }, (_, args) => {
    linkSync(requireAbsolute(args.src), args.path);
    return true;
  }),
  brief(
    'file.symlink /opt/app-2 /opt/app',
    'Makes a symbolic link.',
    { src: p.text, path, force: no, atomic: no },
    (_, args) => {
      const present = lstatOf(plainPath(args.path));
      if (present?.isSymbolicLink() && readlinkSync(plainPath(args.path)) === args.src) return true;
      if (present && (present.isDirectory() || !(args.force || args.atomic)))
        throw new BrineError('file.conflict', `${args.path} already exists`);
      placeSymlink(args.src, plainPath(args.path));
      return true;
    },
  ),
  brief(
    'file.rename /srv/new /srv/current',
    'Renames a file or a directory.',
    { src: path, dst: path },
    (_, { src, dst }) => {
      renameSync(requireAbsolute(src), dst);
      return true;
    },
  ),
  brief(
    'file.move /tmp/upload /srv/app',
    'Moves a file or a directory, into the destination if that is a directory.',
    { src: path, dst: path, disallow_copy_and_unlink: no },
    (_, args) => {
      const [src, dst] = [plainPath(args.src), plainPath(args.dst)];
      const destination = isDirectory(dst) ? join(dst, basename(src)) : dst;
      if (lstatOf(destination) && (destination !== dst || requireStat(src, false).isDirectory()))
        throw new BrineError('file.conflict', `${destination} already exists`);
      movePath(src, destination, !args.disallow_copy_and_unlink);
      return args.disallow_copy_and_unlink || dict({ result: true, comment: `'${args.src}' moved to '${args.dst}'` });
    },
  ),
  brief(
    'file.copy /etc/app.conf /etc/app.conf.orig',
    'Copies a file, or with recurse a directory.',
    { src: path, dst: path, recurse: no, remove_existing: no },
    (_, args) => {
      const [src, dst] = [plainPath(args.src), resolve(args.dst)];
      const original = requireStat(src);
      if ((original.isDirectory() || isDirectory(dst)) && !args.recurse)
        throw new BrineError('argument.invalid', 'file.copy: a directory needs recurse=True');
      if (!original.isDirectory()) copyFile(src, isDirectory(dst) ? join(dst, basename(src)) : dst);
      else if (args.remove_existing) copyTree(src, dst, () => ({}));
      else copyInto(src, dst);
      if (original.isDirectory())
        setMetadata(dst, requireStat(dst), {
          mode: original.mode & 0o7777,
          ...(process.geteuid?.() === 0 && { user: original.uid, group: original.gid }),
        });
      return true;
    },
  ),
  brief(
    'file.remove /tmp/build',
    'Removes a file or a whole directory. False if there was none.',
    { path, force: p.notNeeded },
    (_, args) => removePath(plainPath(args.path)),
  ),
  brief(
    'file.rmdir /tmp/build recurse=True',
    'Removes a directory if it is empty.',
    { path, recurse: no, verbose: no, older_than: p.number.optional() },
    (_, args) => {
      if (!isDirectory(plainPath(args.path))) throw new BrineError('file.not_found', `${args.path} is not a directory`);
      const outcome = removeEmpty(args.path, args.recurse, args.older_than);
      return args.verbose ? dict(outcome) : outcome.result;
    },
  ),
  brief(
    'file.patch /opt/app/main.c /tmp/fix.patch',
    'Runs patch.',
    { originalfile: path, patchfile: path, options: patchOptionsParam, dry_run: no },
    async (context, args) => {
      const result = await runPatch(context, args.originalfile, args.patchfile, [
        ...args.options,
        ...(args.dry_run ? ['--dry-run'] : []),
      ]);
      if (result.retcode) context.job.fail(result.retcode, failure('cmd.exit_status'));
      return resultToDict(result);
    },
  ),
  brief(
    'file.mknod /dev/null c 1 3',
    'Makes a character device (c), a block device (b) or a named pipe (p).',
    {
      name: path,
      ntype: p.oneOf('c', 'b', 'p'),
      major: p.int.default(0),
      minor: p.int.default(0),
      ...metadata,
      mode: modeParam.default(0o600, '0600'),
    },
    (_, args) => ensureNode(args, args),
  ),
  brief('file.mknod_chrdev /dev/null 1 3', 'Makes a character device.', device, (_, args) =>
    ensureNode({ ...args, ntype: 'c' }, args),
  ),
  brief('file.mknod_blkdev /dev/loop8 7 8', 'Makes a block device.', device, (_, args) =>
    ensureNode({ ...args, ntype: 'b' }, args),
  ),
  brief('file.mknod_fifo /run/app.fifo', 'Makes a named pipe.', { name: path, ...nodeMetadata }, (_, args) =>
    ensureNode({ ...args, ntype: 'p', major: 0, minor: 0 }, args),
  ),
  brief(
    'file.chattr /etc/resolv.conf operator=add attributes=i',
    'Adds or removes chattr attributes.',
    {
      files: p.rest,
      operator: p.oneOf('add', 'remove'),
      attributes: p.text,
      flags: p.text.optional(),
      version: p.text.optional(),
    },
    async (_, { files, operator, attributes, flags, version }) => {
      const options = [...(flags ? [`-${flags}`] : []), ...(version ? ['-v', version] : [])];
      await runTool(
        'chattr',
        ...options,
        (operator === 'add' ? '+' : '-') + attributes,
        ...files.map((file) => resolve(str(file))),
      );
      return true;
    },
  ),
  brief(
    'file.restorecon /srv/www',
    'Gives a file the SELinux context that the policy has for it.',
    { path, recursive: no },
    async (_, args) => {
      await runTool('restorecon', args.recursive ? '-FR' : '-F', '--', args.path);
      return true;
    },
  ),
  brief(
    'file.set_selinux_context /srv/www type=httpd_sys_content_t',
    'Sets the SELinux context of a file.',
    { path, ...selinuxContext, persist: p.unsupported },
    async (_, args) => {
      const options = (['user', 'role', 'type', 'range'] as const).flatMap((part) =>
        args[part] ? [`--${part}=${args[part]}`] : [],
      );
      if (options.length === 0) return false;
      await runTool('chcon', ...options, '--', args.path);
      return (await runTool('stat', '-c', '%C', '--', args.path)).trim();
    },
  ),
];
