// The `status` module: how this host is doing.
import { statfsSync } from 'node:fs';
import { uptime as secondsSinceBoot } from 'node:os';
import { brief, readOnly } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { strftime } from '../../lang/python/strftime.ts';
import { compileRegex } from '../../lang/regex.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, int } from '../../lang/values.ts';
import { queryProgram } from '../../system/programs.ts';
import { listProcessIds, readSystemFile, wordsByLine } from '../../system/read.ts';
import { listMounts } from '../disk/mounts.ts';
import { userName } from '../file/metadata.ts';
import { cpuinfo, cpustats, diskstats, loadavg, meminfo, netdev, netstats, vmstats } from './counters.ts';
import { masterStatus } from './master.ts';

const MASTER_PATIENCE_MS = 5000;
const COUNTERS = [
  ['cpuinfo', 'What the kernel says about the processor.', cpuinfo],
  ['cpustats', 'Processor time, interrupts and context switches since boot.', cpustats],
  ['diskstats', 'Reads and writes of each block device since boot.', diskstats],
  ['loadavg', 'The load averages.', loadavg],
  ['meminfo', 'The use of memory.', meminfo],
  ['netdev', 'The traffic of each interface.', netdev],
  ['netstats', "The network stack's counters.", netstats],
  ['vmstats', 'The counters of virtual memory.', vmstats],
] as const;

function uptime(): Dict {
  const seconds = Math.floor(secondsSinceBoot());
  const since = new Date(Date.now() - seconds * 1000);
  return dict({
    seconds,
    since_iso: since.toISOString().replace('Z', '000'),
    since_t: Math.floor(since.getTime() / 1000),
    days: Math.floor(seconds / 86_400),
    time: `${Math.floor((seconds % 86_400) / 3600)}:${Math.floor((seconds % 3600) / 60)}`,
    users: wordsByLine(queryProgram(['who'])).length,
  });
}

/** Each selector is a path, or a glob for types of file system. */
function diskusage(selectors: readonly string[]): Dict {
  const types = selectors.length > 0 ? selectors.filter((each) => !each.startsWith('/')) : ['*'];
  const usageOf = (path: string) => {
    const { bavail, blocks, bsize } = statfsSync(path, { bigint: true });
    return [path, dict({ available: int(bavail * bsize), total: int(blocks * bsize) })] as const;
  };
  const mounted = listMounts()
    .filter(({ type }) => types.some((glob) => fnmatch(type, glob)))
    .flatMap(({ point }) => {
      try {
        return [usageOf(point)];
      } catch {
        // Another user's FUSE mount is closed even to root.
        return [];
      }
    });
  return new Dict([...selectors.filter((each) => each.startsWith('/')).map(usageOf), ...mounted]);
}

function processes(): { pid: string; user: string; cmd: string }[] {
  return listProcessIds().flatMap((pid) => {
    const [, name, uid] = /^Name:\t(.*)[^]*^Uid:\t\d+\t(\d+)/m.exec(readSystemFile(`/proc/${pid}/status`) ?? '') ?? [];
    const cmd = readSystemFile(`/proc/${pid}/cmdline`)?.replaceAll('\0', ' ').trim() || `[${name}]`;
    return uid === undefined ? [] : [{ pid, user: String(userName(Number(uid))), cmd }];
  });
}

function sessions(): Dict[] {
  return wordsByLine(queryProgram(['w', '-h'])).map((words) => {
    // Some builds of w show where the user came from, before the time of login.
    const [user, tty, login, idle, jcpu, pcpu, ...what] = /^(\d\d:\d\d|\w{3}\d\d|\d\d\w{3}\d\d)$/.test(words[2] ?? '')
      ? words
      : words.toSpliced(2, 1);
    return dict({ idle, jcpu, login, pcpu, tty, user, what: what.join(' ') });
  });
}

/** Settings such as `status.cpustats.custom: [cpu]` choose the values. */
async function custom(context: Context): Promise<Dict> {
  const chosen = new Dict();
  for (const [key, items] of [...context.pillar, ...context.opts]) {
    const name = /^(status\.(?!custom\.)\w+)\.custom$/.exec(str(key))?.[1];
    const values = name ? await callFunction(context, name) : null;
    if (values instanceof Dict) for (const item of asList(items)) chosen.set(item, values.get(item) ?? 'UNKNOWN');
  }
  return chosen;
}

export const functions = [
  ...COUNTERS.map(([name, doc, read]) => readOnly(brief(`status.${name}`, doc, {}, read))),
  readOnly(
    brief('status.version', "The kernel's version line.", {}, () => readSystemFile('/proc/version')?.trim() ?? ''),
  ),
  readOnly(brief('status.nproc', 'The number of processors.', {}, (context) => context.grains.get('num_cpus') ?? 0)),
  readOnly(
    brief('status.time %s', 'The local time.', { format: p.text.default('%A, %d. %B %Y %I:%M%p') }, (_, { format }) =>
      strftime(new Date(), format),
    ),
  ),
  brief('status.uptime', 'How long this host has been up, and how many users are logged in.', {}, uptime),
  brief(
    "status.diskusage / 'ext?'",
    'Total and available bytes, for paths and for types of file system.',
    { args: p.rest },
    (_, { args }) => diskusage(args.map(str)),
  ),
  brief(
    'status.procs',
    'The user and command line of each process.',
    {},
    () => new Dict(processes().map(({ pid, user, cmd }) => [pid, dict({ user, cmd })])),
  ),
  brief(
    'status.pid nginx',
    'The ids of the processes whose command line matches a regular expression, one a line.',
    { sig: p.text },
    (_, { sig }) => {
      const matching = processes().filter(({ cmd }) => !cmd.includes('status.pid') && compileRegex(sig).search(cmd));
      return matching.map(({ pid }) => pid).join('\n');
    },
  ),
  brief(
    'status.ping_master',
    'Whether a master answers on a new connection.',
    { master: p.notNeeded },
    ({ host }) => host.reachMaster?.(MASTER_PATIENCE_MS) ?? false,
  ),
  masterStatus,
  brief('status.w', 'Who is logged in, and what they are running.', {}, sessions),
  brief('status.custom', 'The values that the settings status.FUNCTION.custom name.', {}, custom),
  brief('status.all_status', 'Most of the status functions at once.', {}, () => {
    return new Dict([
      ...COUNTERS.map(([name, , read]) => [name, read()] as const),
      ...dict({ diskusage: diskusage([]), uptime: uptime(), w: sessions() }),
    ]);
  }),
];

export const notes = [
  "`status.master` looks at the host's TCP connections, so one that has died unnoticed still counts; " +
    "`status.ping_master` makes a new one. If the answer differs from `connected`, the minion's own reactor gets " +
    '`__master_connected` or `__master_disconnected`. The minion redials without it.',
  '`proxy_reconnect` is not supported.',
];
