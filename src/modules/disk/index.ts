// The `disk` module: space on file systems, and block devices.
import { brief } from '../../contract/brief.ts';
import { p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, isTruthy } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { runProgram, which } from '../../system/programs.ts';
import { runTool } from '../file/flags.ts';
import { isInside, pathParam, realPath } from '../file/paths.ts';
import { listMounts } from './mounts.ts';

/** A leading dash would make it an option. */
const device = new Param('the absolute path of a device', (value) =>
  typeof value === 'string' && value.startsWith('/') ? value : undefined,
);
const dfFlags = new Param(
  'flags of df, from aBhHiklPtTxv',
  (value) => /^[aBhHiklPtTxv]*$/.exec(p.text.read(value)?.replace(/^-/, '') ?? '?')?.[0],
).default('');
const BLOCKDEV_QUERIES = [
  'getro',
  'getsz',
  'getss',
  'getpbsz',
  'getiomin',
  'getioopt',
  'getalignoff',
  'getmaxsect',
  'getsize',
  'getsize64',
  'getra',
  'getfra',
];
const TUNABLES = new Map(
  Object.entries({ 'read-ahead': 'ra', 'filesystem-read-ahead': 'fra', 'read-only': 'ro', 'read-write': 'rw' }),
);

/** By mount point. Both the device and the mount point may hold spaces. */
export function parseDf(listing: string, columns: readonly [string, string, string, string]): Dict {
  const rows = listing
    .split('\n')
    .slice(1)
    .flatMap((line) => {
      const [, filesystem, ...fields] =
        /^(.+?)\s+([\d.]+\w?|-)\s+([\d.]+\w?|-)\s+([\d.]+\w?|-)\s+(\d+%|-)\s+(\/.*)$/.exec(line) ?? [];
      return filesystem === undefined
        ? []
        : [
            [
              fields[4]!,
              new Dict([['filesystem', filesystem], ...columns.map((name, index) => [name, fields[index]!] as const)]),
            ] as const,
          ];
    });
  return new Dict(rows);
}

/** df fails if one mount cannot be read, but still lists the others. */
async function df(flags: string, columns: readonly [string, string, string, string]): Promise<Dict> {
  const { stdout, stderr } = await runProgram([which('df') ?? 'df', `-Pk${flags}`], { env: { LC_ALL: 'C' } });
  if (stdout.length === 0) throw new BrineError('function.failed', stderr.toString().trim());
  return parseDf(stdout.toString(), columns);
}

const usage = (flags: string) => df(flags, ['1K-blocks', 'used', 'available', 'capacity']);

/** blkid exits with 2 when it finds nothing. */
async function blkid(...args: string[]): Promise<Dict> {
  const { status, stdout, stderr } = await runProgram([which('blkid') ?? 'blkid', ...args]);
  if (status !== 0 && status !== 2) throw new BrineError('function.failed', stderr.toString().trim());
  const tags = (text: string) =>
    new Dict(Array.from(text.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g), ([, key, value]) => [key!, value!]));
  return new Dict(Array.from(stdout.toString().matchAll(/^(.+?): (.*)$/gm), ([, name, rest]) => [name!, tags(rest!)]));
}

async function dump(path: string, wanted: readonly string[] = BLOCKDEV_QUERIES): Promise<Dict> {
  const queries = BLOCKDEV_QUERIES.filter((query) => wanted.includes(query));
  const answers = (await runTool('blockdev', ...queries.map((query) => `--${query}`), path)).split('\n');
  return new Dict(queries.map((query, index) => [query, answers[index] ?? '']));
}

export const functions = [
  brief('disk.usage', 'The space on each mounted file system.', { args: dfFlags }, (_, { args }) => usage(args)),
  brief('disk.inodeusage', 'The inodes of each mounted file system.', { args: dfFlags }, (_, { args }) =>
    df(`i${args}`, ['inodes', 'used', 'free', 'use']),
  ),
  brief(
    'disk.percent /var',
    'How full each mounted file system is, or one of them.',
    { args: p.text.optional() },
    async (_, { args: mount }) => {
      const all = new Dict(Array.from(await usage(''), ([point, row]) => [point, (row as Dict).get('capacity')!]));
      return mount === undefined ? all : (all.get(mount) ?? new Dict());
    },
  ),
  brief(
    'disk.blkid token=TYPE=ext4',
    'The labels, UUIDs and types of block devices.',
    { device: device.optional(), token: p.text.optional() },
    (_, args) => {
      return blkid(...(args.token ? ['-t', args.token] : []), ...(args.device ? [args.device] : []));
    },
  ),
  brief('disk.fstype /dev/sda1', "The type of the file system on a device, or ''.", { device }, async (_, args) => {
    const [tags] = (await blkid(args.device)).values();
    return (tags as Dict | undefined)?.get('TYPE') ?? '';
  }),
  brief(
    'disk.get_fstype_from_path /var/log',
    'The type of the file system that holds a path.',
    { path: pathParam },
    (_, { path }) => {
      const holders = listMounts().filter(({ point }) => isInside(realPath(path), point));
      return holders.sort((left, right) => left.point.length - right.point.length).at(-1)?.type ?? '';
    },
  ),
  brief(
    'disk.dump /dev/sda',
    'The sizes and settings of a block device.',
    { device, args: p.textList.optional() },
    (_, args) => dump(args.device, args.args),
  ),
  brief(
    'disk.tune /dev/sda read-ahead=1024',
    `Sets ${[...TUNABLES.keys()].join(', ')} on a block device.`,
    { device, settings: p.keywords },
    async (_, args) => {
      const settings = Array.from(args.settings, ([key, value]) => {
        const code = TUNABLES.get(str(key));
        if (!code)
          throw new BrineError(
            'argument.invalid',
            `disk.tune sets ${[...TUNABLES.keys()].join(', ')}, not '${str(key)}'`,
          );
        const isSwitch = code === 'ro' || code === 'rw';
        return {
          query: isSwitch ? 'getro' : `get${code}`,
          options: isSwitch
            ? [(code === 'ro') === isTruthy(value) ? '--setro' : '--setrw']
            : [`--set${code}`, str(value)],
        };
      });
      await runTool('blockdev', ...settings.flatMap(({ options }) => options), args.device);
      return dump(
        args.device,
        settings.map(({ query }) => query),
      );
    },
  ),
  brief('disk.wipe /dev/sdb1', 'Erases the signatures of file systems from a device.', { device }, (_, args) =>
    runTool('wipefs', '-a', args.device).then(() => true),
  ),
  brief('disk.resize2fs /dev/sdb1', 'Grows an ext file system to fill its device.', { device }, (_, args) =>
    runTool('resize2fs', args.device).then(() => true),
  ),
  brief(
    'disk.format /dev/sdb1 xfs',
    'Makes a file system on a device.',
    {
      device,
      fs_type: p.text.default('ext4'),
      inode_size: p.int.optional(),
      lazy_itable_init: p.text.optional(),
      fat: p.int.optional(),
      force: p.bool.default(false),
    },
    async (_, { device: path, fs_type: type, inode_size: inodeSize, lazy_itable_init: lazy, fat, force }) => {
      const isExt = type.startsWith('ext');
      const options = [
        inodeSize !== undefined && isExt && ['-i', String(inodeSize)],
        inodeSize !== undefined && type === 'xfs' && ['-i', `size=${inodeSize}`],
        lazy !== undefined && isExt && ['-E', `lazy_itable_init=${lazy}`],
        fat !== undefined && type.endsWith('fat') && ['-F', String(fat)],
        force && (isExt ? ['-F'] : type === 'xfs' && ['-f']),
      ];
      await runTool('mkfs', '-t', type, ...options.flatMap((each) => each || []), path);
      await runTool('sync');
      return true;
    },
  ),
];

export const notes = [
  '`hdparms`, `hpa`, `iostat` and `smart_attributes` are not supported.',
  'The functions that change or read a block device (`blkid`, `dump`, `format`, `resize2fs`, `tune`, `wipe`) are untested.',
];
