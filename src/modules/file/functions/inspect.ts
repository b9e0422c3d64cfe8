// Functions that look at paths. A stat can hang on a network mount, so only those that touch no file are read-only.
import { accessSync, constants, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { normalize } from 'node:path';
import { brief, readOnly } from '../../../contract/brief.ts';
import { p } from '../../../contract/params.ts';
import { str } from '../../../lang/repr.ts';
import { Dict, dict, float, tuple, type Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { hashFile } from '../../../system/hashes.ts';
import { listProcessIds, listSystemFolder, resolveSystemLink } from '../../../system/read.ts';
import { readFlags, runTool } from '../flags.ts';
import { expandGlob } from '../glob.ts';
import { accountParam, formatMode, gidOf, groupName, uidOf, userName } from '../metadata.ts';
import { deviceNumbers } from '../nodes.ts';
import {
  isDirectory,
  isFile,
  kindOf,
  lstatOf,
  pathParam,
  realPath,
  requireAbsolute,
  requireStat,
  statOf,
} from '../paths.ts';
import { walkTree } from '../tree.ts';

const path = pathParam;
const follow_symlinks = p.bool.default(true);

/** A dangling link answers for itself. */
function statsOf(name: string, followsLinks: boolean): Stats {
  return statOf(name, followsLinks) ?? requireStat(name, false);
}

function property(name: string, what: string, pick: (stats: Stats) => Value) {
  return brief(`${name} /etc/passwd`, `The ${what} of a file.`, { path, follow_symlinks }, (_, args) =>
    pick(statsOf(args.path, args.follow_symlinks)),
  );
}

function isKind(name: string, what: string, kind: string) {
  return brief(`${name} /dev/null`, `Whether a path is ${what}.`, { name: path }, (_, args) => {
    const stats = statOf(args.name);
    return stats !== undefined && kindOf(stats) === kind;
  });
}

function timesOf(stats: Stats, prefix = ''): Record<string, Value> {
  return Object.fromEntries(
    (['atime', 'mtime', 'ctime'] as const).map((key) => [prefix + key, float(stats[`${key}Ms`] / 1000)]),
  );
}

const ACCESS_MODES = new Map<Value, number>(
  Object.entries({ f: constants.F_OK, r: constants.R_OK, w: constants.W_OK, x: constants.X_OK }),
);
const STATVFS_FORMATS = {
  f_bavail: '%a',
  f_bfree: '%f',
  f_blocks: '%b',
  f_bsize: '%s',
  f_favail: '%d',
  f_ffree: '%d',
  f_files: '%c',
  f_frsize: '%S',
  f_namemax: '%l',
};

function openFiles(): [pid: number, paths: string[]][] {
  return listProcessIds().map((pid) => {
    const links = [
      `/proc/${pid}/exe`,
      ...listSystemFolder(`/proc/${pid}/fd`).map((descriptor) => `/proc/${pid}/fd/${descriptor}`),
    ];
    return [Number(pid), [...new Set(links.flatMap((link) => resolveSystemLink(link) ?? []))].sort()];
  });
}

const pathArithmetic = [
  brief('file.basename /etc/hosts', 'What follows the last slash of a path.', { path: p.text }, (_, args) =>
    args.path.slice(args.path.lastIndexOf('/') + 1),
  ),
  brief('file.dirname /etc/hosts', 'What precedes the last slash of a path.', { path: p.text }, (_, args) => {
    return args.path.slice(0, args.path.lastIndexOf('/') + 1).replace(/(?<=[^/])\/+$/, '');
  }),
  brief(
    'file.join /etc ssh sshd_config',
    'Joins the parts of a path; an absolute part starts afresh.',
    { parts: p.rest },
    (_, { parts }) => {
      return parts
        .map(str)
        .reduce(
          (joined, part) => (part.startsWith('/') ? part : /^$|\/$/.test(joined) ? joined + part : `${joined}/${part}`),
          '',
        );
    },
  ),
  brief(
    'file.normpath /etc//ssh/../hosts',
    'A path without `.`, `..` and repeated slashes.',
    { path: p.text },
    // POSIX lets exactly two leading slashes mean something of their own.
    (_, args) => (/^\/\/(?!\/)/.test(args.path) ? '/' : '') + normalize(args.path).replace(/(?<=.)\/$/, ''),
  ),
  brief('file.pardir', 'The name of the parent directory: `..`.', {}, () => '..'),
];

export const inspecting = [
  ...pathArithmetic.map(readOnly),
  brief('file.file_exists /etc/hosts', 'Whether a path leads to a regular file.', { path }, (_, args) =>
    isFile(args.path),
  ),
  brief('file.directory_exists /etc', 'Whether a path leads to a directory.', { path }, (_, args) =>
    isDirectory(args.path),
  ),
  brief(
    'file.is_link /bin',
    'Whether a path is a symbolic link.',
    { path },
    (_, args) => lstatOf(args.path)?.isSymbolicLink() ?? false,
  ),
  brief(
    'file.is_hardlink /usr/bin/perl',
    'Whether a file has more than one name.',
    { path },
    (_, args) => (lstatOf(args.path)?.nlink ?? 0) > 1,
  ),
  brief(
    "file.path_exists_glob '/etc/pam.*'",
    'Whether any path matches a glob.',
    { path },
    (_, args) => expandGlob(args.path).length > 0,
  ),
  isKind('file.is_chrdev', 'a character device', 'char'),
  isKind('file.is_blkdev', 'a block device', 'block'),
  isKind('file.is_fifo', 'a named pipe', 'pipe'),
  property('file.get_uid', "owner's id", ({ uid }) => uid),
  property('file.get_gid', "group's id", ({ gid }) => gid),
  property('file.get_user', 'owner', ({ uid }) => userName(uid)),
  property('file.get_group', 'group', ({ gid }) => groupName(gid)),
  property('file.get_mode', 'octal mode', ({ mode }) => formatMode(mode)),
  brief('file.get_devmm /dev/null', 'The major and minor numbers of a device.', { name: path }, (_, { name }) =>
    tuple(statOf(name) ? deviceNumbers(requireStat(name)) : [0, 0]),
  ),
  brief(
    'file.user_to_uid root',
    "A user's id, or ''.",
    { user: accountParam },
    (_, { user }) => uidOf(user ?? process.geteuid?.() ?? 0) ?? '',
  ),
  brief(
    'file.group_to_gid root',
    "A group's id, or ''.",
    { group: accountParam },
    (_, { group = '' }) => gidOf(group) ?? '',
  ),
  brief('file.uid_to_user 0', "A user's name, or the id if it has none.", { uid: p.int }, (_, { uid }) =>
    userName(uid),
  ),
  brief('file.gid_to_group 0', "A group's name, or the id if it has none.", { gid: p.text }, (_, { gid }) =>
    /^\d+$/.test(gid) ? groupName(Number(gid)) : gid,
  ),
  brief(
    'file.stats /etc/passwd',
    'The owner, mode, size, times, type and target of a path.',
    { path, hash_type: p.text.optional(), follow_symlinks },
    (_, args) => {
      const stats = statsOf(args.path, args.follow_symlinks);
      const { ino: inode, uid, gid, size } = stats;
      const sum = args.hash_type && hashFile(args.path, args.hash_type);
      const names = { group: groupName(gid), user: userName(uid) };
      return dict({
        inode,
        uid,
        gid,
        ...names,
        ...timesOf(stats),
        size,
        mode: formatMode(stats.mode),
        sum,
        type: kindOf(stats),
        target: realPath(args.path),
      });
    },
  ),
  brief('file.lstat /bin', "A path's own `stat` fields, or an empty dict.", { path }, (_, args) => {
    const stats = lstatOf(requireAbsolute(args.path));
    return dict(
      stats && {
        ...timesOf(stats, 'st_'),
        st_gid: stats.gid,
        st_mode: stats.mode,
        st_nlink: stats.nlink,
        st_size: stats.size,
        st_uid: stats.uid,
      },
    );
  }),
  brief(
    'file.statvfs /',
    'The sizes and free space of the file system that holds a path.',
    { path },
    async (_, args) => {
      const values = (
        await runTool('stat', '-f', '-c', Object.values(STATVFS_FORMATS).join(' '), requireAbsolute(args.path))
      ).split(' ');
      return new Dict(Object.keys(STATVFS_FORMATS).map((key, index) => [key, Number(values[index])]));
    },
  ),
  brief(
    'file.access /etc/shadow r',
    'Whether a path exists (f), or can be read (r), written (w) or run (x).',
    { path, mode: p.value },
    (_, args) => {
      const mode = ACCESS_MODES.get(args.mode) ?? [...ACCESS_MODES.values()].find((bits) => bits === args.mode);
      if (mode === undefined) throw new BrineError('argument.invalid', 'file.access: mode must be f, r, w or x');
      requireAbsolute(args.path);
      try {
        accessSync(args.path, mode);
        return true;
      } catch {
        return false;
      }
    },
  ),
  brief(
    'file.readlink /bin',
    'The text of a symbolic link, or with canonicalize where it finally leads.',
    { path, canonicalize: p.bool.default(false) },
    (_, args) => {
      if (!lstatOf(requireAbsolute(args.path))?.isSymbolicLink())
        throw new BrineError('argument.invalid', `${args.path} is not a symbolic link`);
      return args.canonicalize ? realPath(args.path) : readlinkSync(args.path);
    },
  ),
  brief('file.readdir /etc', 'The names in a directory, with `.` and `..`.', { path }, (_, args) => [
    '.',
    '..',
    ...readdirSync(requireAbsolute(args.path)),
  ]),
  brief(
    'file.diskusage /var/log',
    'The size in bytes of a file, or of all the files in a directory.',
    { path },
    (_, args) => {
      if (!isDirectory(args.path)) return statOf(args.path)?.size ?? 0;
      const files = walkTree(args.path)
        .flatMap((entry) => statOf(entry.path) ?? [])
        .filter((stats) => !stats.isDirectory());
      return [...new Map(files.map(({ dev, ino, size }) => [`${dev} ${ino}`, size])).values()].reduce(
        (total, size) => total + size,
        0,
      );
    },
  ),
  brief(
    'file.lsattr /etc/resolv.conf',
    'The chattr attributes of a file, or of each entry of a directory.',
    { path },
    (_, args) => {
      const entries = requireStat(args.path).isDirectory()
        ? walkTree(args.path, { maxDepth: 0 }).filter(({ stats }) => stats.isFile() || stats.isDirectory())
        : [args];
      return new Dict(entries.map((entry) => [entry.path, [...readFlags(entry.path)]]));
    },
  ),
  brief('file.get_selinux_context /etc/hosts', 'The SELinux context of a file.', { path }, async (_, args) =>
    (await runTool('stat', '-c', '%C', '--', args.path)).trim(),
  ),
  brief(
    'file.open_files by_pid=True',
    'The processes that have each file open, or the files of each process.',
    { by_pid: p.bool.default(false) },
    (_, args) => {
      if (args.by_pid) return new Dict(openFiles());
      const holders = new Map<string, number[]>();
      for (const [pid, paths] of openFiles())
        for (const each of paths) holders.set(each, [...(holders.get(each) ?? []), pid]);
      return new Dict(holders);
    },
  ),
];
