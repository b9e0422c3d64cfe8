// What is mounted now, how that compares with what is wanted, and the programs that change it.
import { basename } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { p, Param } from '../../contract/params.ts';
import { BrineError } from '../../system/failure.ts';
import { queryProgram } from '../../system/programs.ts';
import { readSystemFile, wordsByLine } from '../../system/read.ts';
import { flag, outputOf, runTool, valued } from '../../system/tools.ts';
import { makeDirectories } from '../file/metadata.ts';
import { isSameFile, realPath, statOf } from '../file/paths.ts';
import { unescapeField, withoutSlash } from './fstab.ts';

export interface Mount {
  readonly device: string;
  readonly fstype: string;
  readonly opts: readonly string[];
}

export const optionsParam = new Param('a list, or text with commas', (value) =>
  p.textList
    .read(value)
    ?.flatMap((each) => each.match(/("[^"]*"|[^,])+/g) ?? [])
    .map((each) => each.trim()),
).default(['defaults'], 'defaults');

/** By mount point, the uppermost of each. */
export function activeMounts(): Map<string, Mount> {
  const lines = wordsByLine(readSystemFile('/proc/self/mounts')).map((words) => words.map(unescapeField));
  return new Map(
    lines.map(([device = '', point = '', fstype = '', opts = '']) => [
      point,
      { device, fstype, opts: opts.split(',') },
    ]),
  );
}

export function activeSwaps() {
  const lines = wordsByLine(readSystemFile('/proc/swaps')).slice(1);
  return new Map(
    lines.map(([name = '', type, size, used, priority]) => [unescapeField(name), { type, size, used, priority }]),
  );
}

/** The path of a device that may be named by a link or a tag such as `UUID=`. */
export function devicePath(device: string): string {
  const path = /^[A-Z]+=/.test(device) ? (queryProgram(['findfs', device])?.trim() ?? device) : device;
  return path.startsWith('/') && statOf(path) ? realPath(path) : withoutSlash(path);
}

const isBind = ({ opts }: Mount) => opts.includes('bind') || opts.includes('rbind');

/** False only when it is certain, since the answer leads to an unmount. */
export function mayBeSameDevice(point: string, wanted: Mount, active: Mount): boolean {
  if (isBind(wanted)) return !statOf(wanted.device) || isSameFile(statOf(wanted.device)!, statOf(point)!);
  const [own, present] = [devicePath(wanted.device), devicePath(active.device)];
  if (own === present || active.fstype.startsWith('fuse') || active.fstype === 'autofs' || /^[A-Z]+=/.test(own))
    return true;
  if (present.startsWith('/dev/loop'))
    return readSystemFile(`/sys/block/${basename(present)}/loop/backing_file`)?.trim() === own;
  // The name of a file system without a device, such as tmpfs, is only a label.
  if (!/[/:]/.test(own + present)) return wanted.fstype === active.fstype;
  return present === '/dev/root' || (statOf(own)?.isBlockDevice() === true && statOf(own)!.rdev === statOf(point)?.dev);
}

/** The flags that the kernel always shows when they are set. Of other words nothing can be told. */
const VISIBLE = new Set(
  'ro rw nosuid nodev noexec sync dirsync noatime nodiratime relatime lazytime nosymfollow'.split(' '),
);
const OPPOSITES = new Map(
  Object.entries({
    suid: 'nosuid',
    dev: 'nodev',
    exec: 'noexec',
    async: 'sync',
    atime: 'noatime',
    diratime: 'nodiratime',
  }),
);

function amount(text: string): number {
  const [, digits, unit = ''] = /^(\d+)([kmgt]?)$/i.exec(text) ?? [];
  return Number(digits) * 1024 ** (unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0);
}

/** The wanted options that the mount is known to lack. */
export function missingOptions(wanted: readonly string[], active: Mount): string[] {
  return wanted.filter((option) => {
    const [key = '', value] = option.split(/=(.*)/s);
    if (value === undefined)
      return VISIBLE.has(key) ? !active.opts.includes(key) : active.opts.includes(OPPOSITES.get(key) ?? '');
    const shown = active.opts.find((each) => each.startsWith(`${key}=`))?.slice(key.length + 1);
    if (Number.isNaN(amount(value))) return false;
    // Servers negotiate their numbers, and tmpfs rounds its size up to whole pages.
    if (/^(nfs|cifs|smb)/.test(active.fstype)) return false;
    if (key === 'size') return !(Math.abs(amount(shown ?? '') - amount(value)) < 65_536);
    return shown !== undefined && !Number.isNaN(amount(shown)) && amount(shown) !== amount(value);
  });
}

export async function runMountTool(context: Context, ...argv: string[]): Promise<true> {
  outputOf(await runTool(context, argv), 'function.failed');
  return true;
}

export function mount(
  context: Context,
  point: string,
  { device, fstype, opts }: Mount,
  makesPoint: boolean,
): Promise<true> {
  if (!statOf(point) && !makesPoint)
    throw new BrineError('file.not_found', `the mount point ${point} does not exist; mkmnt creates it`);
  if (!statOf(point)) makeDirectories(point);
  return runMount(context, fstype, opts, [...valued('--types', fstype), '--', ...flag(device, device !== ''), point]);
}

export function remount(context: Context, point: string, { device, fstype, opts }: Mount): Promise<true> {
  const type = fstype || (activeMounts().get(point)?.fstype ?? '');
  return runMount(context, type, ['remount', ...opts], ['--', device, point]);
}

/** mount.cifs also takes its password from a variable, which other users cannot read. */
async function runMount(context: Context, fstype: string, opts: readonly string[], words: string[]): Promise<true> {
  const isPassword = (option: string) => /^(cifs|smb3)$/.test(fstype) && /^pass(word)?=./.test(option);
  const PASSWD = opts.findLast(isPassword)?.replace(/^\w+=/, '');
  const options = valued('--options', opts.filter((option) => !isPassword(option)).join(','));
  outputOf(
    await runTool(context, ['mount', ...options, ...words], { env: PASSWD ? { PASSWD } : {} }),
    'function.failed',
  );
  return true;
}

export const unmount = (context: Context, point: string) => runMountTool(context, 'umount', '--', point);
