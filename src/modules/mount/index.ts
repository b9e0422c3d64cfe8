// The `mount` module.
import { brief } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { valued } from '../../system/tools.ts';
import { isInside, pathParam, realPath } from '../file/paths.ts';
import {
  activeMounts,
  activeSwaps,
  devicePath,
  mount,
  optionsParam as opts,
  remount,
  runMountTool,
  unmount,
} from './active.ts';
import { matchParam, readFstab, withEntry, withoutEntry, withoutSlash } from './fstab.ts';
import { config } from './states.ts';

export { states } from './states.ts';

const [name, off, zero, blank] = [pathParam, p.bool.default(false), p.int.default(0), p.text.default('')];
const mountParams = { name, device: blank, mkmnt: off, fstype: blank, opts, user: p.unsupported };

function mountOf(path: string): string {
  const real = realPath(path);
  const points = [...activeMounts().keys()].filter((point) => point === real || isInside(real, point));
  return points.sort((left, right) => right.length - left.length)[0] ?? '/';
}

export const functions = [
  brief(
    'mount.active',
    'What is mounted, by mount point.',
    { extended: p.unsupported },
    () =>
      new Dict(
        Array.from(activeMounts(), ([point, each]) => [
          point,
          dict({ device: each.device, alt_device: each.device, fstype: each.fstype, opts: [...each.opts] }),
        ]),
      ),
  ),
  brief('mount.is_mounted /srv/data', 'Whether a path is a mount point.', { name }, (_, args) =>
    activeMounts().has(realPath(args.name)),
  ),
  brief('mount.get_mount_from_path /srv/data/file', 'The mount point that holds a path.', { path: name }, (_, args) =>
    mountOf(args.path),
  ),
  brief(
    'mount.get_device_from_path /srv/data/file',
    'The device that holds a path.',
    { path: name },
    (_, args) => activeMounts().get(mountOf(args.path))?.device ?? null,
  ),
  brief('mount.fstab', 'The entries of fstab, by mount point.', { config }, (_, args) => {
    const entries = new Dict();
    for (const { name: point, device, fstype, dump, ...entry } of readFstab(args.config)) {
      let key = point;
      while (entries.has(key)) key += '_';
      entries.set(key, dict({ device, fstype, opts: entry.opts.split(','), dump, pass: entry.pass_num }));
    }
    return entries;
  }),
  brief(
    'mount.set_fstab /srv/data /dev/sdb1 ext4',
    'Adds or changes an entry of fstab, and returns new, change or present.',
    {
      name: p.text,
      device: p.text,
      fstype: p.text,
      opts,
      dump: zero,
      pass_num: zero,
      config,
      test: off,
      match_on: matchParam,
      not_change: off,
    },
    (_, args) => {
      const entry = {
        ...args,
        name: withoutSlash(args.name),
        opts: args.opts.join(','),
        dump: String(args.dump),
        pass_num: String(args.pass_num),
      };
      const edit = withEntry(args.config, entry, args.match_on, args.not_change);
      if (!args.test) edit.save();
      return edit.verdict;
    },
  ),
  brief(
    'mount.rm_fstab /srv/data /dev/sdb1',
    'Removes an entry of fstab.',
    { name: p.text, device: p.text, config },
    (_, args) => {
      withoutEntry(args.config, args.name, args.device)?.();
      return true;
    },
  ),
  brief('mount.mount /srv/data /dev/sdb1', 'Mounts a file system.', mountParams, (context, args) =>
    mount(context, args.name, args, args.mkmnt),
  ),
  brief(
    'mount.remount /srv/data /dev/sdb1 opts=ro',
    'Remounts a file system, or mounts it.',
    { ...mountParams, device: p.text },
    (context, args) =>
      activeMounts().has(realPath(args.name))
        ? remount(context, args.name, args)
        : mount(context, args.name, args, args.mkmnt),
  ),
  brief(
    'mount.umount /srv/data',
    'Unmounts a file system.',
    { name, device: p.text.optional(), user: p.unsupported },
    (context, args) => unmount(context, args.device ?? args.name),
  ),
  brief(
    'mount.swaps',
    'The active swap devices and files.',
    {},
    () => new Dict(Array.from(activeSwaps(), ([path, stats]) => [path, dict(stats)])),
  ),
  brief(
    'mount.swapon /swapfile',
    'Activates swap.',
    { name: p.text, priority: p.int.optional() },
    async (context, args) => {
      const isNew = !activeSwaps().has(devicePath(args.name));
      if (isNew) await runMountTool(context, 'swapon', ...valued('--priority', args.priority), '--', args.name);
      return dict({ stats: dict(activeSwaps().get(devicePath(args.name))), new: isNew });
    },
  ),
  brief('mount.swapoff /swapfile', 'Deactivates swap. None if it was not active.', { name: p.text }, (context, args) =>
    activeSwaps().has(devicePath(args.name)) ? runMountTool(context, 'swapoff', '--', args.name) : null,
  ),
];

export const notes = [
  'A mount is remounted only for an option that the kernel is known to show: flags such as `ro` and `noexec`, ' +
    'and numbers such as `size`. Others take effect at the next mount. Another device is unmounted only when it ' +
    'is certainly another.',
  'fstab is written only after the mount has worked. An entry is found by its mount point first, so a new ' +
    'device replaces the old line. `mount.swap` reports `swap: True`, not sizes.',
  'With `cifs` or `smb3`, the option `password` is kept out of the process list; any other secret in `opts` ' +
    'shows there. All of them are written to fstab, which every user can read, so prefer a `credentials` file.',
  'tmpfs and bind mounts are tested for real. Block devices, network file systems and swap are untested. It ' +
    'needs the `mount` of util-linux.',
];
