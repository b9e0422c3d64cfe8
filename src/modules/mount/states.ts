// The `mount` states.
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { compileRegex } from '../../lang/regex.ts';
import { type Dict, dict, type MaybePromise } from '../../lang/values.ts';
import { pathParam, realPath, requireAbsolute } from '../file/paths.ts';
import {
  activeMounts,
  activeSwaps,
  devicePath,
  mayBeSameDevice,
  missingOptions,
  mount,
  optionsParam,
  remount,
  runMountTool,
  unmount,
} from './active.ts';
import { type FstabEdit, matchParam, readFstab, withEntry, withoutEntry, withoutSlash } from './fstab.ts';

const [off, on, zero, texts] = [p.bool.default(false), p.bool.default(true), p.int.default(0), p.textList.default([])];
export const config = pathParam.default('/etc/fstab');

type Action = (() => MaybePromise<unknown>) | false | undefined;

function planActions(
  context: StateContext,
  subject: string,
  changes: Dict,
  actions: readonly Action[],
): Outcome | Plan {
  if (changes.size === 0) return succeeded(`${subject} is as it should be`);
  const work = async () => {
    for (const action of actions) if (action) await action();
  };
  return unpredicted(context, planned(subject, `changed (${[...changes.keys()].join(', ')})`, changes, work));
}

const persistChange = (edit: FstabEdit | undefined) =>
  edit?.verdict === 'change' ? 'update' : edit?.verdict === 'new' ? 'new' : undefined;
const pointOf = (name: string) => realPath(requireAbsolute(name));

const mountedParams = {
  name: pathParam,
  device: p.text,
  fstype: p.text,
  mkmnt: off,
  opts: optionsParam,
  dump: zero,
  pass_num: zero,
  config,
  persist: on,
  mount: on,
  user: p.unsupported,
  match_on: matchParam,
  device_name_regex: texts,
  extra_mount_invisible_options: texts,
  extra_mount_invisible_keys: texts,
  extra_mount_ignore_fs_keys: p.notNeeded,
  extra_mount_translate_options: p.notNeeded,
  hidden_opts: texts,
  bind_mount_copy_active_opts: p.notNeeded,
};

function planMounted(context: StateContext, args: Args<typeof mountedParams>): Outcome | Plan {
  const point = pointOf(args.name);
  const active = activeMounts().get(point);
  const isWrong =
    active &&
    args.mount &&
    !args.device_name_regex.some((each) => compileRegex(each).match(active.device)) &&
    !mayBeSameDevice(point, args, active);
  const ignored = [...args.hidden_opts, ...args.extra_mount_invisible_options, ...args.extra_mount_invisible_keys];
  const checked = args.opts.filter((option) => !ignored.includes(option) && !ignored.includes(option.split('=')[0]!));
  const missing = active && args.mount && !isWrong ? missingOptions(checked, active).sort() : [];
  const mounts = args.mount && (!active || isWrong);
  const entry = {
    ...args,
    name: withoutSlash(args.name),
    opts: args.opts.join(','),
    dump: String(args.dump),
    pass_num: String(args.pass_num),
  };
  const edit = args.persist ? withEntry(args.config, entry, args.match_on) : undefined;
  const changes = dict({
    umount: isWrong
      ? `${active.device} was mounted there, not ${args.device}`
      : missing.length > 0
        ? `Forced remount because options (${missing.join(',')}) changed`
        : undefined,
    mount: mounts || undefined,
    persist: persistChange(edit),
  });
  // fstab comes last: an entry that cannot be mounted would stop the next boot.
  return planActions(context, args.name, changes, [
    isWrong && (() => unmount(context, point)),
    mounts && (() => mount(context, point, args, args.mkmnt)),
    missing.length > 0 && (() => remount(context, point, args)),
    edit?.save,
  ]);
}

const fstabParams = { name: p.text, fs_file: p.text, mount_by: p.unsupported, config };

export const states = [
  defineState({
    name: 'mount.mounted',
    doc: 'Keeps a file system mounted with these options, and listed in fstab. A watch remounts it.',
    example:
      '/srv/data:\n  mount.mounted:\n    - device: LABEL=data\n    - fstype: ext4\n    - opts: noatime\n    - mkmnt: True',
    params: mountedParams,
    plan: planMounted,
    react: (context, args) =>
      args.mount
        ? planned(args.name, 'remounted', dict({ remount: true }), () => remount(context, pointOf(args.name), args))
        : succeeded('It is not to be mounted'),
  }),
  defineState({
    name: 'mount.unmounted',
    doc: 'Unmounts a file system; with persist, also removes it from fstab.',
    example: '/mnt/old:\n  mount.unmounted:\n    - persist: True',
    params: { name: pathParam, device: p.text.optional(), config, persist: off, user: p.unsupported },
    plan(context, { name, device, ...args }) {
      const point = pointOf(name);
      const active = activeMounts().get(point);
      const isMounted = active && (device === undefined || devicePath(device) === devicePath(active.device));
      const purge = args.persist ? withoutEntry(args.config, name, device) : undefined;
      return planActions(context, name, dict({ umount: isMounted || undefined, persist: purge && 'purged' }), [
        isMounted && (() => unmount(context, point)),
        purge,
      ]);
    },
  }),
  defineState({
    name: 'mount.swap',
    doc: 'Keeps a swap device or file active, and listed in fstab.',
    example: '/swapfile:\n  mount.swap',
    params: { name: p.text, persist: on, config },
    plan(context, { name, ...args }) {
      const isActive = activeSwaps().has(devicePath(name));
      const isListed = readFstab(args.config).some(
        ({ device, fstype }) => fstype === 'swap' && devicePath(device) === devicePath(name),
      );
      const entry = { device: name, name: 'none', fstype: 'swap', opts: 'defaults', dump: '0', pass_num: '0' };
      const edit = args.persist && !isListed ? withEntry(args.config, entry) : undefined;
      const changes = dict({ swap: !isActive || undefined, persist: persistChange(edit) });
      return planActions(context, name, changes, [
        !isActive && (() => runMountTool(context, 'swapon', '--', name)),
        edit?.save,
      ]);
    },
  }),
  defineState({
    name: 'mount.fstab_present',
    doc: 'Keeps an entry in fstab, and with mount also mounts one that it adds. The name is the device.',
    example: '/dev/sdb1:\n  mount.fstab_present:\n    - fs_file: /srv/data\n    - fs_vfstype: ext4',
    params: {
      ...fstabParams,
      fs_vfstype: p.text,
      fs_mntops: optionsParam,
      fs_freq: zero,
      fs_passno: zero,
      match_on: matchParam,
      not_change: off,
      mount: on,
      fs_mount: p.notNeeded,
    },
    plan(context, args) {
      const entry = {
        device: args.name,
        name: withoutSlash(args.fs_file),
        fstype: args.fs_vfstype,
        opts: args.fs_mntops.join(','),
        dump: String(args.fs_freq),
        pass_num: String(args.fs_passno),
      };
      const { verdict, save } = withEntry(args.config, entry, args.match_on, args.not_change);
      const wanted = { ...entry, opts: args.fs_mntops };
      const mounts =
        args.mount && verdict === 'new' && entry.fstype !== 'swap' && !activeMounts().has(pointOf(args.fs_file));
      return planActions(
        context,
        `The entry for ${args.fs_file}`,
        dict({ persist: verdict === 'present' ? undefined : verdict }),
        [mounts && (() => mount(context, pointOf(args.fs_file), wanted, false)), save],
      );
    },
  }),
  defineState({
    name: 'mount.fstab_absent',
    doc: 'Removes an entry from fstab, without unmounting it. The name is the device.',
    example: '/dev/sdb1:\n  mount.fstab_absent:\n    - fs_file: /srv/data',
    params: fstabParams,
    plan(context, args) {
      const remove = withoutEntry(args.config, args.fs_file, args.name);
      return planActions(context, `The entry for ${args.fs_file}`, dict({ persist: remove && 'removed' }), [remove]);
    },
  }),
];
