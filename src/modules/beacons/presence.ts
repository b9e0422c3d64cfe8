// The beacons that watch services, processes and network interfaces.
import { existsSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { quietly } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { repr, str } from '../../lang/repr.ts';
import { Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { listInterfacesQuickly } from '../../system/interfaces.ts';
import { readSystemFile } from '../../system/read.ts';
import { type BeaconKind, invalid, optionsOf, subjectsOf } from './beacon.ts';

export const service: BeaconKind = (config) => {
  const services = Array.from(subjectsOf(config, 'services'), ([name, given]) => {
    const options = optionsOf(given, `'${str(name)}'`, ['onchangeonly', 'emitatstartup', 'delay', 'uncleanshutdown']);
    const delay = p.number.read(options.get('delay') ?? 0);
    if (delay === undefined) throw invalid("'delay' must be a number of seconds");
    return { name: str(name), options, delayMs: delay * 1000 };
  });
  return () => {
    /** What was last reported, and since when it has been otherwise. */
    const known = new Map<string, { isRunning: boolean; differsSince?: number | undefined }>();
    return {
      async poll(context) {
        const reports: Dict[] = [];
        for (const { name, options, delayMs } of services) {
          const isRunning = isTruthy(await callFunction(quietly(context), 'service.status', [name]));
          const before = known.get(name);
          if (before)
            before.differsSince =
              before.isRunning === isRunning ? undefined : (before.differsSince ?? performance.now());
          const hasChanged = performance.now() - (before?.differsSince ?? Infinity) >= delayMs;
          if (!before || hasChanged) known.set(name, { isRunning });
          const isNews = before ? hasChanged : isTruthy(options.get('emitatstartup') ?? true);
          if (isTruthy(options.get('onchangeonly')) && !isNews) continue;
          const pidFile = options.get('uncleanshutdown');
          const uncleanshutdown = !isRunning && isTruthy(pidFile) ? existsSync(str(pidFile!)) : undefined;
          reports.push(
            dict({ service_name: name, tag: name }).set(name, dict({ running: isRunning, uncleanshutdown })),
          );
        }
        return reports;
      },
    };
  };
};

/** The kernel cuts a name at 15 characters, so the command line has its say too. */
function processNames(): Set<string> {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return new Set(
    pids.map((pid) => {
      const name = readSystemFile(`/proc/${pid}/comm`)?.trimEnd() ?? '';
      const full = name.length < 15 ? '' : basename(readSystemFile(`/proc/${pid}/cmdline`)?.split('\0', 1)[0] ?? '');
      return full.startsWith(name) ? full : name;
    }),
  );
}

export const ps: BeaconKind = (config) => {
  const wanted = subjectsOf(config, 'processes');
  for (const [name, state] of wanted)
    if (state !== 'running' && state !== 'stopped') throw invalid(`'${str(name)}' must be running or stopped`);
  return () => ({
    poll() {
      const names = processNames();
      const matching = [...wanted].filter(([name, state]) => names.has(str(name)) === (state === 'running'));
      return matching.map(([name, state]) => new Dict([[name, state === 'running' ? 'Running' : 'Stopped']]));
    },
  });
};

/** Salt's names for what is in /sys/class/net. */
const ATTRIBUTES = {
  address: 'address',
  broadcast: 'broadcast',
  carrier: 'carrier',
  carrier_changes: 'carrier_changes',
  flags: 'flags',
  index: 'ifindex',
  mtu: 'mtu',
  operstate: 'operstate',
  txqlen: 'tx_queue_len',
};
const PROMISCUOUS = 0x100;

function interfaceSettings(name: string, addresses: string[]): Dict {
  const read = (file: string): Value => {
    const text = readSystemFile(`/sys/class/net/${name}/${file}`)?.trim() ?? null;
    return text !== null && /^(\d+|0x[\da-f]+)$/.test(text) ? Number(text) : text;
  };
  const settings = new Dict(Object.entries(ATTRIBUTES).map(([key, file]) => [key, read(file)]));
  return settings.set('ipaddr', addresses).set('promiscuity', Number(read('flags')) & PROMISCUOUS ? 1 : 0);
}

export const networkSettings: BeaconKind = (config) => {
  const known = [...Object.keys(ATTRIBUTES), 'ipaddr', 'promiscuity'];
  const watched = Array.from(subjectsOf(config, 'interfaces', ['coalesce']), ([pattern, given]) => {
    const keys = [...optionsOf(given, `'${str(pattern)}'`, known).keys()];
    return { pattern: str(pattern), keys: keys.length > 0 ? keys : known };
  });
  return () => {
    const before = new Map<string, Dict>();
    return {
      poll() {
        const changes = new Dict();
        for (const { name, addresses } of listInterfacesQuickly()) {
          const keys = watched.flatMap(({ pattern, keys: own }) => (fnmatch(name, pattern) ? own : []));
          if (keys.length === 0) continue;
          const [now, then] = [
            interfaceSettings(
              name,
              addresses.map(({ address }) => address),
            ),
            before.get(name),
          ];
          const changed = keys.filter((key) => then && repr(then.get(key)!) !== repr(now.get(key)!));
          if (changed.length > 0) changes.set(name, new Dict(changed.map((key) => [key, now.get(key)!])));
          before.set(name, now);
        }
        if (isTruthy(config.get('coalesce'))) return changes.size > 0 ? [dict({ tag: 'result', changes })] : [];
        return Array.from(changes, ([name, change]) => dict({ tag: name, interface: name, change }));
      },
    };
  };
};
