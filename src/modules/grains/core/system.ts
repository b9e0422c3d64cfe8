// Grains about the running system and this process.
import { existsSync } from 'node:fs';
import { machine, release, type, version } from 'node:os';
import { basename } from 'node:path';
import { type Dict, dict, tuple, type Value } from '../../../lang/values.ts';
import { currentUser, findGroup } from '../../../system/accounts.ts';
import { listSystemFolder, readSystemFile, resolveSystemLink } from '../../../system/read.ts';

export function systemGrains(): Dict {
  const path = process.env.PATH?.trim() ?? '';
  const gid = process.getegid?.() ?? 0;
  return dict({
    kernel: type(),
    kernelrelease: release(),
    kernelversion: version(),
    kernelparams: parseKernelParameters(readSystemFile('/proc/cmdline') ?? ''),
    cpuarch: machine(),
    machine_id: (readSystemFile('/etc/machine-id') ?? readSystemFile('/var/lib/dbus/machine-id'))?.trim(),
    init: initSystem(),
    systemd: systemd(),
    selinux: selinux(),
    locale_info: locale(),
    zfs_support: existsSync('/sys/module/zfs'),
    ps: 'ps -efHww',
    path,
    systempath: path.split(':'),
    shell: process.env.SHELL ?? '/bin/sh',
    cwd: resolveSystemLink('.'),
    pid: process.pid,
    uid: process.geteuid?.(),
    gid,
    username: currentUser()?.name,
    groupname: findGroup(gid)?.name,
    ...python(),
  });
}

export function parseKernelParameters(commandLine: string): Value[] {
  return Array.from(commandLine.matchAll(/([^\s=]+)(?:=("[^"]*"|\S*))?/g), ([, name, value]) =>
    tuple([name!, value?.replaceAll('"', '') ?? null]),
  );
}

function initSystem(): string {
  if (existsSync('/run/systemd/system')) return 'systemd';
  if (existsSync('/run/openrc')) return 'openrc';
  const first = basename(readSystemFile('/proc/1/cmdline')?.split(/[\0 ]/)[0] ?? '');
  if (['supervisord', 'dumb-init', 'tini', 'runit'].includes(first)) return first;
  return first === 'init' && existsSync('/etc/inittab') ? 'sysvinit' : 'unknown';
}

/** The version is in the name of systemd's private library. */
function systemd(): Dict | undefined {
  for (const folder of ['/usr/lib', '/usr/lib64', `/usr/lib/${machine()}-linux-gnu`, '/lib']) {
    const found = /libsystemd-shared-(\d+)/.exec(listSystemFolder(`${folder}/systemd`).join(' '));
    if (found) return dict({ version: found[1] });
  }
  return undefined;
}

function selinux(): Dict | undefined {
  const enforce = readSystemFile('/sys/fs/selinux/enforce')?.trim();
  if (enforce !== undefined) return dict({ enabled: true, enforced: enforce === '1' ? 'Enforcing' : 'Permissive' });
  return existsSync('/usr/sbin/selinuxenabled') ? dict({ enabled: false, enforced: 'Disabled' }) : undefined;
}

function locale(): Dict {
  const { LC_ALL, LC_CTYPE, LANG } = process.env;
  const [language, encoding] = (LC_ALL || LC_CTYPE || LANG || 'C.UTF-8').split('.');
  return dict({
    defaultlanguage: language === 'C' || language === 'POSIX' ? 'en_US' : language,
    defaultencoding: encoding ?? 'UTF-8',
    detectedencoding: 'utf-8',
    timezone: timezoneAbbreviation(),
  });
}

/** A zone file ends with a POSIX rule, which starts with the abbreviation of standard time. */
function timezoneAbbreviation(): string {
  const zone = process.env.TZ?.replace(/^:/, '');
  const rule =
    readSystemFile(zone ? `/usr/share/zoneinfo/${zone}` : '/etc/localtime')
      ?.trimEnd()
      .split('\n')
      .at(-1) ?? zone;
  const found = /^(?:<(.+?)>|([A-Za-z]+))/.exec(rule ?? '');
  return found?.[1] ?? found?.[2] ?? 'UTC';
}

/** Formulas branch on these, so a host without Python reports the one that Salt 3006 brings with it. */
function python(): { pythonexecutable: string; pythonversion: Value } {
  const minor = /python3\.(\d+)$/.exec(resolveSystemLink('/usr/bin/python3') ?? '')?.[1] ?? 10;
  return { pythonexecutable: '/usr/bin/python3', pythonversion: [3, Number(minor), 0, 'final', 0] };
}
